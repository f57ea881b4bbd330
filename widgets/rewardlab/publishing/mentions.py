"""Turn each mention of a chapter, an axiom, a result or an exercise into a link to it."""

import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from rewardlab.publishing.anchors import KINDS, TITLE, link_to, name_of

_NUMBER = r"\d+(?:\.\d+)?"
_MENTION = re.compile(
    rf"\b(?P<kind>{'|'.join(KINDS)}|Corollarie|[Cc]hapter)s? {_NUMBER}(?:(?:, | and | or | to |–){_NUMBER}\b(?![%/]))*"
)
_SOMEONE_ELSES = re.compile(r"(\b(her|his|their|whose)|['’]s) $", re.IGNORECASE)

_NUMBERED_AS_IN_THE_SOURCES = ("Axiom", "Assumption")
_PAGES_ABOUT_SOURCES = ("notes-on-the-sources", "bibliography")
_NOT_PROSE = (nodes.reference, addnodes.pending_xref, nodes.title, nodes.literal, nodes.math, nodes.FixedTextElement)


def link_mentions(app: Sphinx, doctree: nodes.document) -> None:
    """Link the mentions in a page's prose. A link that was written by hand, to a result's section, now leads to it."""
    for link in list(doctree.findall(addnodes.pending_xref)):
        if TITLE.fullmatch(link.astext()):
            link.parent.replace(
                link, link_to(name_of(link.astext().partition(" (")[0]), *link.children, classes=["mention"])
            )
    for text in list(doctree.findall(nodes.Text)):
        if _MENTION.search(text) and not any(isinstance(node, _NOT_PROSE) for node in _ancestors(text)):
            text.parent.replace(text, _linked(text, Path(app.env.docname).name))


def _ancestors(node: nodes.Node) -> list[nodes.Element]:
    return [] if node.parent is None else [node.parent, *_ancestors(node.parent)]


def _linked(text: nodes.Text, page: str) -> list[nodes.Node]:
    in_sources = any("sources" in node.get("names", []) for node in _ancestors(text)) or page in _PAGES_ABOUT_SOURCES
    pieces: list[nodes.Node] = []
    done = 0
    for mention in _MENTION.finditer(text):
        if not _is_ours(mention, page, in_sources):
            continue
        kind = mention["kind"].replace("Corollarie", "Corollary")
        numbers = list(re.compile(_NUMBER).finditer(text, *mention.span()))
        is_plural = not mention[0].startswith(f"{kind} ")
        for number in numbers if is_plural else numbers[:1]:
            start = mention.start() if number is numbers[0] else number.start()
            words = nodes.Text(text[start : number.end()])
            pieces += [nodes.Text(text[done:start]), link_to(name_of(kind, number[0]), words, classes=["mention"])]
            done = number.end()
    return [*pieces, nodes.Text(text[done:])]


def _is_ours(mention: re.Match[str], page: str, in_sources: bool) -> bool:
    """Papers have theorems too. Where the text is about them, a result is ours if it says so or is in this chapter."""
    before = mention.string[: mention.start()]
    after = mention.string[mention.end() :]
    if mention["kind"] in _NUMBERED_AS_IN_THE_SOURCES or mention["kind"] == "Exercise":
        return True
    if _SOMEONE_ELSES.search(before) or re.match(r" of [A-Z*]", after):
        return False
    if mention["kind"].lower() == "chapter":
        return page != "bibliography"
    chapter = page.partition("-")[0].lstrip("0")
    return not in_sources or before.lower().endswith("our ") or f" {chapter}." in mention[0]
