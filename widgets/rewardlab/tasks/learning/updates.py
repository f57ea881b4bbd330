"""The updates of temporal-difference learning, each as a small function with the name that it has in the papers.

None of them samples anything or changes its arguments. Time is counted as in White (2017). The step from Sₜ to Sₜ₊₁
pays Rₜ₊₁, and has the discount γₜ₊₁ and the trace parameter λₜ₊₁. So γₜ and λₜ belong to the step that led into Sₜ.
"""

from collections.abc import Sequence

import numpy as np

from rewardlab.tasks.dynamics import Floats


def td_error(value: float, reward: float, discount: float, next_value: float) -> float:
    """How much better a step went than `value` predicted.

    δₜ = Rₜ₊₁ + γₜ₊₁ v(Sₜ₊₁) − v(Sₜ)

    >>> td_error(value=3, reward=1, discount=0.5, next_value=6)
    1.0
    """
    return reward + discount * next_value - value


def importance_ratios(target: Floats, behaviour: Floats) -> Floats:
    """How much more likely the target policy π makes each step than the behaviour μ does. It is 0 where μ is.

    ρₜ = π(Aₜ | Sₜ) / μ(Aₜ | Sₜ)

    >>> importance_ratios(np.array([1, 0, 0]), np.array([0.25, 0.75, 0])).tolist()
    [4.0, 0.0, 0.0]
    """
    ratios = np.zeros(len(target))
    np.divide(target, behaviour, out=ratios, where=behaviour > 0)
    return ratios


def follow_on_trace(previous: float, previous_ratio: float, discount: float, interest: float) -> float:
    """The interest in this state, and in the earlier states whose returns pass through it (Sutton et al. 2016).

    Fₜ = ρₜ₋₁ γₜ Fₜ₋₁ + iₜ

    >>> follow_on_trace(previous=3, previous_ratio=2, discount=0.5, interest=1)
    4.0
    """
    return previous_ratio * discount * previous + interest


def emphasis(follow_on: float, trace_parameter: float, interest: float) -> float:
    """The weight of this state's update. Earlier states add to it only so far as they bootstrap from this one.

    Mₜ = λₜ iₜ + (1 − λₜ) Fₜ

    >>> emphasis(follow_on=5, trace_parameter=0.75, interest=1)
    2.0
    """
    return trace_parameter * interest + (1 - trace_parameter) * follow_on


def eligibility_trace(
    previous: Floats, features: Floats, discount: float, trace_parameter: float, ratio: float, emphasis: float
) -> Floats:
    """How much each weight should answer for the next TD error. Methods that are not emphatic have M = 1.

    eₜ = ρₜ (γₜ λₜ eₜ₋₁ + Mₜ xₜ)

    >>> eligibility_trace(np.array([4, 0]), np.array([0, 1]), discount=0.5, trace_parameter=0.5, ratio=2, emphasis=3)
    array([2., 6.])
    """
    return ratio * (discount * trace_parameter * previous + emphasis * features)


def td_update(weights: Floats, error: float, eligibility: Floats, step_size: float) -> Floats:
    """The weights after one step of TD(λ).

    wₜ₊₁ = wₜ + α δₜ eₜ

    >>> td_update(np.array([1, 1]), error=4, eligibility=np.array([1, 0]), step_size=0.5)
    array([3., 1.])
    """
    return weights + step_size * error * eligibility


def q_learning_update(
    action_value: float, reward: float, discount: float, next_action_values: Sequence[float], step_size: float
) -> float:
    """The action value after one step of Q-learning (Watkins 1989).

    Q(s, a) ← Q(s, a) + α [r + γ(s, a, s′) max Q(s′, ·) − Q(s, a)]

    >>> q_learning_update(2, reward=1, discount=0.5, next_action_values=[4, 10], step_size=0.25)
    3.0
    """
    return action_value + step_size * td_error(action_value, reward, discount, max(next_action_values))
