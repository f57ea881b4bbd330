"""The log-likelihood of some answers under Luce's rule, with its gradient and its information matrix.

An answer is an option, or in Davidson's model a tie, whose utility is the mean of the two options' plus ln ν. Only
differences matter, so each question's commonest answer is its *reference*, and each other answer has a *row*, with its
gap in utility over the reference. For two options this is the Bradley–Terry model, and there is one row.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rewardlab.preferences.counts import Floats, Positions
from rewardlab.preferences.fitting.information import Information, Jacobian
from rewardlab.preferences.fitting.models import Matrix, Model
from rewardlab.preferences.fitting.questions import Flags, Options, Questions

LEAST_CURVATURE = 1e-10
"""An answer that a point calls impossible keeps this much curvature, so that Newton's method can still move."""


class Evaluation(NamedTuple):
    """The model at one `point`: its `design`, the rows' `gaps`, and each question's ln Σ exp(gap), or `log_total`."""

    point: Floats
    design: Matrix
    gaps: Floats
    log_total: Floats
    log_likelihood: float


class Likelihood:
    """The probability of the answers to some questions, as a function of a model's parameters.

    `only_pairs` says whether each question has just two possible answers.
    `steps` counts the calls of `derivatives`, as a measure of work that does not depend on the machine.
    """

    def __init__(self, model: Model, options: Options, questions: Questions) -> None:
        self.model = model
        self.options = options
        self.questions = questions
        self.total = questions.answers
        self.steps = 0

        # The possible answers are the offers, and then for Davidson a tie in each question of two options.
        self._can_tie = np.flatnonzero(questions.sizes == 2) if model.davidson else np.arange(0)
        count = np.append(questions.wins, questions.ties[self._can_tie]) if model.davidson else questions.votes
        self.only_pairs = len(count) == 2 * len(questions)
        if self.only_pairs:
            second_is_commoner = count[1::2] > count[::2]
            self._references = questions.bounds[:-1] + second_is_commoner
            self._rows = questions.bounds[:-1] + ~second_is_commoner
            self.question = np.arange(len(questions))
            self._first_rows = self.question
        else:
            question = np.append(questions.question, self._can_tie)
            order = np.lexsort((-count, question))
            is_reference = np.diff(question[order], prepend=-1) > 0
            self._references = order[is_reference]
            self._rows = order[~is_reference]
            self.question = question[self._rows]
            self._first_rows = np.flatnonzero(np.diff(self.question, prepend=-1))
        self.count = count[self._rows]

        reference = self._references[self.question]
        self.histories = model.counts_of(options, self._differences(reference))
        offers = len(questions.offered)
        self._tie_column = (self._rows >= offers).astype(float) - (reference >= offers)

    def _differences(self, reference: Positions) -> sparse.csr_array:
        """Each row's answer less its reference, as weights on the options."""
        questions = self.questions
        options = self.options.size
        ties = len(self._can_tie)
        column = np.append(questions.offered, options + np.arange(ties))  # for now, each tie has a column of its own
        own = column[self._rows]
        other = column[reference]
        columns = np.stack([own, other], axis=1, dtype=np.int32).ravel()  # SciPy multiplies faster with short indices
        layout = (np.tile([1.0, -1.0], len(own)), columns, np.arange(0, len(columns) + 1, 2, dtype=np.int32))
        differences = sparse.csr_array(layout, shape=(len(own), options + ties))
        if not ties and (own != other).all():
            return differences

        # A tie is half of each option. The product also cancels an option that is offered twice.
        halves = questions.offered[questions.bounds[self._can_tie, np.newaxis] + np.arange(2)].ravel()
        as_options = (
            np.append(np.ones(options), np.full(len(halves), 0.5)),
            np.append(np.arange(options), halves),
            np.append(np.arange(options), options + 2 * np.arange(ties + 1)),
        )
        return differences @ sparse.csr_array(as_options, shape=(options + ties, options))

    def design(self, point: Floats) -> Matrix:
        """The matrix that turns the linear parameters into the rows' gaps, at the discounts of this point."""
        return self.model.design(self.histories, point[self.model.linear :], self._tie_column)

    def at(self, point: Floats, design: Matrix = None) -> Evaluation:
        """Evaluate the model. Give the `design` of another point with the same discounts, to save making it again."""
        if design is None:
            design = self.design(point)
        gaps = design @ point[: self.model.linear]
        if self.only_pairs:
            log_total = np.maximum(gaps, 0) + np.log1p(np.exp(-abs(gaps)))
        else:
            log_total = np.logaddexp(0, np.logaddexp.reduceat(gaps, self._first_rows))
        return Evaluation(point, design, gaps, log_total, float(self.count @ gaps - self.total @ log_total))

    def jacobian(self, here: Evaluation) -> Matrix:
        """The derivative of the rows' gaps with respect to every parameter."""
        return self.model.jacobian(self.histories, here.point, here.design)

    def expected(self, here: Evaluation) -> Floats:
        """How often the model expects each row's answer."""
        if self.only_pairs:
            return self.total * np.exp(here.gaps - here.log_total)
        return self.total[self.question] * np.exp(here.gaps - here.log_total[self.question])

    def derivatives(self, here: Evaluation, jacobian: Jacobian) -> tuple[Floats, Information]:
        """The gradient Σ (y − p) d and the information Σ p(1 − p) d dᵀ, for the columns d that are given."""
        self.steps += 1
        expected = self.expected(here)
        residual = self.count - expected
        floor = LEAST_CURVATURE * abs(residual)
        if self.only_pairs:
            terms = [(jacobian, expected * np.exp(-here.log_total) + floor)]
        else:
            # This is the covariance of d over each question's answers: the mean square, less the square of the mean.
            layout = (expected, np.arange(len(expected)), np.append(self._first_rows, len(expected)))
            sums = sparse.csr_array(layout) @ jacobian.matrix
            terms = [(jacobian, expected + floor), (Jacobian(sums), -1 / self.total)]
        return jacobian.transposed @ residual, Information(terms)

    def slope_and_information(self, here: Evaluation, jacobian: Matrix) -> tuple[Floats, Floats]:
        """The `derivatives`, with the information as a whole matrix."""
        slope, information = self.derivatives(here, Jacobian(jacobian))
        return slope, information.matrix

    def log_probabilities(self, here: Evaluation) -> tuple[Floats, Floats]:
        """The logarithm of each offer's probability of being chosen, and of what one tie adds in each question."""
        questions = self.questions
        logs = np.empty(len(self._references) + len(self._rows))
        logs[self._references] = -here.log_total
        logs[self._rows] = here.gaps - here.log_total[self.question]
        of_offers = logs[: len(questions.offered)]
        of_ties = np.add.reduceat(of_offers, questions.bounds[:-1]) / 2
        of_ties[self._can_tie] = logs[len(questions.offered) :]
        return of_offers, of_ties

    def reproduces_every_answer(self, here: Evaluation) -> bool:
        """Whether each question only ever had one answer, and this point ranks that one first."""
        return not self.count.any() and bool((here.gaps < 0).all())

    def with_questions(self, questions: Questions) -> "Likelihood":
        """The same model, with other questions about the same options."""
        return Likelihood(self.model, self.options, questions)

    def never_given(self, here: Evaluation, rarity: float) -> Flags:
        """The rows whose answer was never given, and is expected less than `rarity` times."""
        return np.asarray((self.count == 0) & (self.expected(here) < rarity))
