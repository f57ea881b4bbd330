"""Lotteries over histories, preferences between them, and the axioms that a preference may obey."""
