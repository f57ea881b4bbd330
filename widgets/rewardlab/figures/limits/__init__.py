"""The figures of Part III, on the limits of reward."""
