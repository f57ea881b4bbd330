"""Running a reader's environment without disturbing it."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


def layers(env: Any) -> list[Any]:
    """The wrappers of `env`, outermost first, and then the unwrapped environment."""
    unwrapped = getattr(env, "unwrapped", env)
    found = [env]
    while found[-1] is not unwrapped:
        found.append(found[-1].env)
    return found


def class_names(env: Any) -> list[str]:
    """The names of an environment's class and of those that it inherits from."""
    return [cls.__name__ for cls in type(env).__mro__]


def can_run(env: Any) -> bool:
    """Whether `env` steps and resets as Gymnasium says, and is not only a holder of a table, or of an older kind."""
    classes_with_step = [cls for cls in type(env).__mro__ if "step" in vars(cls)]
    overrides_gymnasiums_step = len(classes_with_step) >= 2 and classes_with_step[-1].__module__ == "gymnasium.core"
    if not overrides_gymnasiums_step:
        return False
    try:
        inspect.signature(env.reset).bind(seed=0)
    except TypeError:
        return False
    with sandbox(env):
        result = env.reset(seed=0)
    return isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)


@contextmanager
def sandbox(env: Any) -> Iterator[None]:
    """Within this, `env` works on a copy of its attributes, and draws nothing. Afterwards it is as it was.

    A copy of the whole environment would not do. A wrapper's function may refer to the original, as in
    `lambda r: r - env.unwrapped.s`, and would then read a state that never moves.
    """
    from gymnasium import wrappers

    recorders = (wrappers.RecordVideo, wrappers.HumanRendering, wrappers.RenderCollection)
    stack = layers(env)
    unwrapped = stack[-1]
    # `deepcopy` takes whatever is in its memo as already copied. So the layers, and the large table, stay shared.
    memo = {id(item): item for item in [*stack, getattr(unwrapped, "P", None)]}
    originals = [dict(vars(layer)) for layer in stack]
    try:
        for layer in stack:
            if type(layer) in recorders:
                _bypass(layer)
            elif layer is unwrapped:
                _copy_unwrapped(layer, memo)
            else:
                _copy_wrapper(layer, memo)
        yield
    finally:
        for layer, original in zip(stack, originals, strict=True):
            vars(layer).clear()
            vars(layer).update(original)


def _bypass(wrapper: Any) -> None:
    """Make `wrapper` pass every call straight on. The inner method is looked up late, since it may be replaced."""
    wrapper.step = lambda action: wrapper.env.step(action)
    wrapper.reset = lambda **options: wrapper.env.reset(**options)


def _copy_unwrapped(env: Any, memo: dict[int, Any]) -> None:
    attributes = vars(env)
    for name, value in list(attributes.items()):
        with suppress(TypeError):  # a window or an image cannot be copied, and is not touched while nothing is drawn
            attributes[name] = copy.deepcopy(value, memo)
    attributes["render_mode"] = None


def _copy_wrapper(wrapper: Any, memo: dict[int, Any]) -> None:
    try:
        copies = copy.deepcopy(dict(vars(wrapper)), memo)
    except TypeError as error:
        raise ValueError(
            f"{type(wrapper).__name__} holds something that cannot be copied ({error}), so it cannot be tried out "
            "without disturbing it. If it only keeps records, pass the environment inside it."
        ) from None
    vars(wrapper).update(copies)
