"""The figures of Part I, on preferences."""
