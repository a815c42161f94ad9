"""Putting files together, with the same rows and the same labels."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._core.output import stack_rows
from ..._core.targets import check_indicator
from ..._core.typing import Array
from .._files import excerpt
from .._form import Form, split_key
from .cells import parse_numbers
from .formats import read_blocks
from .labels import Columns, conform, named_by, refuse_twins, shared_columns
from .rows import join_rows
from .source import ABSENT, EXTRAS, Known, Source, Table, check_options
from .unknown import settled_truth

_FREE_LABELS, _LABELS_PER_VALUE = 10**6, 1000


class Dataset(NamedTuple):
    """Each file's scores or predictions, and the labels that go with them."""

    parts: list[Array | sp.csr_array]
    y: Any
    names: Sequence[str] | None
    ids: list[str] | None
    groups: list[str] | None = None
    weights: Array | None = None
    texts: list[str] | None = None
    segments: list[str] | None = None

    @property
    def X(self) -> Array | sp.csr_array:
        """The first file's matrix."""
        return self.parts[0]


def read_dataset(
    first: Source,
    truth: Source | None,
    columns: Columns | None = None,
    others: Sequence[Source] = (),
    *,
    checks: bool = True,
) -> Dataset:
    """Read files and match them, to a model's `columns` if those are given.

    Without `checks`, the options may be meant for a file that is yet to be read.
    """
    sources = [first, *others] + ([] if truth is None else [truth])
    if truth is not None and (truth.content is not None or _is_stored(truth.path)):
        first.glance = cache(partial(_glance, truth))
    tables = [read_whole(first)]
    for source in sources[1:]:
        source.known = known_from(first, tables[0], source.known)
        tables.append(read_whole(source))
    if checks:
        check_options(*sources)
    if columns is None:
        _check_width(sources, tables)
    left, *rest = tables = join_rows(sources, tables, has_truth=truth is not None)
    right = rest.pop() if truth is not None else None
    if truth is not None and tables[-1].matrix.size == 0:
        raise truth.error("no row has a label, so there is nothing to measure.")
    if columns is not None:
        columns = named_by(first, left, columns)
    else:
        if left.listed and left.names is not None:
            # Files that list each row's labels need not mention the same ones.
            listed = dict.fromkeys(
                n for each in (left, *rest) for n in each.names or ()
            )
            left = left._replace(names=[*listed])
        width = len(left.names) if left.names else left.matrix.shape[1]
        columns = Columns(left.names, width, first.path)
        if truth is not None and right is not None:
            columns = shared_columns(first, left, truth, right)
    pairs = zip((first, *others), tables, strict=False)
    parts = [conform(source, table, columns) for source, table in pairs]
    if not first.holds_scores:
        parts = [check_indicator(part) for part in parts]
    y = None
    if truth is not None and right is not None:
        y = settled_truth(truth, right, conform(truth, right, columns))
    extras = (_extra(option, sources, tables) for option in EXTRAS)
    return Dataset(parts, y, columns.names, left.ids or tables[-1].ids, *extras)


def known_from(source: Source, table: Table, known: Known) -> Known:
    """Add what a table shows to what is known for another file."""
    return Known(
        known.names.union(source.known.names, table.names or ()),
        frozenset().union(*table.keys.values()),
        known.width or table.matrix.shape[1],
        tuple(split_key(source.form.ids)),
        source.columns,
    )


def _is_stored(path: str) -> bool:
    """Tell a file from a pipe, which cannot be read twice."""
    return os.path.isfile(path) or os.path.isdir(path)


def _glance(source: Source) -> Known:
    """Tell what the first rows of a file hold. Its faults are reported later."""
    copy = replace(
        source, is_glance=True, form=Form(), columns={}, used=set(), notes=[]
    )
    try:
        with closing(read_blocks(copy)) as blocks:
            table = next(blocks)
    except ValueError:
        return Known(columns=copy.columns)
    known = known_from(copy, table, copy.known)
    return known._replace(width=0) if table.listed else known


def _check_width(sources: list[Source], tables: list[Table]) -> None:
    """Refuse a number of labels that costs gigabytes, and that no rows bear out."""
    n_values = sum(table.matrix.size for table in tables)
    for source, table in zip(sources, tables, strict=True):
        if table.matrix.shape[1] > max(_FREE_LABELS, _LABELS_PER_VALUE * n_values):
            raise source.error(
                f"it declares {table.matrix.shape[1]:,} labels, but the files hold "
                f"only {n_values:,} values. Above {_FREE_LABELS:,} labels, the limit "
                f"is {_LABELS_PER_VALUE:,} for each value. Correct the size, or use "
                "more rows."
            )


def _extra(option: str, sources: list[Source], tables: list[Table]) -> Any:
    """Return one of the `EXTRAS`, from the last file that has it."""
    found = [
        pair for pair in zip(sources, tables, strict=True) if option in pair[1].extras
    ]
    if not found:
        return None
    # Segments are read beside the scores if they can be, as those of new rows are.
    source, table = found[0 if option == "segment_column" else -1]
    values: Any = table.extras[option]
    is_good, wanted = np.array(values) != "", option.removesuffix("_column")
    if option == "weight_column":
        values, wanted = parse_numbers(values), "weight of 0 or more"
        is_good = np.isfinite(values) & (values >= 0)
    if option != "text_column" and not is_good.all():
        row = is_good.argmin()
        problem = f"{excerpt(table.extras[option][row])} is not a {wanted}."
        raise source.error(problem, table.places[row], getattr(source.options, option))
    return values


def stream_dataset(source: Source, columns: Columns) -> Iterator[Dataset]:
    """Yield one file's scores in blocks of rows, matched to a model's `columns`."""
    for table in read_blocks(source):
        columns = named_by(source, table, columns)
        segments = _extra("segment_column", [source], [table])
        parts = [conform(source, table, columns)]
        yield Dataset(parts, None, columns.names, table.ids, segments=segments)


def read_whole(source: Source) -> Table:
    """Return all of a file's rows as one table."""
    tables, n_values, source.is_held = [], 0, True
    for table in read_blocks(source):
        n_values += table.matrix.size
        source.check_memory(n_values)
        tables.append(table)
    if len(tables) == 1 and tables[0].listed and tables[0].names is not None:
        refuse_twins(source, tables[0])
        source.form.labels = tables[0].names
        return tables[0]
    names, width = tables[0].names, max(table.matrix.shape[1] for table in tables)
    may_differ = source.options.allow_blank or source.means_unknown(ABSENT)
    listed = tables[0].listed or (names is not None and may_differ)
    if listed and names is not None:
        names = list(dict.fromkeys(n for table in tables for n in table.names or ()))
        width = len(names)
    columns = Columns(names, width, f"its {source.unit} {tables[0].places[0]}")
    quiet = replace(source, notes=[])
    blocks = [
        conform(quiet, table._replace(listed=listed), columns) for table in tables
    ]
    is_dense = all(isinstance(block, np.ndarray) for block in blocks)
    unlisted = [table.unlisted for table in tables if table.unlisted is not None]
    ids = [each for table in tables for each in table.ids or ()]
    whole = Table(
        np.concatenate(blocks) if is_dense else stack_rows(blocks),
        np.concatenate([table.places for table in tables]),
        names,
        ids or None,
        tables[0].listed,
        tables[0].numbered,
        np.concatenate(unlisted) if len(unlisted) == len(tables) else None,
        _joined([table.keys for table in tables]),
        _joined([table.extras for table in tables]),
    )
    source.form.labels = names or ()
    refuse_twins(source, whole)
    return whole


def _joined(blocks: list[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    names = (name for name in blocks[0] if all(name in each for each in blocks))
    return {name: [cell for each in blocks for cell in each[name]] for name in names}
