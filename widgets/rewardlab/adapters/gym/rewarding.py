"""Putting a reward that was designed for an imported environment back on the real one."""

from typing import TYPE_CHECKING, Any

from rewardlab.adapters.gym.requirements import require_gymnasium, require_task
from rewardlab.progress import shows_progress
from rewardlab.tasks.task import Task

if TYPE_CHECKING:
    from rewardlab.adapters.gym.task_reward import TaskReward


@shows_progress("Matching the environment")
def with_reward(env: Any, task: Task) -> "TaskReward":
    """`env` in a wrapper that pays the reward of `task` in place of its own.

    The real environment takes every step. The wrapper finds the row of the task that the step followed, and pays that
    row's reward r(s, a, s′). At the end of an episode, s′ is the state in which it really ended, such as a goal or a
    hole. Observations and actions are not changed.

    Parameters
    ----------
    env : gymnasium.Env
        The environment that was given to `from_gymnasium`, or another like it, with the same wrappers.
    task : Task
        A task on the dynamics that `from_gymnasium` gave, with any reward or objectives and any discount. It may come
        from `replace`, `design_reward` or a reward machine's `product`, and it may have a time limit.

    Returns
    -------
    gymnasium.Wrapper
        In a multi-objective task, each reward is a vector in the objectives' order, as in MO-Gymnasium.

    Raises
    ------
    ValueError
        If the task's transitions are not those of `env`, or if the task treats two outcomes of a step differently
        and nothing that the environment returns can tell them apart. The wrapper's `step` also raises this if the
        environment ever does something that its table does not.
    ModuleNotFoundError
        If Gymnasium is not installed.

    Notes
    -----
    **What a step tells.** `info["original_reward"]` is the reward of `env`, and `info["discount"]` is the task's
    discount for the step. `info["state"]` is the task's state, after a reset too, so a policy of the task acts by
    `policy[info["state"]]`. With a time limit that state is (observation, steps taken), and with a reward machine it
    is (observation, memory). The count and the memory begin afresh at every reset.

    **Termination.** An episode terminates when that of `env` does, when the task's time limit is reached, or when the
    task's discount is 0.

    **Repeated rows.** Two outcomes may have the same state, action and next state. In the slippery CliffWalking, a
    fall from the cliff and a bump against the wall can both lead back to the start. The original reward tells them
    apart, and the task's rows are taken to be in the order that `from_gymnasium` gave.

    **Objectives.** MO-Gymnasium's wrappers look for `reward_space` and `reward_dim` on `env.unwrapped`. So these are
    set there too, unless it already has the right number of objectives.

    Examples
    --------
    Charge 5 for falling into FrozenLake's hole at state 5.

    >>> import gymnasium as gym
    >>> import rewardlab as rl
    >>> lake = gym.make("FrozenLake-v1", is_slippery=False)
    >>> careful = rl.from_gymnasium(lake).replace(reward=lambda state, action, next_state: -5 if next_state == 5 else 0)
    >>> env = rl.with_reward(lake, careful)
    >>> _ = env.reset(seed=0)
    >>> env.step(2)[:3]
    (1, 0.0, False)
    >>> observation, reward, terminated, truncated, info = env.step(1)
    >>> observation, reward, terminated, info["original_reward"]
    (5, -5.0, True, 0.0)
    """
    require_gymnasium("with_reward")
    require_task("with_reward", task)
    from rewardlab.adapters.gym.task_reward import TaskReward

    return TaskReward(env, task)
