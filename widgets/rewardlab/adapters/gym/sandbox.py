"""Running a reader's environment without disturbing it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


def layers(env: Any) -> list[Any]:
    """The wrappers of `env`, outermost first, and then the unwrapped environment."""
    found = [env]
    while found[-1] is not getattr(env, "unwrapped", env):
        found.append(found[-1].env)
    return found


@contextmanager
def sandbox(env: Any) -> Iterator[None]:
    """Within this, `env` works on a copy of its insides, and draws nothing. Afterwards it is as it was.

    A copy of the whole environment would not do. A wrapper's function may refer to the original, as in
    `lambda r: r - env.unwrapped.s`, and would then read a state that never moves.
    """
    from gymnasium import wrappers

    stack = layers(env)
    originals = [dict(vars(layer)) for layer in stack]
    recorders = (wrappers.RecordVideo, wrappers.HumanRendering, wrappers.RenderCollection)
    shared = {id(item): item for item in [*stack, getattr(stack[-1], "P", None)]}
    try:
        for layer in stack:
            if type(layer) in recorders:
                layer.step = lambda action, inner=layer.env: inner.step(action)
                layer.reset = lambda inner=layer.env, **options: inner.reset(**options)
            elif layer is stack[-1]:
                _copy_core(layer, shared)
            else:
                _copy_wrapper(layer, shared)
        yield
    finally:
        for layer, original in zip(stack, originals, strict=True):
            vars(layer).clear()
            vars(layer).update(original)


def _copy_core(core: Any, shared: dict[int, Any]) -> None:
    for name, value in list(vars(core).items()):
        with suppress(TypeError):  # a window or an image cannot be copied, and is not touched while nothing is drawn
            vars(core)[name] = copy.deepcopy(value, shared)
    vars(core)["render_mode"] = None


def _copy_wrapper(wrapper: Any, shared: dict[int, Any]) -> None:
    try:
        vars(wrapper).update(copy.deepcopy(dict(vars(wrapper)), shared))
    except TypeError as error:
        raise ValueError(
            f"{type(wrapper).__name__} holds something that cannot be copied ({error}), so it cannot be tried out "
            "without disturbing it. If it only keeps records, pass the environment inside it."
        ) from None
