"""Gymnasium and MO-Gymnasium environments, in and out.

In: `reading` has `from_gymnasium`, which works in three stages. `cores` gets the table of the unwrapped environment,
`wrappers` finds what the wrappers make of it, and `trials` holds the result against real steps.

Out: `environment` has `to_gymnasium`, and `rewarding` has `with_reward`. Their classes are in `task_env` and
`task_reward`, which are imported only when called for, because they need Gymnasium itself.
"""
