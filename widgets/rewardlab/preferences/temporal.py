"""The two lotteries of Axiom 5, temporal γ-indifference (Bowling et al. 2023, section 4).

Under a Markov utility u, the first is better than the second by (γ(t) − g)(u(A) − u(B)) / (1 + g) when they are built
with the guess g. The reward of t cancels, so with A ≻ B the answer tells on which side of g the discount lies.
"""

from rewardlab.arithmetic import Number, exact
from rewardlab.preferences.lotteries import Lottery, Transition, mix


def temporal_lotteries(t: Transition, a: Lottery, b: Lottery, gamma: Number) -> tuple[Lottery, Lottery]:
    """The two lotteries that Axiom 5 calls indifferent when `gamma` is the discount of `t`.

    >>> from rewardlab import sure
    >>> temporal_lotteries("wait", sure("fare"), sure(), 0.5)
    (2/3 wait fare + 1/3 (), 2/3 wait + 1/3 fare)
    """
    if (discount := exact(gamma, f"The discount of {t!r}")) < 0:
        raise ValueError(f"The discount of {t!r} is {gamma}. Below 0, the weight 1/(1 + γ) is not a probability.")
    weight = 1 / (1 + discount)
    return mix(weight, a.after(t), b), mix(weight, b.after(t), a)
