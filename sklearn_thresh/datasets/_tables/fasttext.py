"""What fastText reads and writes: labelled texts, and its predictions."""

from collections.abc import Iterator

import pandas as pd

from .._fasttext import WORD
from .._files import Line, excerpt, in_blocks
from .source import Source

PREFIX = "__label__"


def is_fasttext(first_line: str) -> bool:
    """Tell whether some word is a label, and no cell of a table."""
    words = WORD.findall(first_line)
    is_header = (
        len(words) > 1
        and all(word.startswith(PREFIX) for word in words[1:])
        and "\t" in first_line
    )
    return not is_header and any(
        w.startswith(PREFIX) and w.count(PREFIX) == 1 for w in words
    )


def fasttext_frames(source: Source, lines: Iterator[Line]) -> Iterator[pd.DataFrame]:
    """Yield blocks of rows. As for fastText, a blank line is a row without labels."""
    source.note("read as fastText's")
    read, name = (_scores, "scores") if source.holds_scores else (_tags, "labels")
    for block in in_blocks(
        _without_blank_end(lines) if source.is_truth else lines, 2**21
    ):
        cells = [read(source, number, WORD.findall(text)) for number, text in block]
        frame = pd.DataFrame({name: cells}, index=[number for number, _ in block])
        if source.options.text_column:
            frame[source.options.text_column] = (
                [
                    " ".join(w for w in WORD.findall(text) if not w.startswith(PREFIX))
                    for _, text in block
                ]
                if not source.holds_scores
                else None
            )
        yield frame.dropna(axis="columns")


def _without_blank_end(lines: Iterator[Line]) -> Iterator[Line]:
    """Drop an editor's last blank lines. In predictions, those would be rows."""
    waiting = []
    for line in lines:
        waiting.append(line)
        if line[1].strip():
            yield from waiting
            waiting.clear()


def _tags(source: Source, number: int, words: list[str]) -> list[str]:
    return [word.removeprefix(PREFIX) for word in words if word.startswith(PREFIX)]


def _scores(source: Source, number: int, words: list[str]) -> dict[str, str]:
    labels, values = _tags(source, number, words[::2]), words[1::2]
    if 2 * len(set(labels)) != len(words) or _tags(source, number, values):
        raise source.error(
            f"expected a probability after each label, as predict-prob writes it; got "
            f"{excerpt(' '.join(words))}.",
            number,
        )
    return dict(zip(labels, values, strict=True))
