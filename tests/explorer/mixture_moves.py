MIXTURE_MOVES = [
    ("first", 1, "1/4 1/2 1/4"),
    ("third", 2, "1/4 1/4 1/2"),  # the second was never set, so it gives way
    ("second", 2, "0 1/2 1/2"),  # the first was set longest ago
    ("first", 3, "3/4 1/4 0"),  # the third cannot make up all of it
    ("second", 0, "3/4 0 1/4"),
]
"""Moves from (1/2, 1/4, 1/4): the part, its new number of quarters, and the weights that follow."""
