"""The figures of Part V, for the reader's own problem."""
