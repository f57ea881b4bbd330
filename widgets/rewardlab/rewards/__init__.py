"""Making rewards: designing one for a goal, and giving one a memory."""
