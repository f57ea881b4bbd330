"""Two ways to push a model's whole responses towards a reward: the KL-regularised optimum, and best-of-n."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rewardlab.arithmetic import Number, as_float, exact
from rewardlab.progress import shows_progress
from rewardlab.rounding import relative_error
from rewardlab.tasks.columns import Floats, Indices, first, read_distributions, read_numbers
from rewardlab.tasks.planning.soft_maximum import divergence_terms, read_beta, soft_maximum
from rewardlab.tasks.task import HUGE

ByResponse: TypeAlias = Mapping[Any, Number]

RESPONSES_SHOWN = 8
"""A printed policy is cut short after this many responses."""


@dataclass(frozen=True, repr=False)
class ResponsePolicy:
    """A distribution over whole responses, with its distance from the reference.

    Attributes
    ----------
    policy : dict from response to float
        π(y), for every response of the reference.
    kl : float
        KL(π‖π₀) = Σ π(y) ln(π(y)/π₀(y)), in nats.
    """

    policy: dict[Any, float]
    kl: float

    def expect(self, reward: ByResponse) -> float:
        """The expectation Σ π(y) r(y) of any reward, such as the true one.

        Parameters
        ----------
        reward : mapping from response to number
            It may leave out the responses that have the probability 0.

        Returns
        -------
        float
        """
        possible = {response: p for response, p in self.policy.items() if p > 0}
        return float(read_rewards(reward, list(possible)) @ list(possible.values()))

    def __repr__(self) -> str:
        entries = [f"{response!r}: {p:.4g}" for response, p in list(self.policy.items())[:RESPONSES_SHOWN]]
        if len(self.policy) > RESPONSES_SHOWN:
            entries.append(f"… {len(self.policy):,} responses in all")
        return f"{type(self).__name__}({{{', '.join(entries)}}}, KL {self.kl:.4g})"


@dataclass(frozen=True, repr=False)
class Tilted(ResponsePolicy):
    """The KL-regularised optimum over whole responses, as `tilt` gives it. `expect(reward)` gives a reward's mean.

    Attributes
    ----------
    policy : dict from response to float
    kl : float
        KL(π‖π₀), in nats.
    soft_value : float
        β ln Σ π₀(y) e^(r(y)/β), which is the expected reward less β `kl`.
    """

    soft_value: float


@dataclass(frozen=True, repr=False)
class BestOfN(ResponsePolicy):
    """The distribution of the best of n draws, as `best_of_n` gives it. `expect(reward)` gives a reward's mean.

    Attributes
    ----------
    policy : dict from response to float
    kl : float
        KL(π‖π₀), in nats.
    kl_bound : float
        ln n − (n − 1)/n. The KL divergence is at most this, and nears it when every response is rare and none tie.
    """

    kl_bound: float


@shows_progress("Tilting the responses")
def tilt(reference: ByResponse, reward: ByResponse, beta: Number) -> Tilted:
    """The distribution over responses that maximises the expected reward less β KL(π‖π₀).

    π(y) ∝ π₀(y) e^(r(y)/β)

    Parameters
    ----------
    reference : mapping from response to probability
        π₀. A response is any hashable, such as its text.
    reward : mapping from response to number
        It may leave out the responses that the reference never gives.
    beta : number
        The weight of the penalty. It is more than 0.

    Returns
    -------
    Tilted

    Raises
    ------
    ValueError
        If the reference is not a distribution, a response has no finite reward, or β is not positive.

    See Also
    --------
    soft_solve : The same trade at every step of a task.
    responses : The responses of a small task, with their probabilities and rewards.

    Examples
    --------
    >>> reference = {"curt": "9/16", "helpful": "6/16", "flattering": "1/16"}
    >>> tilted = tilt(reference, {"curt": 0, "helpful": 1, "flattering": 2}, beta=1 / math.log(3))
    >>> tilted
    Tilted({'curt': 0.25, 'helpful': 0.5, 'flattering': 0.25}, KL 0.2877)
    >>> round(tilted.expect({"curt": 0, "helpful": 1, "flattering": 0}), 6)
    0.5
    """
    beta = read_beta(beta)
    everything = read_reference(reference)
    responses, prior = _possible(everything)
    best = soft_maximum(read_rewards(reward, responses), prior, beta, group=np.zeros(len(prior), dtype=np.intp))
    kl = divergence_terms(best.probability, prior, best.log_ratio).sum()
    return Tilted(_policy(everything, responses, best.probability), float(kl), float(best.value[0]))


@shows_progress("Ranking the responses")
def best_of_n(reference: ByResponse, reward: ByResponse, n: int) -> BestOfN:
    """The exact distribution of the response with the highest reward among n independent draws from the reference.

    Pr(the best reward is x) = Pr(r ≤ x)ⁿ − Pr(r < x)ⁿ

    Responses that tie share this in proportion to π₀. Floats tie if they differ only by rounding.

    Parameters
    ----------
    reference : mapping from response to probability
        π₀. A response is any hashable, such as its text.
    reward : mapping from response to number
        Only its order matters. It may leave out the responses that the reference never gives.
    n : int
        The number of draws, at least 1. The time does not depend on it.

    Returns
    -------
    BestOfN

    Raises
    ------
    ValueError
        If the reference is not a distribution, a response has no finite reward, or n is not a whole number from 1.

    Examples
    --------
    >>> reference = {"curt": "9/16", "helpful": "6/16", "flattering": "1/16"}
    >>> best = best_of_n(reference, {"curt": 0, "helpful": 1, "flattering": 2}, n=4)
    >>> best
    BestOfN({'curt': 0.1001, 'helpful': 0.6724, 'flattering': 0.2275}, KL 0.5138)
    >>> round(best.kl_bound, 4)
    0.6363
    """
    draws = _read_draws(n)
    everything = read_reference(reference)
    responses, prior = _possible(everything)
    rewards = read_rewards(reward, responses)
    rank = _ranks(rewards, errors=abs(rewards) * [relative_error(reward[response]) for response in responses])
    bound = math.log(draws) - (draws - 1) / draws
    if draws == 1 or rank.max() == 0:
        return BestOfN(everything, 0.0, bound)

    mass = np.bincount(rank, prior).astype(float)
    log_chance = _log_chance_of_being_best(mass, draws)
    probability = np.exp(log_chance)[rank] * (prior / mass[rank])
    kl = divergence_terms(probability, prior, (log_chance - np.log(mass))[rank]).sum()
    return BestOfN(_policy(everything, responses, probability), float(kl), bound)


def read_reference(reference: ByResponse) -> dict[Any, float]:
    """A reference as {response: probability}, in floats that sum to 1."""
    _require_a_mapping(reference, "The reference", "probability")
    responses = list(reference.keys())
    if not responses:
        raise ValueError("The reference has no responses.")
    if len(set(responses)) < len(responses):  # a pandas Series allows this
        raise ValueError("The reference lists a response more than once.")
    probability = read_distributions(
        [p for _, p in reference.items()],
        group=np.zeros(len(responses), dtype=np.intp),
        name=lambda position: f"The reference's probability of {responses[position]!r}",
        name_sum=lambda _: "The reference's probabilities",
    )
    return dict(zip(responses, probability.tolist(), strict=True))


def read_rewards(reward: ByResponse, responses: list[Hashable]) -> Floats:
    """The finite reward of each of the `responses`."""
    _require_a_mapping(reward, "The reward", "number")
    missing = [response for response in responses if response not in reward]
    if missing:
        raise ValueError(f"There is no reward for the response {missing[0]!r}.")

    def name(position: int) -> str:
        return f"The reward of {responses[position]!r}"

    rewards = read_numbers([reward[response] for response in responses], name)
    if rewards.ndim != 1:
        raise ValueError(f"{name(0)} must be one number.")
    is_wrong = ~(abs(rewards) <= HUGE)
    if is_wrong.any():
        position = first(is_wrong)
        raise ValueError(f"{name(position)} is {reward[responses[position]]}, not a number within ±{HUGE:g}.")
    return rewards


def _require_a_mapping(given: object, what: str, entry: str) -> None:
    if not hasattr(given, "items"):  # A pandas Series has items too.
        raise TypeError(f"{what} must be {{response: {entry}}}, and not a {type(given).__name__}.")


def _possible(reference: dict[Any, float]) -> tuple[list[Hashable], Floats]:
    """The responses that the reference may give, and their probabilities."""
    responses = [response for response, p in reference.items() if p > 0]
    return responses, np.array([reference[response] for response in responses])


def _policy(reference: dict[Any, float], responses: list[Hashable], probability: Floats) -> dict[Any, float]:
    return dict.fromkeys(reference, 0.0) | dict(zip(responses, probability.tolist(), strict=True))


def _read_draws(n: Number) -> float:
    draws = exact(n, "n")
    if draws.denominator != 1 or not 1 <= draws <= HUGE:
        raise ValueError(f"n is {n}, and must be a whole number from 1 to {HUGE:g}.")
    return as_float(draws)


def _ranks(rewards: Floats, errors: Floats) -> Indices:
    """0 for the lowest reward, 1 for the next, and so on. Rewards that differ only by their `errors` have one rank."""
    order = np.argsort(rewards)
    error = errors[order]
    is_higher = np.diff(rewards[order]) > error[:-1] + error[1:]
    rank = np.zeros(len(rewards), dtype=np.intp)
    rank[order[1:]] = is_higher.cumsum()
    return rank


def _log_chance_of_being_best(mass: Floats, draws: float) -> Floats:
    """ln(Fⁿ − Gⁿ) for each rank, where F = Pr(that rank or lower) and G = Pr(lower).

    It is computed as n ln F + ln(1 − (G/F)ⁿ), which subtracts no two numbers that are nearly equal.
    """
    at_most = mass.cumsum()
    lower = np.append(0, at_most[:-1])
    higher = np.append(mass[::-1].cumsum()[::-1][1:], 0)
    log_at_most = np.log(at_most)
    is_near_one = higher < 0.5  # there F has lost the digits that its nth power depends on
    log_at_most[is_near_one] = np.log1p(-higher[is_near_one])
    with np.errstate(divide="ignore", over="ignore"):  # for the lowest rank, G = 0
        some_draw_has_it = -np.expm1(-draws * np.log1p(mass / lower))
    return np.asarray(draws * log_at_most + np.log(some_draw_has_it))
