"""The `{prediction}` directive, which gives the same element as `rl.predict` but holds Markdown.

Its body is the question, then a numbered list of options, then the explanation. `:answer:` is the number of the right
option, and is left out if the question asks for an opinion.
"""

from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import OptionSpec


class PredictionDirective(SphinxDirective):
    """A question whose explanation unfolds once the reader has chosen an answer."""

    has_content = True
    option_spec: ClassVar[OptionSpec] = {"answer": directives.positive_int}

    def run(self) -> list[nodes.Node]:
        """The nodes of the question, the options and the explanation, with the HTML that goes around them."""
        body = nodes.container()
        self.state.nested_parse(self.content, self.content_offset, body)
        place = body.first_child_matching_class(nodes.enumerated_list)
        if not place or place == len(body) - 1:
            raise self.error("A prediction is a question, a numbered list of options, and an explanation.")
        options = body[place]
        answer = self.options.get("answer")
        if answer and answer > len(options):
            raise self.error(f"The answer is option {answer}, but there are only {len(options)}.")

        options["classes"].append("rl-options")
        if answer:
            options[answer - 1]["classes"].append("rl-right")
        return [
            _html('<div class="rl-prediction" role="group" aria-label="Prediction">'),
            _html('<p class="rl-prediction-title">Predict</p>'),
            *body[: place + 1],
            _html('<details class="rl-explanation"><summary>Explanation</summary>'),
            *body[place + 1 :],
            _html("</details></div>"),
        ]


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")
