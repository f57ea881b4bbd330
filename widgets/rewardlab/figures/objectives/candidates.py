"""The policies that a figure lets the reader choose among."""

from collections.abc import Mapping

from rewardlab.tasks.dynamics import Floats
from rewardlab.tasks.planning.occupancies import objective_values
from rewardlab.tasks.policies import Policy, deterministic_policies
from rewardlab.tasks.task import Task

MAX_POLICIES = 12
"""The most policies that a figure lists by itself. It has no room to label more."""


def candidate_values(task: Task, policies: Mapping[str, Policy] | None) -> dict[str, Floats]:
    """Each named policy's value in every objective. With no `policies`, it takes all the deterministic ones."""
    if policies is None:
        policies = _all_policies(task)
    if not policies:
        raise ValueError("Give at least one policy, by name.")
    return {name: objective_values(task, policy) for name, policy in policies.items()}


def _all_policies(task: Task) -> dict[str, Policy]:
    """Every deterministic policy, named by its actions in the states that offer a choice."""
    states_with_a_choice = [state for state in task.states if len(task.world.available(state)) > 1]
    policies: dict[str, Policy] = {}
    for policy in deterministic_policies(task.world, MAX_POLICIES):
        name = " ".join(str(policy[state]) for state in states_with_a_choice)
        policies[name] = policy
    return policies
