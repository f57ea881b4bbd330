"""The benchmarks against peers and targets: uv run --group benchmarks python -m tests.benchmarks [NAME ...]

`sweep.py` has the times of every function against size.
"""

import sys

from tests.benchmarks import diagnosis, drawing, fitting, grading, operators, planning, programmes, taxi

ALL = [
    planning.solving,
    planning.evaluating,
    planning.goals,
    planning.dense,
    planning.memory,
    programmes.programmes,
    operators.contraction,
    fitting.fitting,
    fitting.ways_in,
    fitting.coverage,
    diagnosis.diagnosis,
    drawing.imports,
    drawing.functions,
    drawing.pages,
    drawing.lab,
    taxi.taxi,
    grading.grading,
]

BY_NAME = {benchmark.__name__: benchmark for benchmark in ALL}

unknown = set(sys.argv[1:]) - set(BY_NAME)
if unknown:
    sys.exit(f"There is no benchmark {', '.join(sorted(unknown))}. They are {', '.join(BY_NAME)}.")
for name in sys.argv[1:] or BY_NAME:
    print(f"\n{name}\n{BY_NAME[name]()}", flush=True)
