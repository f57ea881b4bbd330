"""Models from other packages, as tasks."""
