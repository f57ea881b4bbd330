"""What a given policy does: its long run, its returns, its λ-operators and options, and exact arithmetic."""
