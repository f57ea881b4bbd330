"""Where the book's files are: inside the wheel, or at the root of a checkout."""

from pathlib import Path

from sphinx_external_toc.parsing import parse_toc_yaml

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "_source" if (PACKAGE / "_source").is_dir() else PACKAGE.parents[1]


def pages(root: Path = ROOT) -> list[Path]:
    """The file of each page in the table of contents, relative to `root`."""
    files = []
    for name in parse_toc_yaml(root / "_toc.yml"):
        markdown = Path(name).with_suffix(".md")
        files.append(markdown if (root / markdown).exists() else markdown.with_suffix(".ipynb"))
    return files
