"""Explorers as HTML: an element for the book's pages, or a whole file that works offline."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from rewardlab.explorer import assets
from rewardlab.explorer.rendering import render

RECORD = "REWARDLAB_RECORD"
"""While this environment variable is set, an explorer shows itself as a recording and not as widgets."""

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

FRAME_BUDGET = 3_000
"""The most frames that a page records for one explorer. More would make the page slow to build and to load."""


class Shown(ABC):
    """Something that a notebook shows live, and a page shows recorded."""

    @property
    @abstractmethod
    def view(self) -> Any:
        """The ipywidget that JupyterLab shows."""

    @abstractmethod
    def element(self) -> str:
        """The `.rl-explorer` element, with every frame recorded in it."""

    def summary(self) -> str:
        """The words that a saved notebook shows in its place, until the cell is run."""
        return repr(self)

    def to_html(self, path: str | os.PathLike[str], title: str | None = None) -> Path:
        """Write one file that needs neither Python nor a network.

        Parameters
        ----------
        path : str or Path
            Where to write. A file that is already there is replaced.
        title : str, optional
            The page's title. By default, the file's name without its ending.

        Returns
        -------
        Path
            The file.
        """
        file = Path(path).expanduser()
        scripts = [assets.plotly_script(), assets.script("page")]
        text = render("file", title=title or file.stem, element=self.element(), style=assets.style(), scripts=scripts)
        file.write_text(text, encoding="utf-8")
        return file

    def _ipython_display_(self) -> None:
        """Show it in a notebook, after a hidden output that says to run the cell once the kernel has gone."""
        from IPython.display import publish_display_data

        data, metadata = self._repr_mimebundle_()
        if WIDGET_VIEW in data:
            publish_display_data({"text/html": render("lost", summary=self.summary())})
        publish_display_data(data, metadata)

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """What a notebook stores as a cell's output, in each format that it has, and the metadata for those."""
        if os.environ.get(RECORD):
            return {"text/html": self.element(), "text/plain": repr(self)}, {}
        from anywidget._util import get_repr_metadata  # on Colab, it names the manager that can draw these widgets

        # The view comes first, so that the browser loads plotly.js while the kernel draws the first frame.
        # ipywidgets 7, which Colab has, does not give a widget's bundle, so it is written out here.
        widget = {WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": self.view.model_id}}
        # GitHub, and a notebook that is not trusted or has no kernel, cannot show a widget, and show this.
        stand_ins = {"text/html": render("saved", summary=self.summary()), "text/plain": repr(self)}
        return widget | stand_ins, get_repr_metadata()
