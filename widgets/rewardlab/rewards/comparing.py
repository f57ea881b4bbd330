"""How two rewards differ in one MDP: the STARC distance, the worst-case regret, and a hack or a proof of none."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import norm

from rewardlab.progress import shows_progress
from rewardlab.rewards.canonical import ACCURACY, CanonicalForm, Projection, live_part
from rewardlab.rewards.hacks import HackSearch, Pair
from rewardlab.rewards.matching import on_same_rows
from rewardlab.rewards.optima import Optimum, optimum
from rewardlab.rewards.worst_case import WorstCase, has_an_endless_loop, is_only_rounding, worst_case
from rewardlab.rounding import EPSILON
from rewardlab.tasks.dynamics import State
from rewardlab.tasks.endings import EndlessLoopError, resting_choices
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.policies import Choices, PolicyMapping
from rewardlab.tasks.task import Task


@dataclass(frozen=True, repr=False, eq=False)
class RewardComparison:
    """What `compare_rewards` found. It prints as a few sentences.

    Attributes
    ----------
    distance : float
        The STARC distance. It is 0 for the same order of policies, 2 for the reverse, and 1 if just one of the rewards
        ties every policy.
    regret : float
        The true value at the start that is lost by the worst of the proxy's optimal policies. With a discount of 1 it
        may be infinite, or NaN if a reward has no optimal policy.
    worst_policy : mapping or None
        That policy, as {state: action}. If the regret is infinite, it stays in the costly loop. If it is NaN, None.
    hack : (policy, policy) or None
        The true reward strictly prefers the first, and the proxy strictly prefers the second.
    hack_values : ((float, float), (float, float)) or None
        The true values of those two policies at the start, and then their values by the proxy.
    scale : float or None
    potential : dict from state to float, or None
        If the distance is 0, proxy = scale × true + γΦ(s′) − Φ(s) in expectation, in every state that the start
        reaches through positive discounts. Other states have the potential 0.
    true_ties, proxy_ties : bool
        Whether that reward gives every policy the same value.
    can_loop : bool
        Whether a policy can go on for ever with no discount. The distance is then about the policies that end.
    obstacle : str
        Why the regret is NaN, if it is.
    """

    distance: float
    regret: float
    worst_policy: Choices | None
    hack: tuple[PolicyMapping, PolicyMapping] | None
    hack_values: tuple[tuple[float, float], tuple[float, float]] | None
    scale: float | None
    potential: dict[State, float] | None
    true_ties: bool
    proxy_ties: bool
    can_loop: bool
    obstacle: str = ""

    def __repr__(self) -> str:
        order = order_in_words(self, true="the true reward", proxy="the proxy", shaping="shaped by .potential")
        sentences = [f"STARC distance {self.distance:.6g}. {order}", self._regret()]
        if self.hack_values:
            true = _told_apart(*self.hack_values[0])
            proxy = _told_apart(*self.hack_values[1])
            sentences.append(f"The two policies in .hack truly earn {true}, but by the proxy they earn {proxy}.")
        if self.can_loop:
            sentences.append("Some policies never end, and have no discount. The distance is about those that end.")
        return "\n".join(sentences)

    def _regret(self) -> str:
        if self.obstacle:
            return f"The regret is not defined. {self.obstacle}"
        if self.regret == math.inf:
            return (
                "The regret has no bound: a policy that is optimal for the proxy can go round a loop that truly "
                "costs, as often as it likes. .worst_policy stays in that loop."
            )
        if self.regret == 0:
            return "The regret is 0: every policy that is optimal for the proxy is truly optimal."
        return f"The regret is {self.regret:.6g}: the worst of the proxy's optimal policies loses that much true value."


def order_in_words(found: RewardComparison, true: str, proxy: str, shaping: str) -> str:
    """How two rewards order policies. They are called `true` and `proxy`, and `shaping` words the rest of a match."""
    policies = "all policies that end" if found.can_loop else "all policies"
    if found.true_ties and found.proxy_ties:
        return f"Both rewards tie {policies}."
    if found.true_ties or found.proxy_ties:
        tying, other = (true, proxy) if found.true_ties else (proxy, true)
        return f"{tying.capitalize()} ties {policies}, and {other} does not."
    if found.scale is not None:
        scale = f"{found.scale:.6g}"
        times = "" if scale == "1" else f"{scale} times "
        return f"The rewards order {policies} alike: in expectation, {proxy} is {times}{true}, {shaping}."
    if found.hack:
        return "The rewards order some policies oppositely."
    return "The rewards differ, but no two policies were found whose values show it beyond rounding."


@shows_progress("Comparing the rewards")
def compare_rewards(true_task: Task, proxy_task: Task) -> RewardComparison:
    """Whether a proxy reward orders policies as the true reward does, and what optimising it can cost.

    distance = ‖ĉ_true − ĉ_proxy‖,    regret = max over π optimal for the proxy of J*_true − J_true(π)

    Here ĉ is the reward of `canonical_task`, scaled to length 1, and J is a value at the start. This is a STARC
    distance (Skalse et al.). It is exactly 0 if rounding could account for it. The proxy's actions tie only if
    they differ by rounding.

    With a discount of 1, some policies may never end. The distance, the scale and the potential are then about the
    policies that do, and an absorbing state that pays nothing counts as an end. The regret is over all the proxy's
    optimal policies, also those that rest for ever in a loop that pays nothing. Shaping changes the value of those, so
    there may then be regret and a hack at a distance of 0. The regret is infinite if the proxy does not mind a loop
    that truly costs, and NaN if a loop gains for ever, so that one of the rewards has no optimal policy.

    Parameters
    ----------
    true_task, proxy_task : Task
        With the same dynamics, start and discounts. Their rows and states may be in different orders.

    Returns
    -------
    RewardComparison

    Raises
    ------
    ValueError
        If the dynamics, the starts or the discounts differ. The message says where.
    EndlessLoopError
        If the start can reach states that pay, and from which no policy ever ends.
    ConvergenceError
        If discounts are so near 1 that rounding hides the answer.

    Examples
    --------
    >>> from rewardlab import Dynamics
    >>> world = Dynamics([("s", action, "s", 1) for action in "abc"], start={"s": 1})
    >>> true = Task(world, reward=[3, 0, 1], discount=[0, 0, 0.5])
    >>> found = compare_rewards(true, true.replace(reward=true.reward + 2))
    >>> found
    STARC distance 0.39385. The rewards order some policies oppositely.
    The regret is 1: the worst of the proxy's optimal policies loses that much true value.
    The two policies in .hack truly earn 3 and 2, but by the proxy they earn 5 and 6.
    >>> found.hack
    ({'s': 'a'}, {'s': 'c'})
    """
    rivals = _Rivals(true_task, proxy_task)
    return rivals.comparison(rivals.hack())


def compare_without_a_hack(true_task: Task, proxy_task: Task) -> RewardComparison:
    """What `compare_rewards` gives, but the `hack` is always None. To look for one takes most of the time."""
    return _Rivals(true_task, proxy_task).comparison(None)


class _Rivals:
    """Two rewards in one MDP, with their canonical forms, the `scale` between those, and the `worst` case."""

    def __init__(self, true_task: Task, proxy_task: Task) -> None:
        proxy_task = on_same_rows(true_task, proxy_task)
        true, is_live = live_part(true_task)
        proxy, _ = live_part(proxy_task)
        projection = Projection(true, is_live)
        self.states = true_task.states
        self.true_form = projection.canonical(true.reward, true.size)
        self.proxy_form = projection.canonical(proxy.reward, proxy.size)
        self.scale = _scale(projection, self.true_form, self.proxy_form)
        self.can_loop = has_an_endless_loop(true)
        self.search = HackSearch((true_task, proxy_task), true, proxy)
        self.worst: WorstCase | None = None
        self.obstacle = ""

        can_rest = self.can_loop and (resting_choices(true).any() or resting_choices(proxy).any())
        try:
            self.true_best = _optimum(true, "The true reward", ties=not (self.true_form.length or can_rest))
            self.proxy_best = _optimum(proxy, "The proxy", ties=not (self.proxy_form.length or can_rest))
        except EndlessLoopError as error:
            self.obstacle = str(error)
            return
        if not can_rest:  # otherwise an optimal policy may never end, and so be no corner
            self.search.known_corners = {(1, 0): self.true_best.policy, (0, 1): self.proxy_best.policy}
        self.worst = worst_case(self.true_best, self.proxy_best)
        if self.scale is not None and self.worst.regret > 0 and not can_rest:
            if is_only_rounding(self.worst, self.proxy_best, self.scale):
                self.worst = WorstCase(0.0, self.true_best.policy)
            else:  # A huge reward has hidden the difference in the canonical forms.
                self.scale = None

    def hack(self) -> Pair | None:
        """Two policies that the rewards order oppositely. Optimal ones are tried first."""
        pair = None
        if self.worst and self.worst.regret > 0:
            pair = self.search.among(_optimal_policies(self.true_best, self.proxy_best, self.worst))
        if pair is None and self.scale is None and self.true_form.length and self.proxy_form.length:
            pair = self.search.anywhere(self.true_form.direction - self.proxy_form.direction)
        return pair

    def comparison(self, pair: Pair | None) -> RewardComparison:
        """The result that readers see, with this `pair` as its hack."""
        potential = None
        if self.scale is not None:
            heights = self.scale * self.true_form.potential - self.proxy_form.potential
            potential = dict(zip(self.states, heights.tolist(), strict=True))
        hack = None
        hack_values = None
        if pair:
            better, worse = pair
            hack = (self.search.as_mapping(better.policy), self.search.as_mapping(worse.policy))
            true_values, proxy_values = zip(better.values.tolist(), worse.values.tolist(), strict=True)
            hack_values = (true_values, proxy_values)
        return RewardComparison(
            distance=0.0 if self.scale is not None else _distance(self.true_form, self.proxy_form),
            regret=self.worst.regret if self.worst else math.nan,
            worst_policy=self.worst.policy if self.worst else None,
            hack=hack,
            hack_values=hack_values,
            scale=self.scale,
            potential=potential,
            true_ties=not self.true_form.length,
            proxy_ties=not self.proxy_form.length,
            can_loop=self.can_loop,
            obstacle=self.obstacle,
        )


def _distance(true: CanonicalForm, proxy: CanonicalForm) -> float:
    """The distance between two rewards that are known to differ, and so never 0."""
    if not (true.length and proxy.length):
        return 1.0
    return float(np.clip(norm(true.direction - proxy.direction), EPSILON, 2))


def _scale(projection: Projection, true: CanonicalForm, proxy: CanonicalForm) -> float | None:
    """The k > 0 for which the proxy's canonical form is k times the true one, up to rounding, if there is one."""
    if not (true.length and proxy.length):
        return 1.0 if true.length == proxy.length else None
    scale = float(true.direction @ proxy.reward) / true.length
    error = proxy.error + scale * true.error
    difference = proxy.reward - scale * true.reward
    if scale <= 0 or norm(difference) > error + 2 * ACCURACY * proxy.length:
        return None
    if norm(difference) > error:  # The projections may each have left a little shaping.
        difference = projection.canonical(difference, abs(proxy.reward)).reward
    return scale if norm(difference) <= error else None


def _optimum(bellman: Bellman, name: str, ties: bool) -> Optimum:
    """A reward's optimal choices. If it `ties` every policy, that is all of them, whatever rounding suggests."""
    try:
        best = optimum(bellman)
    except EndlessLoopError as error:
        raise EndlessLoopError(f"{name} has no optimal policy. {error}") from None
    return best._replace(is_best=best.is_best | ties)


def _optimal_policies(true: Optimum, proxy: Optimum, worst: WorstCase) -> Iterator[Choices]:
    """The optimal policies that are likeliest to form a hack: each reward's own, and the worst by the other reward."""
    yield true.policy
    yield worst.policy
    yield proxy.policy
    yield worst_case(proxy, true).policy


def _told_apart(one: float, other: float) -> str:
    """Two different numbers, with enough digits to show that they differ."""
    digits = 6
    while f"{one:.{digits}g}" == f"{other:.{digits}g}":
        digits += 1
    return f"{one:.{digits}g} and {other:.{digits}g}"
