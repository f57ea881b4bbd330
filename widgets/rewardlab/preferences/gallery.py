"""Nine preferences to put to the test, each a taxi driver with a different idea of a good day.

All but the first break an axiom of Bowling et al. (2023). The examples are constructed. Each is exact, and takes
other transitions and numbers in place of the taxi's.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from types import MappingProxyType
from typing import Any, TypeAlias

from rewardlab.arithmetic import Number, exact
from rewardlab.preferences.lotteries import History, Lottery, Transition
from rewardlab.preferences.notation import lottery
from rewardlab.preferences.utilities import ExpectedUtility, MarkovUtility, Utility

Rewards: TypeAlias = Mapping[Any, Number]

MONEY: Rewards = MappingProxyType({"wait": -1, "drive": -1, "dent": -6, "fare": 10})
FARES: Rewards = MappingProxyType({"wait": 0, "commuter": 10, "tourist": 14})
TAKINGS: Rewards = MappingProxyType({"wait": 0, "drive": -1, "dent": 0, "fare": 10})
DENTS: Rewards = MappingProxyType({"wait": 0, "drive": 0, "dent": 1, "fare": 0})
ROUTES = (  # each route's reward for speed, safety and view
    MappingProxyType({"shortcut": 3, "ring-road": 2, "slow-road": 1}),
    MappingProxyType({"shortcut": 1, "ring-road": 3, "slow-road": 2}),
    MappingProxyType({"shortcut": 2, "ring-road": 1, "slow-road": 3}),
)


@dataclass(frozen=True)
class Preference:
    """A named preference over histories of `transitions`. If one number ranks the lotteries, that is its `utility`."""

    name: str
    description: str
    transitions: tuple[Transition, ...]
    rule: Callable[[Lottery, Lottery], int | None]
    utility: Utility | None = None

    def compare(self, a: Lottery | str, b: Lottery | str) -> int | None:
        """1 if `a` is better, 0 if the two are equally good, −1 if `b` is better, None if they are incomparable."""
        return self.rule(*(x if isinstance(x, Lottery) else lottery(x) for x in (a, b)))

    def __repr__(self) -> str:
        return f"{self.name}: {self.description}"


def markov(reward: Rewards = MONEY, discount: Rewards | Number | None = None) -> Preference:
    """Expected discounted reward, which obeys Axioms 1–5. The default discount is 0.9, and 0 after a fare.

    >>> markov().compare("fare", "wait fare")
    1
    """
    u = MarkovUtility(reward, {t: 0 if t == "fare" else 0.9 for t in reward} if discount is None else discount)
    return Preference("Markov", "Wants the most expected discounted reward.", u.transitions, u.compare, u)


def history_dependent(fare: Rewards = FARES, penalty: Number = 8) -> Preference:
    """Expected total fare, less `penalty` whenever a passenger is served twice running. A fare of 0 is no passenger.

    >>> history_dependent().compare("tourist commuter", "tourist tourist")
    1
    """
    total, cost = MarkovUtility(fare), _not_negative(penalty, "The penalty")

    def value(history: History) -> Fraction:
        earned = total.of_history(history)
        return earned - cost * sum(s == t for s, t in pairwise(t for t in history if total.reward[t]))

    u = ExpectedUtility(value)
    description = "Likes fares, but not serving the same passenger twice running."
    return Preference("History-dependent", description, total.transitions, u.compare, u)


def lexicographic(reward: Rewards = TAKINGS, cost: Rewards = DENTS, discount: Rewards | Number = 1) -> Preference:
    """The least expected `cost`, with expected `reward` only to break ties.

    >>> lexicographic().compare("wait", "0.999 fare + 0.001 dent fare")
    1
    """
    gain, loss = _objectives([reward, cost], discount)

    def rule(a: Lottery, b: Lottery) -> int:
        return loss.compare(b, a) or gain.compare(a, b)

    return Preference("Lexicographic", "Avoids damage first; money only breaks ties.", gain.transitions, rule)


def pareto(reward: Rewards = TAKINGS, cost: Rewards = DENTS, discount: Rewards | Number = 1) -> Preference:
    """One lottery is at least as good as another only if it is so in both expected `reward` and expected `cost`.

    >>> pareto().compare("dent fare", "wait") is None
    True
    """
    gain, loss = _objectives([reward, cost], discount)

    def rule(a: Lottery, b: Lottery) -> int | None:
        money, damage = gain.compare(a, b), loss.compare(b, a)
        return None if money * damage < 0 else money or damage

    return Preference("Pareto", "Will not trade money against damage.", gain.transitions, rule)


def cyclic(criteria: tuple[Rewards, ...] = ROUTES) -> Preference:
    """A majority vote among `criteria`, each of which votes for the lottery with more of its expected total reward.

    >>> compare = cyclic().compare
    >>> compare("shortcut", "ring-road"), compare("ring-road", "slow-road"), compare("slow-road", "shortcut")
    (1, 1, 1)
    """
    voters = _objectives(list(criteria), 1)

    def rule(a: Lottery, b: Lottery) -> int:
        lead = sum(voter.compare(a, b) for voter in voters)
        return (lead > 0) - (lead < 0)

    return Preference("Cyclic", "Takes the route that wins on most criteria.", voters[0].transitions, rule)


def probability_weighting(reward: Rewards = MONEY, distortion: Number = 0.9) -> Preference:
    """Rank-dependent utility of the total reward. A chance p of at least some total counts as

        w(p) = p + distortion · p(1 − p)(1 − 3p),

    which overweights chances below 1/3 and underweights the rest, so that certainty has a pull of its own. The cubic
    is chosen to keep the arithmetic exact, and is not fitted to data. It rises as long as `distortion` is at most 9/7.

    >>> compare = probability_weighting({"big": 4000, "small": 3000}).compare
    >>> compare("0.8 big + 0.2 ()", "small"), compare("0.2 big + 0.8 ()", "0.25 small + 0.75 ()")
    (-1, 1)
    """
    total, bend = MarkovUtility(reward), exact(distortion, "The distortion")
    if not 0 <= bend <= Fraction(9, 7):
        raise ValueError(f"The distortion is {distortion}. It must be from 0 to 9/7, so that more likely counts more.")

    def weight(p: Fraction) -> Fraction:
        return p + bend * p * (1 - p) * (1 - 3 * p)

    def score(a: Lottery) -> Fraction:
        value = better = Fraction(0)
        for worth, p in sorted(((total.of_history(h), p) for h, p in a.items()), reverse=True):
            value += worth * (weight(better + p) - weight(better))
            better += p
        return value

    u = Utility(score)
    description = "Overrates both a sure thing and a long shot, as in Allais's paradox."
    return Preference("Probability weighting", description, total.transitions, u.compare, u)


def hyperbolic(reward: Rewards = TAKINGS, impatience: Number = 1) -> Preference:
    """Expected reward, where one that comes after n steps is divided by 1 + impatience · n.

    >>> compare = hyperbolic({"wait": 0, "small": 100, "large": 110}).compare
    >>> compare("small", "wait large"), compare("wait " * 100 + "small", "wait " * 101 + "large")
    (1, -1)
    """
    total, kappa = MarkovUtility(reward), _not_negative(impatience, "The impatience")
    u = ExpectedUtility(lambda h: sum((total.of_history((t,)) / (1 + kappa * n) for n, t in enumerate(h)), Fraction(0)))
    description = "Minds a delay today more than the same delay next week."
    return Preference("Hyperbolic", description, total.transitions, u.compare, u)


def mean_variance(reward: Rewards = MONEY, aversion: Number = 0.25) -> Preference:
    """The mean of the total reward, less `aversion` times its variance.

    >>> mean_variance().compare("1/2 fare + 1/2 ()", "()")
    -1
    """
    total, kappa = MarkovUtility(reward), exact(aversion, "The aversion")

    def score(a: Lottery) -> Fraction:
        mean = total(a)
        return mean - kappa * a.expect(lambda h: (total.of_history(h) - mean) ** 2)

    u = Utility(score)
    return Preference("Mean–variance", "Wants a high income, and a steady one.", total.transitions, u.compare, u)


def constrained(
    reward: Rewards = TAKINGS, cost: Rewards = DENTS, budget: Number = 0.5, discount: Rewards | Number = 1
) -> Preference:
    """The most expected `reward` among lotteries whose expected `cost` is within `budget`.

    Any of those beats any that is over budget. Two that are over it are ranked by their excess, and then by reward.

    >>> constrained().compare("1/2 dent fare + 1/2 ()", "()"), constrained().compare("dent fare", "()")
    (1, -1)
    """
    (gain, loss), limit = _objectives([reward, cost], discount), exact(budget, "The budget")

    def rule(a: Lottery, b: Lottery) -> int:
        excess = max(loss(b), limit) - max(loss(a), limit)
        return (excess > 0) - (excess < 0) or gain.compare(a, b)

    return Preference("Constrained", "Wants the most money within a budget for damage.", gain.transitions, rule)


def _not_negative(number: Number, what: str) -> Fraction:
    if (value := exact(number, what)) < 0:
        raise ValueError(f"{what} is {number}, which is negative.")
    return value


def _objectives(rewards: list[Rewards], discount: Rewards | Number) -> list[MarkovUtility]:
    if not rewards:
        raise ValueError("There are no criteria. Give at least one.")
    for t in (t for reward in rewards for t in reward):
        if any(t not in reward for reward in rewards):
            raise ValueError(f"Transition {t!r} has a number in one objective but not in another.")
    return [MarkovUtility(reward, discount) for reward in rewards]


PREFERENCES: Mapping[str, Preference] = MappingProxyType(
    {
        make.__name__: make()
        for make in (
            markov,
            history_dependent,
            lexicographic,
            pareto,
            cyclic,
            probability_weighting,
            hyperbolic,
            mean_variance,
            constrained,
        )
    }
)
