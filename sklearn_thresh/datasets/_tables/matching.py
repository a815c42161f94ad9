"""Putting files together, with the same rows and the same labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ..._core.output import stack_rows
from ..._core.targets import check_indicator
from ..._core.typing import Array
from .._files import excerpt
from .cells import parse_numbers
from .formats import read_blocks
from .labels import Columns, conform, named_by, shared_columns
from .rows import join_rows, merge_pairs
from .source import ABSENT, EXTRAS, Source, Table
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

    @property
    def X(self) -> Array | sp.csr_array:
        """The first file's matrix."""
        return self.parts[0]


def read_dataset(
    first: Source,
    truth: Source | None,
    columns: Columns | None = None,
    others: Sequence[Source] = (),
) -> Dataset:
    """Read files and match them, to a model's `columns` if those are given."""
    sources = [first, *others] + ([] if truth is None else [truth])
    tables = [read_whole(first)]
    left = tables[0]
    for source in sources[1:]:
        source.known_ids = frozenset().union(*left.keys.values())
        source.follows_long = first.form.layout == "long"
        if source is truth:
            source.known_names = source.known_names.union(
                first.known_names, left.names or ()
            )
            source.n_known = columns.width if columns else left.matrix.shape[1]
        tables.append(read_whole(source))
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
    """Return the groups, weights or texts, from the last file that has them."""
    for source, table in zip(sources[::-1], tables[::-1], strict=True):
        if (cells := table.extras.get(option)) is None:
            continue
        values = (
            parse_numbers(cells) if option == "weight_column" else np.array(cells) != ""
        )
        is_bad = (
            ~(np.isfinite(values) & (values >= 0)) if values.dtype != bool else ~values
        )
        if option != "text_column" and is_bad.any():
            row, wanted = (
                is_bad.argmax(),
                "group" if values.dtype == bool else "weight of 0 or more",
            )
            problem = f"{excerpt(cells[row])} is not a {wanted}."
            raise source.error(
                problem, table.places[row], getattr(source.options, option)
            )
        return values if option == "weight_column" else cells
    for source in sources:
        if name := getattr(source.options, option):
            raise source.error(f"no file has the column {name!r}.")
    return None


def read_whole(source: Source) -> Table:
    """Return all of a file's rows as one table."""
    tables, n_values, source.is_held = [], 0, True
    for table in read_blocks(source):
        n_values += table.matrix.size
        source.check_memory(n_values)
        tables.append(table)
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
    return merge_pairs(source, whole)


def _joined(blocks: list[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    names = (name for name in blocks[0] if all(name in each for each in blocks))
    return {name: [cell for each in blocks for cell in each[name]] for name in names}
