"""Learn a task's reward from compared segments, plan with it, and measure what that costs under the true reward."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rewardlab.arithmetic import ConvergenceError, Number, counted, in_unit_interval, show
from rewardlab.preferences.fitting.estimation import fit
from rewardlab.preferences.fitting.models import require_few_parameters
from rewardlab.preferences.fitting.notes import some_listed
from rewardlab.preferences.fitting.questions import as_matrix
from rewardlab.preferences.fitting.results import Fitted
from rewardlab.preferences.tallies import Tally
from rewardlab.progress import shows_progress
from rewardlab.rewards.answers import hides_a_constant, read_answers
from rewardlab.rewards.consequences import Consequence, consequence
from rewardlab.rewards.features import TABLES, Features, RewardForm, read_features
from rewardlab.rewards.names import transition_names
from rewardlab.rewards.segments import reachable_states, require_a_task
from rewardlab.rounding import cancelled
from rewardlab.tasks.dynamics import Flags, Floats
from rewardlab.tasks.planning.bellman import Bellman
from rewardlab.tasks.planning.evaluation import Solution
from rewardlab.tasks.planning.solver import solve
from rewardlab.tasks.policies import Choices
from rewardlab.tasks.task import Task

FITTED_DISCOUNTS = ("constant", "transition")

NEARLY_ONE = 0.999
"""With discounts of at most this, values are too small for rounding to spoil them."""


@dataclass(frozen=True, repr=False, eq=False)
class LearnedReward:
    """A reward that was learned from comparisons, and what planning with it achieves, as `learn_reward` gives it.

    Attributes
    ----------
    fitted : Fitted
        The fit, whose transitions are named by `transition_names`.
    task : Task
        The same dynamics, with the learned reward and the discounts that planning used.
    policy : mapping, or None
        An optimal policy of `task`. It is None if there is none, because the learned reward can be collected for ever
        with no discount. Then `value`, `regret` and `regret_range` are NaN.
    value : float
        The true value of `policy` at the start. It is −∞ if the policy never ends, and keeps paying with no discount.
    optimal_value : float
        The true task's optimal value at the start.
    regret : float
        `optimal_value` − `value`.
    regret_range : (low, high)
        The least and the most regret of a policy that takes only actions with the highest learned action value. The two
        differ if the learned reward ties actions that the true reward does not.
    unseen : list of str
        The rewards or the features that can be met in the task, and are in no answer. Each is taken as 0.
    """

    fitted: Fitted
    task: Task
    policy: Choices | None
    value: float
    optimal_value: float
    regret: float
    regret_range: tuple[float, float]
    unseen: list[Any]
    _form: str
    _own_notes: tuple[str, ...]

    @cached_property
    def notes(self) -> list[str]:
        """What a reader of the result must know, in sentences. Those of the fit come last."""
        return [*self._own_notes, *self.fitted._notes_without_intervals()]

    def __repr__(self) -> str:
        answers = f"{self.fitted.answers:,.10g} {'answer' if self.fitted.answers == 1 else 'answers'}"
        lines = [f"Learned {self._form} from {answers}."]
        if self.policy is None:
            lines.append(f"It has no optimal policy. The true task's optimal value is {_number(self.optimal_value)}.")
        elif self.value == -math.inf:
            lines.append("Its policy may never end, and keeps paying with no discount, so the regret is infinite.")
        else:
            lines.append(
                f"Its policy has the true value {_number(self.value)} at the start, and the best is "
                f"{_number(self.optimal_value)}, so the regret is {_number(self.regret)}."
            )
        return "\n".join([*lines, *(f"- {note}" for note in self.notes)])


@shows_progress("Learning a reward")
def learn_reward(
    task: Task,
    answers: Any,
    *,
    reward: RewardForm = "transition",
    discount: Number | None = None,
    penalty: Number | None = 1,
    as_advantage: bool = False,
) -> LearnedReward:
    """Fit a reward to compared segments, plan with it, and report the regret under the task's own reward.

    The fit assumes that the rater judges by partial return: Pr(a is chosen) = σ(u(a) − u(b)), with u = Σ Γₖ rₖ. Then

    regret = V*(start) − V^π(start),

    where π is optimal for the learned reward, and both values are those of the true task.

    Parameters
    ----------
    task : Task
        The truth. Its reward is used only to judge the policy.
    answers : list of (segment, segment, answer), or anything that `fit` takes
        An answer is 1, 0 or −1, and a count may follow it. A file is given as a `Path`, and names its transitions as
        `transition_names` does.
    reward : {"transition", "action", "state", "next state"}, mapping or function
        One unknown reward for each transition, each state and action, each state that is left, or each state that is
        entered. Or else a weighted sum of features: {name: values}, where the values are given as a task's reward is,
        or a function of (state, action, next state) that returns {name: number}. Rows that differ only in where the
        next episode starts count as one transition.
    discount : number, "constant" or "transition", optional
        What the fit and the planning use: by default the task's own discounts, or a number, or one fitted γ, or a
        fitted γ for each transition. A step that ends an episode always keeps its discount of 0.
    penalty : number or None
        The α of the ridge penalty α|w|²/2, as for `fit`. By default it is 1, which is a standard normal prior. It pulls
        the rewards towards 0, and so decides whatever the answers leave open. If some rewards are far larger than the
        rater's noise, as at a cliff, it can make the small ones positive. Then try 0.01.
    as_advantage : bool
        Whether to shift each state's learned rewards so that its best action scores 0. Use it if the rater judges by
        regret. The fit then learns the optimal advantage, whose best action must score 0.

    Returns
    -------
    LearnedReward

    Raises
    ------
    ValueError
        If the answers are not about this task, if an argument is not valid, or if there are over 5,000 unknowns.
    EndlessLoopError
        If the true task has no optimal value. A learned reward that has none is reported in the result.
    ConvergenceError
        If the learned reward leads to episodes so long that their values cannot be computed accurately.

    Examples
    --------
    The rater prefers the step that pays more. The fit gets that right, but it ends a shift that was worth 10.

    >>> import rewardlab as rl
    >>> task = rl.worlds.last_fare()
    >>> answers = rl.simulated_rater(task).answer(rl.sample_pairs(task, pairs=200, length=1))
    >>> learned = learn_reward(task, answers)
    >>> learned.policy, round(learned.regret, 6)
    ({'rank': 'end the shift'}, 8.0)

    Segments of different lengths show that a fare is worth having.

    >>> answers = rl.simulated_rater(task).answer(rl.sample_pairs(task, pairs=200, length=4))
    >>> learn_reward(task, answers).regret
    0.0
    """
    require_a_task(task)
    features = read_features(task.world, reward)
    is_fitted = isinstance(discount, str) and discount in FITTED_DISCOUNTS
    assumed = task if is_fitted else _with_discount(task, discount)
    tally, is_seen = read_answers(task, answers)
    require_few_parameters(int(features.seen_in(is_seen).sum()))
    optimal = solve(task)

    names = transition_names(task.world)
    rows = np.flatnonzero(features.sharing(is_seen)).tolist()
    is_by_row = reward == "transition" and len(features.names) == len(names)
    fitted = fit(
        tally,
        str(discount) if is_fitted else {names[row]: assumed.discount[row] for row in rows},
        features=None if is_by_row else {names[row]: features.of_row(row) for row in rows},
        penalty=penalty,
    )
    weights: dict[Any, float] = fitted.reward if is_by_row else fitted.weights
    learned = assumed.replace(reward=features.matrix @ np.array([weights.get(name, 0) for name in features.names]))
    discount_note = ""
    if is_fitted:
        discounts, discount_note = _fitted_discounts(task, fitted, tally, discount == "constant")
        learned = learned.replace(discount=discounts)
    if as_advantage:
        learned = with_best_actions_at_zero(learned)

    found = _consequence(task, optimal, learned)
    unseen = _unseen(task, features, is_seen)
    is_a_table = isinstance(reward, str)
    has_a_free_constant = is_a_table and not as_advantage and np.ptp(learned.discount) > 0
    notes = [
        found.obstacle,
        _on_ties(found.regret_range),
        _on_unseen(unseen, "reward" if is_a_table else "feature"),
        CONSTANT if has_a_free_constant and hides_a_constant(learned, tally, is_seen) else "",
        discount_note,
        SHIFTED if as_advantage else "",
    ]
    form = f"a reward for each {TABLES[reward]}" if isinstance(reward, str) else "a weighted sum of features"
    outcome = (found.policy, found.value, optimal.start_value, found.regret, found.regret_range)
    return LearnedReward(fitted, learned, *outcome, unseen, form, tuple(filter(None, notes)))


def _consequence(task: Task, optimal: Solution, learned: Task) -> Consequence:
    """What planning with the learned reward costs. The solver's own advice is no use here, so an error gives other."""
    try:
        return consequence(task, optimal, learned)
    except ConvergenceError as error:
        if max(task.discount.max(), learned.discount.max()) <= NEARLY_ONE:
            raise
        raise ConvergenceError(
            "The reward was fitted, but its policy cannot be valued. It puts off the end of an episode for so long, "
            "with little or no discount, that rounding spoils the values. The learned reward probably pays for going "
            "on. Give more answers, with some between segments of different lengths, or use a task with a lower "
            "discount."
        ) from error


CONSTANT = (
    "Adding a constant to every reward changes no answer's probability, but it can change the policy, since the "
    "discounts differ. Compare some segments of different lengths."
)

SHIFTED = "Before planning, each state's rewards were shifted so that its best action scores 0."


def with_best_actions_at_zero(task: Task) -> Task:
    """The task with the reward r(s, a, s′) − max over b of r(s, b), where r(s, b) is an expected reward.

    Its optimal values are 0, and its optimal actions are those with the best expected reward, whatever the discount.

    >>> from rewardlab.worlds import last_fare
    >>> with_best_actions_at_zero(last_fare(finish=-4, stay=4)).reward
    array([-8.,  0.])
    """
    bellman = Bellman(task)
    best, _ = bellman.best(bellman.reward)
    shift = best[task.world.state]
    return task.replace(reward=cancelled(task.reward - shift, abs(task.reward) + abs(shift)))


def _with_discount(task: Task, discount: Number | None) -> Task:
    if discount is None:
        return task
    try:
        gamma = float(in_unit_interval(discount, "The discount"))
    except (TypeError, ValueError):
        raise ValueError(
            f"The discount is {discount!r:.60}. Give a number from 0 to 1, or 'constant' or 'transition' to fit it, or "
            "leave it out to use the task's own."
        ) from None
    return task.replace(discount=np.where(task.discount == 0, 0, gamma))


def _fitted_discounts(task: Task, fitted: Fitted, tally: Tally, is_constant: bool) -> tuple[Floats, str]:
    """Each row's discount, and a note. A discount that weighs nothing in any answer stays as the task has it."""
    by_name = fitted.discount or {}
    followed = {name: by_name[name] for name in as_matrix(tally.options).histories.followed}
    if not followed:
        return task.discount, "No segment has a second step, so planning used the task's own discounts."
    if is_constant:
        gamma = next(iter(followed.values()))
        return _with_discount(task, gamma).discount, f"Planning used the fitted discount, γ = {show(gamma, 3)}."

    names = transition_names(task.world)
    discounts = np.array([followed.get(name, own) for name, own in zip(names, task.discount, strict=True)])
    kept = int(np.count_nonzero(task.discount)) - len(followed)
    note = "Planning used the fitted discounts."
    if kept:
        note += f" For {counted(kept, 'transition')} that no step follows in any answer, it used the task's own."
    return discounts, note


def _unseen(task: Task, features: Features, is_seen: Flags) -> list[Any]:
    world = task.world
    can_happen = reachable_states(world)[world.state] & (world.probability > 0)
    is_unseen = features.seen_in(can_happen) & ~features.seen_in(is_seen)
    return [features.names[column] for column in np.flatnonzero(is_unseen).tolist()]


def _on_unseen(unseen: list[Any], noun: str) -> str:
    if not unseen:
        return ""
    names = some_listed([f"“{name}”" for name in unseen])
    return f"No answer says anything about {counted(len(unseen), noun)}, which the fit leaves at 0: {names}."


def _on_ties(regret_range: tuple[float, float]) -> str:
    low, high = regret_range
    if not low < high:
        return ""
    return (
        f"The learned reward ties some actions. With other ways to break the ties, the regret is anything from "
        f"{_number(low)} to {_number(high)}."
    )


def _number(value: float) -> str:
    if value == 0:
        return "0"
    return "∞" if value == math.inf else show(value, 3)
