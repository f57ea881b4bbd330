"""A search for violations of Axioms 1–8 of Bowling et al. (2023), which sees a preference only through `compare`."""
