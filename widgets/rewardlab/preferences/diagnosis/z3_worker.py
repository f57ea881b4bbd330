"""A script: reads a polynomial system as JSON, and prints z3's answer. `algebraic.py` runs it and gives the format."""

import json
import sys
from typing import Any


def answer(problem: dict[str, Any]) -> dict[str, Any]:
    import z3

    names = problem["names"]
    r = {t: z3.Real(f"r{i}") for i, t in enumerate(names)}
    gamma = {t: z3.Real("g" if problem["constant"] else f"g{i}") for i, t in enumerate(names)}

    def utility(history: list[str]) -> Any:
        total = z3.RealVal(0)
        for t in reversed(history):
            total = r[t] + gamma[t] * total
        return total

    def written(value: Any) -> Any:
        if z3.is_rational_value(value):
            return str(value.as_fraction())
        near, width = value.approx(40).as_fraction(), z3.Q(1, 10**39).as_fraction()
        return [[c.as_long() for c in value.poly()], str(near - width), str(near + width)]

    solver = z3.Tactic("qfnra-nlsat").solver()
    solver.set(unsat_core=True)
    solver.add([z3.And(g >= 0, g <= 1) for g in gamma.values()])
    for t, coefficients, low, high in problem["without"]:
        value = z3.RealVal(0)
        for c in reversed(coefficients):
            value = c + gamma[t] * value
        solver.add(z3.Or(value != 0, gamma[t] < z3.RealVal(low), gamma[t] > z3.RealVal(high)))
    lines = []
    for i, (sense, terms) in enumerate(problem["rows"]):
        gap = z3.Sum([z3.RealVal(0), *(z3.RealVal(p) * utility(history) for history, p in terms)])
        lines.append({">": gap > 0, ">=": gap >= 0, "=": gap == 0}[sense])
        solver.assert_and_track(lines[-1], f"line{i}")

    verdict = solver.check()
    if verdict == z3.unsat:
        return {"core": [int(str(line).removeprefix("line")) for line in solver.unsat_core()]}
    if verdict != z3.sat or not z3.is_true((model := solver.model()).eval(z3.And(lines), model_completion=True)):
        return {}
    unknowns = {"reward": r, "discount": gamma}
    return {key: [written(model.eval(v[t], model_completion=True)) for t in names] for key, v in unknowns.items()}


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    print(json.dumps(answer(json.load(sys.stdin))))
