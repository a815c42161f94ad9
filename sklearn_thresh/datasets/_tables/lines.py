"""Every layout that lists its labels, as lines of a row, a label and a value."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.sparse import make_csr
from ..._core.typing import Array
from .._files import excerpt
from .cells import CellReader
from .columns import joint_codes, text_codes
from .long import refuse_mixed_lines
from .nesting import Block
from .source import Roles, Source, Table
from .truth import judged, true_labels
from .words import A_LABEL, mentions


def read_lines_of(
    reader: CellReader, roles: Roles, block: Block
) -> tuple[Table, Array]:
    """Return the table, and the first line of each of its rows."""
    source, frame = reader.source, block.frame
    assert roles.labels is not None
    source.meet([roles.labels, roles.values or roles.labels], used=True)
    source.reading = f"labels in {roles.labels!r}"
    unlisted = None
    if source.holds_scores:
        labels, values = _scored_lines(reader, roles, block)
    else:
        labels = true_labels(source, roles, block)
        # An id that repeats with several tags on a line is a fault, and found later.
        is_long = source.options.layout == "long" or labels.index.is_unique
        roles = roles._replace(is_long=roles.is_long and is_long)
        labels, values, unlisted = judged(reader, roles, block, labels)
    source.form.tags = roles.labels
    if source.form.layout != "lines":
        source.form.layout = "long" if roles.is_long else "tags"

    rows: Array = np.arange(len(frame), dtype=np.int32)
    first = rows
    if roles.is_long and roles.ids:
        source.meet(roles.key, used=True)
        rows = joint_codes(*(frame[name] for name in roles.key))
        first = np.flatnonzero(np.diff(np.maximum.accumulate(rows), prepend=-1))
    if unlisted is not None:
        # A row is unknown only if all of its lines are.
        unlisted = pd.Series(unlisted).groupby(rows).min().to_numpy()
    if not labels.index.equals(frame.index):
        rows = rows[frame.index.searchsorted(labels.index)]
    columns, names = text_codes(labels)
    # A line without a label stands for a row that has none.
    is_label = (names != "") & (names != source.options.no_label)
    if not is_label.all():
        lines = is_label[columns]
        rows, values, labels = rows[lines], values[lines], labels[lines]
        columns, names = (np.cumsum(is_label) - 1)[columns[lines]], names[is_label]
    if roles.is_long and len(names) == 0:
        raise source.error("no line has a label.", column=roles.labels)
    matrix = highest_of(rows, columns, values, (len(first), len(names)))
    if matrix.nnz < len(rows):
        cells = pd.Series(rows.astype(np.int64) * len(names) + columns, labels.index)
        _check_repeats(source, roles, frame, cells, labels, values)
    places = frame.index[first].to_numpy()
    table = Table(matrix, places, names.tolist(), listed=True, unlisted=unlisted)
    return table, first


def highest_of(
    rows: Array, columns: Array, values: Array, shape: tuple[int, int]
) -> sp.csr_array:
    """Return a matrix with each cell's highest value, and NaN if it has no other."""
    cells = rows.astype(np.int64) * shape[1] + columns
    order = np.argsort(cells, kind="stable")
    cells.sort(kind="stable")
    is_first = np.append(True, cells[1:] != cells[:-1])[: len(cells)]
    values = values[order]
    if not is_first.all():
        values = np.fmax.reduceat(values, np.flatnonzero(is_first))
        cells, order = cells[is_first], order[is_first]
    indptr = np.searchsorted(cells, np.arange(shape[0] + 1) * shape[1])
    return make_csr(values, columns[order], indptr, shape[1])


def _check_repeats(
    source: Source,
    roles: Roles,
    frame: pd.DataFrame,
    cells: pd.Series,
    labels: pd.Series,
    values: Array,
) -> None:
    if source.holds_scores:
        if roles.is_long:
            refuse_mixed_lines(source, frame.loc[cells.index], cells)
        source.note("where lines repeat a row's label, the highest score counts")
        return
    is_disputed = (values == 0) & np.isin(cells, cells[values == 1])
    if is_disputed.any():
        at = is_disputed.argmax()
        raise source.error(
            f"{excerpt(labels.iloc[at])} is false here, but true for the same row "
            "elsewhere. Keep one verdict; supervision.merge_raters weighs several.",
            labels.index[at],
        )


def _scored_lines(
    reader: CellReader, roles: Roles, block: Block
) -> tuple[pd.Series, Array]:
    source = reader.source
    assert roles.labels is not None
    assert roles.values is not None
    source.reading += f"; scores in {roles.values!r}"
    labels, cells = block.cells(roles.labels), block.cells(roles.values)
    if roles.is_long:
        if cells.dtype.kind != "f" or cells.hasnans:
            # A line without a label needs no score.
            codes, names = text_codes(labels)
            labels, cells = (each[(names != "")[codes]] for each in (labels, cells))
        return labels, reader.read_cells(cells, roles.values)
    if not labels.index.equals(cells.index):
        counts = [each.index.value_counts() for each in (labels, cells)]
        uneven = counts[0].sub(counts[1], fill_value=0).loc[lambda each: each != 0]
        problem = f"expected as many labels in {roles.labels!r} as there are scores."
        raise source.error(problem, uneven.index.min(), roles.values)
    codes, names = text_codes(labels)
    is_null = (names == "")[codes]
    if (is_lost := is_null & cells.notna().to_numpy()).any():
        problem = "a score has no label."
        raise source.error(problem, labels.index[is_lost][0], roles.labels)
    if is_null.any() and not source.options.allow_blank:
        problem = "write [] for a row without labels, or pass --allow-blank."
        raise source.error(problem, labels.index[is_null][0], roles.labels)
    return labels[~is_null], reader.read_cells(cells[~is_null], labels[~is_null])


def read_vectors(reader: CellReader, roles: Roles, block: Block) -> Table:
    """Read lists that have a value for each label."""
    source, places = reader.source, block.frame.index
    assert roles.values is not None
    source.meet([roles.values], used=True)
    source.reading = f"a list in {roles.values!r} with a value for each label"
    cells = block.cells(roles.values)
    if cells.empty:
        return Table(sp.csr_array((len(places), 0)), places.to_numpy(), [], listed=True)
    rows = places.searchsorted(cells.index)
    lengths = np.bincount(rows, minlength=len(places))
    is_blank = (lengths == 1) & (np.bincount(rows, cells.notna(), len(places)) == 0)
    width = max(lengths[is_blank.argmin()], 1)
    if (is_uneven := (lengths != width) & ~is_blank).any():
        raise source.error(
            "scores must be given by label, as in {'a': 0.9}, or as lists of equal "
            "length.",
            places[is_uneven.argmax()],
            roles.values,
        )
    cells = cells.repeat(np.where(is_blank, width, 1)[rows]).infer_objects()
    frame = pd.DataFrame(cells.to_numpy().reshape(-1, width), places)
    values = reader.read_frame(frame)
    named = [name for name in source.left_out() if mentions(name, A_LABEL)]
    is_ranked = len(values) > 3 and width > 1 and (values[:, 1:] < values[:, :-1]).all()
    if source.holds_scores and named and is_ranked and source.options.layout != "wide":
        raise source.error(
            f"every list falls from its highest score, but {named[0]!r} does not name "
            "its items. Give each row's labels in that order, or pass --layout wide if "
            "a position is always the same label.",
            column=roles.values,
        )
    return Table(values, places.to_numpy())
