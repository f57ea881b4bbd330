"""Direct preference optimisation (DPO; Rafailov et al. 2023) for a table of whole responses."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rewardlab.arithmetic import Number, listed
from rewardlab.preferences.fitting.report import wrapped
from rewardlab.preferences.lotteries import Lottery
from rewardlab.preferences.tables.columns import squeezed
from rewardlab.preferences.tallies import Tally
from rewardlab.preferences.tally_reading import read_tally
from rewardlab.progress import shows_progress
from rewardlab.rewards.dpo_loss import Votes, mean_loss, minimising_scores, votes_of
from rewardlab.rewards.tilting import ByResponse, ResponsePolicy, read_reference
from rewardlab.tasks.dynamics import Flags, Floats, Indices
from rewardlab.tasks.planning.soft_maximum import divergence_terms, read_beta, soft_maximum

PROMPTS = ("prompt", "question", "instruction", "query", "context", "input")
"""A table with one of these headings holds several contests, whose votes must not be pooled."""

RESPONSES_NAMED = 4
"""A note names this many responses, and counts the others."""


@dataclass(frozen=True, repr=False)
class DirectPolicy(ResponsePolicy):
    """What `dpo` finds. `expect(reward)` gives a reward's mean under the policy.

    Attributes
    ----------
    policy : dict from response to float
        The minimiser of the loss. If there is none it is the limit, and if there are many it is one of them.
    kl : float
        KL(π‖π₀), in nats.
    reward : dict from response to float
        The implicit reward β ln(π/π₀), where π₀ > 0. It is −inf for a response that is driven to the probability 0.
    loss : float
        The least mean loss an answer, or the limit that it falls to, in nats.
    is_finite : bool
        Whether finite logits reach that loss.
    undetermined : list of lists of responses
        Groups whose shares of the probability, against each other, the comparisons do not decide. It is empty if they
        decide the whole policy.
    notes : list of str
        What the reader must know before trusting the policy. They are printed with it.
    """

    reward: dict[Any, float]
    loss: float
    is_finite: bool
    undetermined: list[list[Any]]
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *map(wrapped, self.notes)])


def dpo(
    comparisons: Any,
    beta: Number,
    reference: ByResponse | None = None,
    *,
    cells: str | None = None,
    progress: bool | None = None,
) -> DirectPolicy:
    """The policy that minimises the loss of direct preference optimisation, with one free logit for each response.

    loss = −mean of ln σ(β ln(π(w)/π₀(w)) − β ln(π(l)/π₀(l))), over the answers with winner w and loser l

    A tie is half an answer each way. A choice among more than two responses uses the softmax in place of σ.

    The result equals `tilt` of the reward that `fit` finds, if a chain of wins leads from every response to every
    other. Otherwise the result says what went wrong, in its fields and its notes:

    - If some responses never beat or tie those that beat them, the loss has no minimum. The policy is then the limit,
      in which they have the probability 0, whatever β is.
    - If no comparisons connect two groups of responses, the loss cannot say how they share the probability. Each group
      then keeps its share under the reference. Unbeaten groups that are linked only through losers divide their share
      as the reference does. That is a convention, and gradient descent may end elsewhere.

    Parameters
    ----------
    comparisons : str, Path, DataFrame or iterable of rows
        As for `fit`. Each option is one whole response. One of several words, such as `Only just`, is the response
        with that text, or with that tuple of tokens.
    beta : number
        The weight of the KL penalty. It is more than 0.
    reference : mapping from response to probability, optional
        π₀. By default, the responses that were compared are equally likely.
    cells, progress : optional
        As for `fit`. With `cells="names"`, the text of an option is one name, whatever marks it holds.

    Returns
    -------
    DirectPolicy

    Raises
    ------
    ValueError
        If an option is a lottery, or is a response that the reference lacks or never gives, if a table has a
        column of prompts, or if β is not positive.
    ConvergenceError
        If rounding keeps the search from settling.

    Examples
    --------
    >>> answers = [("helpful", "curt", 1, 3), ("helpful", "curt", -1, 1)]
    >>> dpo(answers, beta=0.5, reference={"curt": 0.75, "helpful": 0.25})
    DirectPolicy({'curt': 0.25, 'helpful': 0.75}, KL 0.5493)
    >>> dpo("helpful > curt", beta=100)  # doctest: +NORMALIZE_WHITESPACE
    DirectPolicy({'helpful': 1, 'curt': 0}, KL 0.6931)
    The loss has no minimum, because the votes are separated, and this policy is its limit. Whatever β is, the loss
    keeps falling as the probability of 'curt' goes to 0.
    """
    beta = read_beta(beta)
    with shows_progress("Reading and optimising", progress):
        return _minimiser(read_tally(comparisons, cells), beta, reference)


def _minimiser(tally: Tally, beta: float, reference: ByResponse | None) -> DirectPolicy:
    prompts = [heading for heading in tally.ignored_columns if squeezed(heading).removesuffix("id") in PROMPTS]
    if prompts:
        raise ValueError(
            f"The table has a column '{prompts[0]}', but this policy is for one prompt. "
            "Give the rows of one prompt at a time, without that column."
        )
    compared = [_tokens_of(option) for option in tally.options]
    everything = _uniform(compared) if reference is None else read_reference(reference)
    responses = [response for response, p in everything.items() if p > 0]
    prior = np.array([everything[response] for response in responses])
    votes = votes_of(tally, _positions(compared, everything, responses))

    # Responses are in one group if chains of wins lead both ways. Between groups, the loss falls for ever.
    wins = sparse.csr_array((np.ones(len(votes.loser)), (votes.beaten_by, votes.loser)), (len(prior), len(prior)))
    _, group = csgraph.connected_components(wins, connection="strong")
    _, island = csgraph.connected_components(wins, connection="weak")
    is_within = group[votes.loser] == group[votes.beaten_by]
    vanishes = np.isin(group, group[votes.loser[~is_within]])
    contested = votes.against(is_within)
    scores = minimising_scores(contested, group)

    log_ratio = _log_ratios_within(group, scores, prior, beta) + _log_gains(island, vanishes, prior)
    probability = np.exp(np.log(prior) + log_ratio)
    undetermined = _unbeaten_groups(responses, group, vanishes)
    return DirectPolicy(
        policy=dict.fromkeys(everything, 0.0) | dict(zip(responses, probability.tolist(), strict=True)),
        kl=float(divergence_terms(probability, prior, log_ratio).sum()),
        reward=dict(zip(responses, (beta * log_ratio).tolist(), strict=True)),
        loss=mean_loss(contested, scores),
        is_finite=not vanishes.any(),
        undetermined=undetermined,
        notes=[*_notes(responses, votes, vanishes, undetermined), *tally.notes],
    )


def _tokens_of(option: Lottery) -> tuple[Hashable, ...]:
    if len(option) > 1:
        raise ValueError(f"DPO compares whole responses, but “{str(option)[:80]}” is a lottery. Use fit for lotteries.")
    return next(iter(option))


def _usual_name(tokens: tuple[Any, ...]) -> Hashable:
    """Words make a text. Of any other tokens, one stands for itself, and several for their tuple."""
    if all(isinstance(token, str) for token in tokens):
        return " ".join(tokens)
    return tokens[0] if len(tokens) == 1 else tokens


def _uniform(compared: list[tuple[Hashable, ...]]) -> dict[Any, float]:
    names = dict.fromkeys(map(_usual_name, compared))
    return dict.fromkeys(names, 1 / len(names))


def _positions(compared: list[tuple[Hashable, ...]], reference: dict[Any, float], possible: list[Any]) -> Indices:
    """The position of each compared option among the `possible` responses."""
    position = {response: number for number, response in enumerate(possible)}
    by_text = {str(response): response for response in reference}  # a file holds the response 7 as the text "7"
    positions = []
    for tokens in compared:
        name = tokens if tokens in reference else _usual_name(tokens)
        if name not in reference:
            if name not in by_text:
                raise ValueError(f"{name!r} is compared, but the reference has only {_some(list(reference))}.")
            name = by_text[name]
        if name not in position:
            raise ValueError(
                f"{name!r} is compared, but the reference gives it the probability 0, so ln(π/π₀) has no value. "
                "Give it a small probability, or leave out its comparisons."
            )
        positions.append(position[name])
    return np.array(positions)


def _log_ratios_within(group: Indices, scores: Floats, prior: Floats, beta: float) -> Floats:
    """ln(π/π₀) for the softmax of the logits ln π₀ + score/β, if each group keeps its share under the reference."""
    order = np.argsort(group)
    within = prior / np.bincount(group, prior)[group]
    log_ratio = np.zeros(len(group))
    log_ratio[order] = soft_maximum(scores[order], within[order], beta, group[order]).log_ratio
    return log_ratio


def _log_gains(island: Indices, vanishes: Flags, prior: Floats) -> Floats:
    """The log of the factor by which each share grows, when those that vanish leave theirs to their `island`."""
    gains = np.log(np.bincount(island, prior)) - np.log(np.bincount(island, prior * ~vanishes))
    return np.where(vanishes, -np.inf, gains[island])


def _unbeaten_groups(responses: list[Any], group: Indices, vanishes: Flags) -> list[list[Any]]:
    """The groups that keep some probability, if there are several."""
    members: dict[int, list[Any]] = {}
    for position in np.flatnonzero(~vanishes):
        members.setdefault(group[position], []).append(responses[position])
    return list(members.values()) if len(members) > 1 else []


def _notes(responses: list[Any], votes: Votes, vanishes: Flags, undetermined: list[list[Any]]) -> list[str]:
    notes = []
    if vanishes.any():
        losers = _some([responses[position] for position in np.flatnonzero(vanishes)])
        notes.append(
            "The loss has no minimum, because the votes are separated, and this policy is its limit. "
            f"Whatever β is, the loss keeps falling as the probability of {losers} goes to 0."
        )
    never_offered = np.setdiff1d(np.arange(len(responses)), np.append(votes.winner, votes.loser))
    if len(never_offered):
        unseen = _some([responses[position] for position in never_offered])
        notes.append(
            f"No comparison has {unseen}, so the loss is the same for any probability of that. "
            "This policy keeps the reference's."
        )
    if len(undetermined) - len(never_offered) > 1:
        never = {responses[position] for position in never_offered}
        examples = _some([members[0] for members in undetermined if members[0] not in never])
        notes.append(
            f"No chain of answers ranks the groups of {examples} against each other, so their shares are "
            "undetermined. This policy takes them from the reference."
        )
    return notes


def _some(responses: Sequence[Any]) -> str:
    """The first few responses, for a sentence."""
    names = [f"{response!r:.60}" for response in responses[:RESPONSES_NAMED]]
    if len(responses) > RESPONSES_NAMED:
        names.append(f"{len(responses) - RESPONSES_NAMED:,} more")
    return listed(names)
