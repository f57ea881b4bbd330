"""Whether finitely many comparisons can come from a reward: a reward that fits, or a proof that none does."""
