"""HTML in which users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from .._console import printable


class Html(str):
    """Markup. Any other string is text, and is escaped."""


def join(parts: Iterable[Any]) -> Html:
    """Put markup and text together."""
    return Html(
        "".join(p if isinstance(p, Html) else escape(printable(p)) for p in parts)
    )


def tag(name: str, *parts: Any, style: str = "") -> Html:
    """Return an element of the class `style`."""
    attribute = f' class="{style}"' if style else ""
    return Html(f"<{name}{attribute}>{join(parts)}</{name}>")


def signed(value: float) -> str:
    """Return a difference with its sign."""
    return f"{value:+.3f}".replace("-", "\u2212")


def table(
    header: Sequence[str], rows: Sequence[Sequence[Any]], style: str = ""
) -> Html:
    """Return a table, or a word in its place if it has no rows."""
    if not rows:
        return tag("p", "None.", style="muted")
    lines = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    head = tag("tr", *(tag("th", cell) for cell in header))
    return tag("div", tag("table", head, *lines, style=style), style="scroll")
