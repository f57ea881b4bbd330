"""Students read the package, so it avoids some habits that save a line at the reader's expense."""

import ast
from pathlib import Path

import pytest

import rewardlab as rl

SOURCE = Path(rl.__file__).parent


def is_text(node):
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def is_a_swap(node):
    return {ast.unparse(target) for target in node.targets[0].elts} == {ast.unparse(value) for value in node.value.elts}


def habit(node):
    """What is wrong with one piece of syntax, if anything."""
    match node:
        case ast.For(body=[ast.Raise(), *_]):
            return "a loop that only raises: write `if`"
        case ast.NamedExpr():
            return "a walrus: assign on a line of its own"
        case ast.BinOp(op=ast.Mult(), left=left, right=ast.Compare() | ast.BoolOp() | ast.UnaryOp()) if is_text(left):
            return "text times a condition: write `if`"
        case ast.Assign(targets=[ast.Tuple()], value=ast.Tuple()) if not is_a_swap(node):
            return "several assignments on one line"
    return None


def has_a_tolerance(node):
    numbers = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
    return any(isinstance(number, float) and 0 < number < 1e-4 for number in numbers)


def habits(code):
    tree = ast.parse(code)
    found = [f"line {node.lineno}: {habit(node)}" for node in ast.walk(tree) if habit(node)]
    for statement, following in zip(tree.body, [*tree.body[1:], None], strict=False):
        is_explained = isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(following, ast.Expr)
        if has_a_tolerance(statement) and not is_explained:
            found.append(f"line {statement.lineno}: a tolerance needs a name, and a docstring with its reason")
    return found


@pytest.mark.parametrize("path", sorted(path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py")))
def test_the_source_is_plain(path):
    assert not habits((SOURCE / path).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "code",
    [
        "for x in wrong:\n    raise ValueError(x)",
        "print(n := 1)",
        "word = 's' * (n > 1)",
        "a, b = 1, 2",
        "def close(x):\n    return x < 1e-12",
        "SMALL = 1e-12",
    ],
)
def test_each_habit_is_noticed(code):
    assert len(habits(code)) == 1
