"""ARFF's header and rows.

liac-arff decodes the rows. The header is read here, because liac-arff leaves the
escapes in quoted names, and takes exponential time over a malformed list of values.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from ._files import Line, PathLike, excerpt, file_error

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"(?:\\.|{_QUOTED}|[^%])*+")
_KEYWORD = re.compile(r"@(relation|attribute|data)(?:\s+|$)", re.IGNORECASE)
_NAME = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*(.+)")
_CATEGORY = re.compile(rf"\s*+({_QUOTED}|[^,]*+)\s*+(?:,|$)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]++")
_WEIGHT = re.compile(r"\{\s*(\d*\.?\d+(?:[eE][+-]?\d+)?)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_FAULTS = {
    "BadNumericalValue": "a numeric attribute's value is not a number",
    "BadDataFormat": "the values do not match the {} attributes declared",
}


class Attribute(NamedTuple):
    """A column: numeric, or nominal with `categories`, or else text."""

    name: str
    numeric: bool = False
    categories: tuple[str, ...] = ()


def read_header(path: PathLike, lines: Iterator[Line]) -> tuple[str, list[Attribute]]:
    """Return the relation's name and the attributes, and leave `lines` at the data."""
    relation = ""
    attributes: dict[str, Attribute] = {}
    for number, line in _without_comments(lines):
        keyword = _KEYWORD.match(line)
        if keyword is None:
            problem = f"expected @relation, @attribute or @data; got {excerpt(line)}."
            raise file_error(path, problem, number)
        rest = line[keyword.end() :]
        if keyword[1].lower() == "data":
            return relation, list(attributes.values())
        if keyword[1].lower() == "relation":
            relation = _unquote(rest)
            continue
        attribute = _parse_attribute(rest)
        if attribute is None:
            problem = (
                f"cannot read the attribute {excerpt(rest)}. It needs a name and a "
                "type: numeric, string, date, or distinct values such as {0,1}."
            )
            raise file_error(path, problem, number)
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            problem = f"the attribute {excerpt(attribute.name)} is declared twice."
            raise file_error(path, problem, number)
    raise file_error(path, "there is no @data line, so this is not a whole ARFF file.")


def read_rows(
    path: PathLike, lines: Iterator[Line], attributes: list[Attribute]
) -> Iterator[tuple[int, Iterable[tuple[int, Any]], float]]:
    """Yield each row's line number, its (column, value) pairs, and its weight.

    A value is a float, a string, or None where it is missing.
    """
    import arff

    header = [
        f"@attribute a{column} {'numeric' if attribute.numeric else 'string'}"
        for column, attribute in enumerate(attributes)
    ]
    # Dense and sparse rows may be mixed, so two decoders take turns at one feed.
    feed: list[str] = []
    dense, sparse = (
        arff.load(
            chain(["@relation r"], header, ["@data"], iter(feed.pop, None)),
            return_type=kind,
        )["data"]
        for kind in (arff.DENSE_GEN, arff.LOD_GEN)
    )
    for number, line in _without_comments(lines):
        weight = 1.0
        if line.endswith("}") and (
            found := _WEIGHT.search(line, max(len(line) - 60, 1))
        ):
            line, weight = line[: found.start()].rstrip(", \t"), float(found[1])
        feed.append(_with_commas(line, len(attributes)))
        try:
            row = next(sparse).items() if line[0] == "{" else enumerate(next(dense))
        # liac-arff lets errors of the csv module and of its own escapes through.
        except Exception as error:
            fault = _FAULTS.get(type(error).__name__, "this is not an ARFF row")
            problem = f"{fault.format(len(attributes))}: {excerpt(line)}."
            raise file_error(path, problem, number) from error
        yield number, row, weight


def _with_commas(line: str, n_attributes: int) -> str:
    """Put commas between values that only spaces part, as Weka allows."""
    if line[0] == "{":
        tokens = [] if "," in line else _TOKEN.findall(line[1:].removesuffix("}"))
        if len(tokens) <= 2 or len(tokens) % 2 or not line.endswith("}"):
            return line
        return (
            "{"
            + ",".join(map(" ".join, zip(tokens[::2], tokens[1::2], strict=True)))
            + "}"
        )
    if line.count(",") >= n_attributes - 1 and "'" not in line and '"' not in line:
        return line
    tokens = _TOKEN.findall(line)
    return ",".join(tokens) if len(tokens) == n_attributes else line


def _without_comments(lines: Iterator[Line]) -> Iterator[Line]:
    for number, line in lines:
        if "%" in line and (kept := _BEFORE_COMMENT.match(line)):
            line = kept[0]
        if line := line.strip():
            yield number, line


def _parse_attribute(declaration: str) -> Attribute | None:
    parts = _NAME.fullmatch(declaration)
    if parts is None:
        return None
    name, kind = _unquote(parts[1]), parts[2]
    if kind.startswith("{") and kind.endswith("}"):
        values = [_unquote(v.strip()) for v in _CATEGORY.findall(kind[1:-1]) if v]
        usable = 0 < len(values) == len(set(values))
        return Attribute(name, categories=tuple(values)) if usable else None
    kind = kind.split()[0].lower() if kind.strip() else ""
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, numeric=True)
    return Attribute(name) if kind in ("string", "date") else None


def _unquote(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1])
