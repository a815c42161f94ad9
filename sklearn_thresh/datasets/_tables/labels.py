"""Which columns of two files stand for the same label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from ..._core.names import name_some, respelled
from ..._core.sparse import canonical_csr, keep_entries, make_csr, segment_ids
from ..._core.typing import Array
from .._files import check_count, excerpt
from .._xmc import with_width
from .lines import highest_of
from .source import Source, Table
from .tags import refuse_unsplit


class Columns(NamedTuple):
    """The labels that a table must have, and who says so."""

    names: Sequence[str] | None
    width: int
    owner: str


def _folded(name: str) -> str:
    """Drop case, the width of letters, and full stops that are not decimal points."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\u3002", ".")
    return re.sub(r"\.(?!\d)", "", plain) or name


@lru_cache(maxsize=2)
def _by_folded(names: frozenset[str]) -> dict[str, str]:
    counts = Counter(map(_folded, names))
    return {key: name for name in names if counts[key := _folded(name)] == 1}


def spelled_as_known(source: Source, table: Table) -> Table:
    """Spell labels as the model or the scores do, where they nearly agree."""
    known = source.known.names
    if not (known and table.names) or source.is_template or known >= set(table.names):
        return table
    spelling = _by_folded(known)
    names = [n if n in known else spelling.get(_folded(n), n) for n in table.names]
    moves, distinct = pd.factorize(np.array(names, dtype=object))
    if names == table.names or (len(distinct) < len(names) and not table.listed):
        return table
    source.note("labels matched regardless of case, width and full stops")
    matrix: Any = table.matrix
    if len(distinct) < len(names):
        rows, shape = segment_ids(matrix.indptr), (matrix.shape[0], len(distinct))
        matrix = highest_of(rows, moves[matrix.indices], matrix.data, shape)
    return table._replace(matrix=matrix, names=distinct.tolist())


def refuse_twins(source: Source, table: Table) -> None:
    """Refuse labels that are spelled nearly alike, unless some row lists both."""
    seen: dict[str, int] = {}
    names = table.names if sp.issparse(table.matrix) and table.names else []
    for i, name in enumerate(names):
        twin = seen.setdefault(_folded(name), i)
        if twin == i or source.known.names.issuperset((name, names[twin])):
            continue
        pair = sp.csr_array(table.matrix[:, [twin, i]])
        if not source.holds_scores or np.diff(pair.indptr).max() < 2:
            rows = segment_ids(pair.indptr)[pair.indices == 1]
            raise source.error(
                f"{excerpt(name)} and {excerpt(names[twin])} may be one label. Write "
                "them alike, or list every label with --label-names: one of the two to "
                "merge them, or both to keep them apart.",
                table.places[rows[0]] if len(rows) else None,
            )


def named_by(source: Source, table: Table, columns: Columns) -> Columns:
    """Give the columns of a model that knows only positions a table's names."""
    if columns.names is not None or table.names is None or table.listed:
        return columns
    conform(source, table, columns)
    return Columns(table.names, columns.width, source.path)


def conform(source: Source, table: Table, columns: Columns) -> Array | sp.csr_array:
    """Return a table's matrix with the given columns."""
    names, found = columns.names, table.matrix.shape[1]
    if table.numbered and names is not None and all(map(str.isdigit, names)):
        table = table._replace(names=table.names or [str(i) for i in range(found)])
    if names is None and table.names is not None and table.listed:
        if not all(map(str.isdecimal, table.names)):
            raise source.error(
                f"it names its labels, such as {name_some(table.names, 3)}, but "
                f"{columns.owner} has no names. Give them with --label-names."
            )
        return _by_position(source, table, columns)
    if names is not None and table.names is not None:
        if not source.form.has_header and _are_indices(table, names):
            source.note("labels matched by their index")
            return _by_position(source, table, columns)
        return _by_name(source, table, columns._replace(names=names))
    if found > columns.width or (found < columns.width and not table.listed):
        problem = f"it has {found} labels, but {columns.owner} has {columns.width}."
        raise source.error(problem)
    if columns.names is not None or table.names is not None:
        source.note("labels matched by position")
    return with_width(table.matrix, columns.width) if table.listed else table.matrix


def _are_indices(table: Table, names: Sequence[str]) -> bool:
    """Tell whether a file without a header lists the numbers of named columns."""
    own = table.names or []
    if not (table.listed and all(map(str.isdecimal, own))) or any(
        map(str.isdecimal, names)
    ):
        return False
    # Without the first label, they might be counted from 1.
    return "0" in own and max(map(int, own)) < len(names)


def _by_position(source: Source, table: Table, columns: Columns) -> sp.csr_array:
    assert table.names is not None
    moves = np.array(
        [min(int(name), columns.width) for name in table.names], dtype=np.intp
    )
    return _moved(source, table, np.where(moves < columns.width, moves, -1), columns)


def _by_name(source: Source, table: Table, columns: Columns) -> Array | sp.csr_array:
    assert table.names is not None
    assert columns.names is not None
    if table.names == columns.names:
        return table.matrix
    position = {name: i for i, name in enumerate(columns.names)}
    names = table.names
    if not position.keys() >= set(names):
        names = respelled(names, columns.names)
        if names != table.names:
            source.note("labels matched regardless of case, or of a common prefix")
    moves = np.array([position.get(name, -1) for name in names], dtype=np.intp)
    unknown = [names[i] for i in np.flatnonzero(moves < 0)]
    may_lack = table.listed or table.unlisted is not None
    if not may_lack and (missing := sorted(position.keys() - set(names))):
        instead = f" It has {name_some(unknown)} instead." if unknown else ""
        problem = f"it lacks the labels {name_some(missing)} of {columns.owner}."
        if not (unknown or source.holds_scores):
            instead = " If nobody judged them, pass --unknown=absent. If they are no "
            instead += "labels, pass --ignore-column for each."
        raise source.error(problem + instead)
    return _moved(source, table, moves, columns)


def _moved(
    source: Source, table: Table, moves: Array, columns: Columns
) -> Array | sp.csr_array:
    """Put each column in its place, and leave out or refuse those that have none."""
    matrix, n_unknown = table.matrix, np.count_nonzero(moves < 0)
    if n_unknown:
        _check_unknown_labels(source, table, moves < 0, columns.owner)
    if isinstance(matrix, np.ndarray):
        return matrix[:, np.argsort(moves)[n_unknown:]]
    kept = keep_entries(matrix, moves[matrix.indices] >= 0)
    return canonical_csr(
        make_csr(kept.data, moves[kept.indices], kept.indptr, columns.width)
    )


def _check_unknown_labels(
    source: Source, table: Table, mask: Array, owner: str
) -> None:
    names = np.array(table.names, dtype=object)[mask]
    rows = table.matrix[:, mask].nonzero()[0]
    is_ignored = source.options.ignore_unknown_labels
    if is_ignored and not (mask.all() and source.is_held):
        source.note(f"left out labels that {owner} lacks")
        return
    # If they are the most, the file is misread, and leaving them out would hide that.
    are_few = not table.listed or 2 * len(rows) < table.matrix.size
    fix = (
        "Correct them, or pass --ignore-unknown-labels." if are_few else "Correct them."
    )
    if table.listed and any(map(str.isdigit, names)):
        fix += " To name indices, pass --label-names."
    if table.listed and not source.holds_scores:
        if (
            len(names) == 1
            and (np.diff(sp.csr_array(table.matrix).indptr)[rows] == 1).all()
        ):
            fix += f" If it means no label, pass --no-label {names[0]!r}."
        if any(not name.isalnum() for name in names):
            fix += " To split tags elsewhere, pass --tag-separator."
        if not are_few:
            fix += " If the tags are in another column, pass --tags-column."
    place = table.places[rows.min()] if table.listed and len(rows) else None
    raise source.error(f"{owner} has no labels {name_some(names)}. {fix}", place)


def shared_columns(first: Source, left: Table, truth: Source, right: Table) -> Columns:
    """Choose the labels: by preference, those of a file with a column for each."""
    widths = left.matrix.shape[1], right.matrix.shape[1]
    if not left.listed:
        names = left.names
        if names is None and not right.listed and widths[0] == widths[1]:
            names = right.names
        return Columns(names, widths[0], first.path)
    if not right.listed:
        return Columns(right.names, widths[1], truth.path)
    if given := first.options.label_names:
        return Columns(given, len(given), "--label-names")
    if left.names is not None and right.names is not None:
        right = right._replace(names=respelled(right.names, left.names))
        assert right.names is not None
        for source, table, other in (first, left, right), (truth, right, left):
            if not source.holds_scores:
                refuse_unsplit(source, table.names or (), other.names or ())
        if left.names and right.names and set(left.names).isdisjoint(right.names):
            raise truth.error(
                f"none of its labels, {name_some(right.names, 3)}, is among those of "
                f"{first.path}, {name_some(left.names, 3)}."
            )
        if unscored := set(right.names).difference(left.names):
            truth.note(f"{name_some(sorted(unscored), 3)} are not in {first.path}")
        names = sorted({*left.names, *right.names})
        if all(map(str.isdecimal, names)):
            names.sort(key=len)
        return Columns(names, len(names), first.path)
    indices = [int(n) + 1 for n in left.names or right.names or () if n.isdecimal()]
    width = max(*indices, *widths)
    if (
        width
        > 10 * (scored := max([widths[0], *(indices if left.names else ())])) + 1000
    ):
        raise truth.error(
            f"the label number {width - 1:,} is far beyond the {scored:,} labels of "
            f"{first.path}, and so past the limit. Correct it, or list all labels with "
            "--label-names."
        )
    check_count(truth.path, width, "labels")
    return Columns(None, width, first.path if left.names is None else truth.path)
