"""The book's MyST text as plain Markdown, which every kind of Jupyter and GitHub can show.

Boxes and folds become the HTML tags `<blockquote>` and `<details>`. A blank line after a tag makes what follows
Markdown again. Markdown's own `>` would not do, since JupyterLab takes it into a formula of several lines.
"""

import re
import textwrap
from collections.abc import Callable, Mapping
from html import escape

from rewardlab.publishing import api

EVAL = re.compile(r"\{eval\}`([^`]+)`")

_DIRECTIVE = re.compile(
    r"^:::\{(?P<name>[\w-]+)\} *(?P<title>.*)\n(?P<options>(?::\w+:.*\n)*)(?P<body>(?s:.*?))^:::$", re.MULTILINE
)
_CODE = re.compile(r"(^```(?s:.*?)^```$|``.+?``|`[^`\n]+`)", re.MULTILINE)
_ALIGN = re.compile(r"\\begin\{align\*?\}(.*?)\\end\{align\*?\}", re.DOTALL)
_MATHS = re.compile(r"(\$\$(?s:.*?)\$\$|(?<!\\)\$(?:\\.|[^$\\\n])+\$)")
_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)\s]+(?=\))")
_OPTIONS = re.compile(r"(?:^\d+\. .*\n(?: +\S.*\n)*)+", re.MULTILINE)

END_OF_FOLD = "</details>"


class MarkupError(ValueError):
    """A page holds markup that has no plain form."""


def plain(text: str, values: Mapping[str, str], relink: Callable[[str], str]) -> str:
    """`text` with no MyST left in it.

    `values` has the text of each `{eval}` expression, and `relink` gives the new target of each link inside the book.
    """
    text = EVAL.sub(lambda match: _literal(_value(match[1], values)), text)
    text = _DIRECTIVE.sub(_plain_directive, text)
    pieces = _CODE.split(text)
    for index in range(0, len(pieces), 2):  # the pieces between them are code, which stays as it is
        pieces[index] = _plain_prose(pieces[index], relink)
    return "".join(pieces)


def fenced(text: str, language: str) -> str:
    """A block of code, whose fence is longer than any run of backticks in it."""
    longest_run = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _value(expression: str, values: Mapping[str, str]) -> str:
    if expression not in values:
        raise MarkupError(f"No value is stored for {{eval}}`{expression}`. Run rewardlab refresh on the notebook.")
    return values[expression]


def _literal(text: str) -> str:
    """Text in which nothing will be read as Markdown or as a formula."""
    return re.sub(r"[\\`*_\[\]<$]", r"\\\g<0>", text)


def _plain_prose(text: str, relink: Callable[[str], str]) -> str:
    unknown = re.search(r"^:::.*|\{[\w:]+\}\Z", _MATHS.sub("", text), re.MULTILINE)
    if unknown:
        raise MarkupError(f"{unknown[0]!r} has no plain form. Directives must not be nested, and end with :::.")
    text = _ALIGN.sub(r"$$\n\\begin{aligned}\1\\end{aligned}\n$$", text)
    pieces = _MATHS.split(text)
    for index in range(0, len(pieces), 2):
        # Two dollar signs in different elements cannot be taken for the ends of a formula.
        words = pieces[index].replace(r"\$", r"<span>\$</span>")
        pieces[index] = _LINK.sub(lambda match: relink(match[0]), words)
    return "".join(pieces)


def _plain_directive(match: re.Match[str]) -> str:
    name, title, options, body = match.group("name", "title", "options", "body")
    body = body.strip("\n")
    if name == "admonition":
        return _box(title, body)
    if name in ("warning", "note", "tip"):
        return _box(name.capitalize(), body)
    if name == "dropdown":
        return _fold(escape(title), body)
    if name == "prediction":
        return _prediction(body, options)
    if name == "gallery":
        return body
    if name == "api":
        return api.summary_table(body.split())
    raise MarkupError(f"The directive {{{name}}} has no plain form.")


def _box(title: str, body: str) -> str:
    return f"<blockquote>\n\n**{title}**\n\n{body}\n\n</blockquote>"


def _fold(title: str, body: str) -> str:
    return f"<details>\n<summary><b>{title}</b></summary>\n\n{body}\n\n{END_OF_FOLD}"


def _prediction(body: str, options: str) -> str:
    """The question and its options. Opening the fold of one option commits to it, and shows the explanation."""
    listed = _OPTIONS.search(body)
    if not listed:
        raise MarkupError("A prediction is a question, a numbered list of options, and an explanation.")
    answer = re.search(r":answer: *(\d+)", options)
    explanation = textwrap.dedent(body[listed.end() :]).strip()
    folds = []
    for number in re.findall(r"^(\d+)\. ", listed[0], re.MULTILINE):
        verdict = ""
        if answer:
            verdict = "**That is right.**" if number == answer[1] else f"**The right answer is {answer[1]}.**"
        folds.append(_fold(f"I choose {number}", f"{verdict}\n\n{explanation}".lstrip()))
    return _box("Predict", "\n\n".join([body[: listed.end()].strip(), *folds]))
