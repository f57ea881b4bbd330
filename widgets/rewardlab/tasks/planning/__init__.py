"""Evaluating policies and finding optimal ones: the textbook algorithms, the fast solver, and constraints."""
