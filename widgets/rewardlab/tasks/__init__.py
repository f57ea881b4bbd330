"""Tasks as tables of transitions, and the sparse linear algebra on them."""
