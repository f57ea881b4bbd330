"""The figures of Part IV, on multi-objective tasks."""
