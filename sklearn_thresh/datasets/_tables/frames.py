"""From the rows of a table to scores or labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from ..._core.containers import are_complementary
from ..._core.names import name_some
from .._form import KEY_JOINT, split_key
from .cells import CellReader
from .columns import as_numbers, as_text, is_blank
from .ids import find_span
from .lines import read_lines_of, read_vectors
from .nesting import Block, unnest
from .roles import find_roles
from .source import EXTRAS, Roles, Source, Table, clean_name
from .tags import with_joined_tags
from .verdicts import read_verdicts
from .words import under

_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_0__")
_SUMMARIES = ("total", "totals", "grand total", "sum", "average", "mean")
_OF_CLASS = re.compile(r"\(?['\"]?(.+?)['\"]?(?:, |[_.])'?(0|1|False|True)'?\)?")


def read_frames(source: Source, blocks: Iterable[pd.DataFrame]) -> Iterator[Table]:
    """Interpret blocks of rows, whose index holds their places in the file."""
    reader = CellReader(source)
    tidy = (with_joined_tags(source, _tidy_columns(source, block)) for block in blocks)
    frames = islice(tidy, 1 if source.is_glance else None)
    roles: Roles | None = None
    unused: list[str] = []
    wanted: list[str] | None = None
    for i, frame in enumerate(frames):
        source.form.columns = source.form.columns or frame.columns.tolist()
        frame = frame.drop(columns=unused, errors="ignore") if unused else frame
        block = unnest(source, frame, wanted)
        roles = roles or find_roles(source, _without_extras(source, block))
        wanted = _nested_in_use(frame, block, roles)
        gone = frame.columns.difference(block.frame.columns)
        unused += [n for n in gone if under(block.lists, n) and not under(wanted, n)]
        if roles.is_long or (roles.labels is not None and not source.holds_scores):
            # A row's lines may lie anywhere, and any cell may show how tags are parted.
            whole = _joined(source, chain([frame], frames), unused)
            if len(whole) > len(frame):
                block = unnest(source, whole, wanted)
                roles = find_roles(source, _without_extras(source, block))
        rest, frame = _without_extras(source, block), block.frame
        if roles.labels is not None:
            table, first_lines = read_lines_of(reader, roles, rest)
            frame = frame.iloc[first_lines]
        elif roles.values is not None:
            table = read_vectors(reader, roles, rest)
        else:
            table = _read_wide(reader, roles, rest.frame)
        table = _with_ids(source, table, roles, frame)
        if table.ids and table.ids[-1].lower().rstrip(":") in _SUMMARIES:
            _refuse_summary(source, table, is_whole=i == 0)
        yield table
        if table.matrix.size == 0:
            # Empty lists do not show what their items are like.
            roles, wanted, unused = None, None, []


def _nested_in_use(frame: pd.DataFrame, block: Block, roles: Roles) -> list[str]:
    """Return what later blocks must flatten. Lists such as embeddings need not be."""
    names = [name for name in (roles.labels, roles.values) if name is not None]
    names += block.frame.columns.difference(frame.columns).tolist()
    if roles.labels in block.lists:
        names += block.beside(roles.labels)
    return names + [n for n, each in block.lists.items() if each.cells.index.is_unique]


def _tidy_columns(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns that are ignored or empty, and call an unnamed index ""."""
    names = [clean_name(name) for name in frame.columns]
    kept: list[int] = []
    for i, name in enumerate(names):
        if _UNNAMED.fullmatch(name):
            filled = frame.index[~frame.iloc[:, i].map(is_blank).to_numpy(dtype=bool)]
            if len(filled) == 0:
                continue
            is_index = not name and all(names[k] in ("", *source.index) for k in kept)
            if kept and is_index:
                names[kept[0]], names[i] = "level_0", f"level_{len(kept)}"
                source.index = [names[k] for k in (*kept, i)]
            elif kept and not name:
                problem = f"column {i + 1} has a value, but no name in the header."
                raise source.error(problem, filled[0])
            elif kept and not names[kept[-1]]:
                continue  # The row numbers of a frame that was saved twice.
            else:
                names[i] = ""
        if name in source.options.ignore_column:
            source.meet([name])
        else:
            kept.append(i)
    names = [names[i] for i in kept]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise source.error(f"the columns {name_some(repeated)} occur more than once.")
    if not names:
        raise source.error("there are no columns to read.")
    source.meet(names)
    frame = frame if len(kept) == frame.shape[1] else frame.iloc[:, kept]
    return frame.set_axis(names, axis="columns")


def _extras(source: Source, frame: pd.DataFrame) -> dict[str, str]:
    names = {option: getattr(source.options, option) for option in EXTRAS}
    return {option: name for option, name in names.items() if name in frame}


def _without_extras(source: Source, block: Block) -> Block:
    """Set aside the groups, weights and texts, unless they are part of the key."""
    frame, extras = block.frame, _extras(source, block.frame)
    source.used.update(extras)
    source.meet(extras.values(), used=True)
    key = [n for each in source.options.id_column for n in (each, *each.split(","))]
    key += [*source.index, *source.known.key]
    if extras.get("group_column") in frame and find_span(source, frame):
        key += frame.columns[:1].tolist()  # The file of a clip is its usual group.
    dropped = [name for name in extras.values() if name not in key]
    return block._replace(frame=frame.drop(columns=dropped)) if dropped else block


def _joined(
    source: Source, frames: Iterable[pd.DataFrame], unused: list[str]
) -> pd.DataFrame:
    held, n_lines, source.is_held = [], 0, True
    for frame in frames:
        held.append(frame.drop(columns=unused, errors="ignore") if unused else frame)
        # A cell of text takes about as much memory as ten scores.
        source.check_memory(10 * (n_lines := n_lines + len(frame)))
    whole = pd.concat(held)
    held.clear()
    for name in whole if len(whole) > 10_000 else ():
        # Ids and labels repeat, and are compared many times.
        if pd.api.types.is_string_dtype(whole[name]):
            whole[name] = pd.Categorical.from_codes(*pd.factorize(whole[name]))
    return whole


def _read_wide(reader: CellReader, roles: Roles, frame: pd.DataFrame) -> Table:
    """Read a table with a column for each label."""
    source = reader.source
    source.reading = f"a column of {'scores' if source.holds_scores else '0 and 1'}"
    source.reading += " for each label"
    unread = ["", *roles.key, *roles.skipped]
    columns = frame.drop(columns=unread, errors="ignore")
    source.meet(names := columns.columns.tolist(), used=True)
    if source.is_template:
        return Table(np.zeros(columns.shape), frame.index.to_numpy(), names)
    if not source.holds_scores:
        others = {name: frame[name] for name in roles.skipped if name in frame}
        verdicts = read_verdicts(reader, others, are_pairs=False)
        if verdicts is not None and (verdicts != 1).any():
            values = np.full(columns.shape, np.nan)
            values[verdicts == 1] = reader.read_frame(columns[verdicts == 1])
            return Table(values, frame.index.to_numpy(), names)
    elif positive := _positive_class(columns):
        source.note("of each label's two columns, that of class 1")
        columns, names = columns[list(positive.values())], list(positive)
    parents = {name.rpartition(".")[0] for name in names}
    if len(parents) == 1 and (parent := parents.pop()) in source.form.columns:
        names = [name.removeprefix(f"{parent}.") if parent else name for name in names]
    return Table(reader.read_frame(columns), frame.index.to_numpy(), names)


def _positive_class(columns: pd.DataFrame) -> dict[str, str]:
    """Return each label's second column, if all have the probabilities of 0 and 1."""
    sides: tuple[dict[str, str], ...] = {}, {}
    for name in columns:
        if (parts := _OF_CLASS.fullmatch(name)) is None:
            return {}
        sides[parts[2] in ("1", "True")][parts[1]] = name
    # LABEL_0 and LABEL_1 are two labels.
    is_lone = len(sides[1]) == 1 and not columns.columns[0].startswith("(")
    if sides[0].keys() != sides[1].keys() or is_lone:
        return {}
    pairs = [as_numbers(columns[[side[n] for n in sides[1]]]) for side in sides]
    return sides[1] if are_complementary(np.stack(pairs, axis=-1)) else {}


def _with_ids(source: Source, table: Table, roles: Roles, frame: pd.DataFrame) -> Table:
    keys = {}
    for i, name in enumerate(roles.ids):
        parts = split_key(name)
        if missing := [part for part in parts if part not in frame]:
            if i == 0:
                raise source.error("no value.", frame.index[0], missing[0])
            continue
        columns = [as_text(frame[part], as_written=len(parts) > 1) for part in parts]
        if i == 0 and "" in columns[0]:
            place = frame.index[columns[0].index("")]
            raise source.error("the row has no id.", place, parts[0] or None)
        keys[name] = list(map(KEY_JOINT.join, zip(*columns, strict=True)))
    source.form.ids = next(iter(keys), None)
    extras = {k: as_text(frame[name]) for k, name in _extras(source, frame).items()}
    return table._replace(ids=next(iter(keys.values()), None), keys=keys, extras=extras)


def _refuse_summary(source: Source, table: Table, *, is_whole: bool) -> None:
    """Refuse a spreadsheet's last row of totals, but not a row that is so named."""
    if table.listed or len(table.matrix) < 3:
        return
    last, sums = table.matrix[-1], np.nansum(table.matrix[:-1], axis=0)
    means = sums / (len(table.matrix) - 1)
    if not is_whole or any(np.allclose(last, v, 0.01, 0.005) for v in (sums, means)):
        problem = "this row sums up the others. Delete it, or give it another id."
        raise source.error(problem, table.places[-1])
