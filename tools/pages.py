"""Pages of the manual in which some sections are generated."""

from collections.abc import Mapping
from pathlib import Path


def rewritten(page: Path, sections: Mapping[str, str]) -> str:
    """A page's text, with new text between each `<!-- name -->` and the next `<!-- end -->`."""
    text = page.read_text("utf-8")
    for name, section in sections.items():
        mark = f"<!-- {name} -->\n"
        start = text.index(mark) + len(mark)
        text = text[:start] + section + text[text.index("<!-- end -->", start) :]
    return text
