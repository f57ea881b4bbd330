"""Learning from experience: sampling, the updates, and the learners that join them."""

from rewardlab.tasks.learning.sampling import sample_rows

__all__ = ["sample_rows"]
