"""The eight axioms of Bowling et al. (2023), as searches for a counterexample that see only `compare`."""
