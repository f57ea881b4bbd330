"""The `{gallery}` directive: a table of explorers becomes cards, each with a picture of its opening frame.

A row is a call, what it shows, and a link to its page. The pictures are drawn by the browser from the explorers
themselves, so they are never out of date.
"""

from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from rewardlab import figures
from rewardlab.explorer.core import Explorer
from rewardlab.explorer.dialogue import Dialogue
from rewardlab.explorer.frames import Recording
from rewardlab.explorer.rendering import render
from rewardlab.publishing.anchors import link_to, mark, name_of


class GalleryDirective(SphinxDirective):
    """A card for each row of a table."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        """The cards, in one container."""
        body = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, body)
        cards = nodes.container(classes=["gallery"], is_div=True)
        for row in next(body.findall(nodes.tbody)):
            cards += self._card(*(entry[0] for entry in row))
        return [cards]

    def _card(self, call: nodes.Element, shows: nodes.Element, page: nodes.Element) -> nodes.container:
        function = call.astext().partition("(")[0]
        if page.astext().isdigit():
            words = nodes.Text(f"Open it in chapter {page.astext()}")
            page = nodes.paragraph("", "", link_to(name_of("explorer", function), words))
        card = nodes.container(classes=["gallery-card"], is_div=True)
        card += [nodes.raw("", _picture(function, shows.astext()), format="html"), shows, call, page]
        mark(self.env.app, card, name_of("picture", function), function)
        return card


def _picture(function: str, description: str) -> str:
    shown = getattr(figures, function)()
    if not isinstance(shown, Explorer | Dialogue):
        return render("picture", description=description, recording="", text=f"{shown.example}\n\n{shown!r}")
    recording = Recording()
    recording.add("", shown.frame()._asdict())
    return render("picture", description=description, recording=recording.packed(), text="")
