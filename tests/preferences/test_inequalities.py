import operator
import random
from fractions import Fraction

import pytest
import z3

from rewardlab.preferences.deadlines import NEVER
from rewardlab.preferences.inequalities import Row, decide, exact_decision

SENSES = {">": operator.gt, ">=": operator.ge, "=": operator.eq}


def solvable(rows):
    """According to z3."""
    sums = [
        (z3.Sum([z3.RealVal(0), *(z3.RealVal(str(c)) * z3.Real(v) for v, c in terms.items())]), s) for terms, s in rows
    ]
    return z3.Solver().check([SENSES[sense](x, 0) for x, sense in sums]) == z3.sat


@pytest.mark.parametrize("method", [decide, exact_decision])
def test_one_of_the_two_alternatives_is_proved(method):
    rng, verdicts = random.Random(0), set()
    for _ in range(120):
        sizes = [-2, -1, 0, 0, 1, 3, Fraction(1, 3), 1 + Fraction(1, 10**20)]
        rows = [
            Row({v: Fraction(rng.choice(sizes)) for v in "wxyz"}, rng.choice([">", ">", ">=", "="]))
            for _ in range(rng.randint(1, 8))
        ]
        solution, multipliers = method(rows, NEVER)
        verdicts.add(solution is None)
        assert (solution is not None) == solvable(rows)
        if solution is not None:
            for terms, sense in rows:
                assert SENSES[sense](sum(c * solution[v] for v, c in terms.items()), 0)
            continue
        assert all(sum(y * rows[i].terms[v] for i, y in multipliers.items()) == 0 for v in "wxyz")
        assert all(y > 0 or rows[i].sense == "=" for i, y in multipliers.items())
        assert sum(y for i, y in multipliers.items() if rows[i].sense == ">") == 1
        assert all(solvable([rows[i] for i in multipliers if i != spared]) for spared in multipliers)
    assert verdicts == {True, False}
