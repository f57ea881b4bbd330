"""One progress bar for a slow job, and none for a quick one.

A public function that may be slow is marked with `shows_progress`, and its main loop with `counting`. The bar is drawn
by a second thread, so its clock keeps running through one long step, such as a factorisation. That leaves almost
nothing for a quick job to pay.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from tqdm import tqdm

QUIET_SECONDS = 1.5
"""A job that ends sooner than this shows nothing."""

REDRAW_SECONDS = 0.25

Item = TypeVar("Item")

_widget_display: ContextVar[Callable[[str], None] | None] = ContextVar("widget display", default=None)


class _NotebookBar(tqdm):
    """A bar that is an output of its cell. On stderr, it would leave a red box behind.

    Jupyter can replace an output but cannot remove one, so the bar ends as an empty text, which takes no room. It
    begins as one too, so that nothing is left where outputs cannot be replaced, as inside `ipywidgets.interact`.
    """

    _output: Any = None

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        """Show the bar as it now is. tqdm passes an empty `msg` to erase it."""
        from IPython.display import display

        text = str(self) if msg is None else msg
        show_in_widget = _widget_display.get()
        if show_in_widget is not None:
            show_in_widget(text)
            return
        if self._output is None:
            self._output = display({"text/plain": ""}, raw=True, display_id=True)
        self._output.update({"text/plain": text}, raw=True)


def _is_in_notebook() -> bool:
    """Whether this process is a Jupyter kernel. One that a kernel has forked is not, and cannot show outputs."""
    if "ipykernel" not in sys.modules:
        return False
    from multiprocessing import parent_process

    from IPython import get_ipython

    return hasattr(get_ipython(), "kernel") and parent_process() is None


class Job:
    """What is being done, and how far its main loop has come: `done` of `total` items, which are called `unit`."""

    def __init__(self, description: str, quiet_seconds: float) -> None:
        self.description = description
        self.is_counting = False
        self.done = 0
        self.total: int | None = None
        self.unit = ""
        self._quiet_seconds = quiet_seconds
        self._began = time.monotonic()
        self._context = copy_context()  # it tells Jupyter which cell the bar belongs to
        self._bar: Any = None

    def draw(self) -> None:
        """Bring the bar up to date, if the job has lasted long enough to have one."""
        seconds = time.monotonic() - self._began
        if seconds >= self._quiet_seconds:
            self._context.run(self._draw, tqdm.format_interval(seconds))

    def _draw(self, clock: str) -> None:
        if self.total:
            layout = "{l_bar}{bar}| {n:,} of {total:,} {unit} [" + clock + "]"
        elif self.done > 1:
            layout = "{desc}: {n:,} {unit} [" + clock + "]"
        else:
            layout = "{desc} [" + clock + "]"
        shown = {"total": self.total, "unit": self.unit, "bar_format": layout}
        if self._bar is None:
            kind = _NotebookBar if _is_in_notebook() else tqdm
            self._bar = kind(desc=self.description, initial=self.done, leave=False, **shown)
        elif self._bar.disable:  # by TQDM_DISABLE
            return
        elif (layout, self.done) != (self._bar.bar_format, self._bar.n):
            vars(self._bar).update(shown, n=self.done)
            self._bar.refresh()

    def erase(self) -> None:
        """Take the bar away."""
        if self._bar is not None:
            self._bar.close()


class _Painter:
    """The thread that draws the bars. It lives only while there are jobs."""

    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, job: Job) -> None:
        with self._lock:
            self._jobs.append(job)
            if self._thread is None or not self._thread.is_alive():  # a forked process has lost its threads
                self._thread = threading.Thread(target=self._paint, name="rewardlab progress", daemon=True)
                self._thread.start()

    def remove(self, job: Job) -> None:
        with self._lock:
            self._jobs.remove(job)
            job.erase()

    def _paint(self) -> None:
        while True:
            time.sleep(REDRAW_SECONDS)
            with self._lock:
                if not self._jobs:
                    self._thread = None
                    return
                for job in self._jobs:
                    job.draw()


_painter = _Painter()
_present_job: ContextVar[Job | None] = ContextVar("present job", default=None)


@contextmanager
def shows_progress(description: str, wanted: bool | None = None) -> Iterator[None]:
    """A decorator, or a `with` block, whose work gets a bar. Inside another such job, it adds nothing.

    The bar is under the cell in a notebook, and otherwise on stderr.
    `wanted` is True to show the bar at once, False to hide it, and None to show it if the work is slow.
    """
    if _present_job.get() is not None:
        yield
        return
    quiet_seconds = {True: 0, False: float("inf"), None: QUIET_SECONDS}[wanted]
    job = Job(description, quiet_seconds)
    job.draw()
    _painter.add(job)
    token = _present_job.set(job)
    try:
        yield
    finally:
        _present_job.reset(token)
        _painter.remove(job)


@contextmanager
def bars_shown_by(show: Callable[[str], None] | None) -> Iterator[None]:
    """In a notebook, pass each bar's text to `show`. Work that a widget starts has no cell to put a bar under."""
    token = _widget_display.set(show)
    try:
        yield
    finally:
        _widget_display.reset(token)


def counting(items: Iterable[Item], unit: str, total: int | None = None) -> Iterable[Item]:
    """The `items`, counted on the bar of the present job. A loop inside another counted loop is not counted.

    By default, `total` is the number of items, if they have a length.
    """
    job = _present_job.get()
    if job is None or job.is_counting:
        return items
    if total is None and isinstance(items, Sized):
        total = len(items)
    return _counted(job, items, unit, total)


def _counted(job: Job, items: Iterable[Item], unit: str, total: int | None) -> Iterator[Item]:
    job.is_counting = True
    job.unit = unit
    job.total = total
    try:
        for item in items:
            yield item
            job.done += 1
    finally:
        job.is_counting = False
        job.total = None
        job.done = 0
