"""The form that ``predict --like`` copies from a file."""

import re
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from .._core.names import name_some, respelled
from .._core.typing import Array
from ..datasets import Form, split_key
from ..datasets._tables import Source, Table, read_whole

_NO_LABEL = re.compile(r"no[ _-]?(call|label|tag|finding|class)?s?|nothing|none|empty")


def copy_form(
    source: Source, labels: Array, key: list[str], *, is_named: bool
) -> tuple[Form, Array]:
    """Return a template's form, and the labels as it spells them.

    `key` has the scores' id columns, and `is_named` tells whether the model knows its
    labels by name, and so not by number.
    """
    numbering = source.options.label_names
    source.options = replace(source.options, label_names=None)
    source.is_template = True
    table, form = read_whole(source), source.form
    names, found = list(map(str, labels)), list(form.labels)
    are_numbers = table.numbered or (bool(found) and all(map(str.isdecimal, found)))
    if are_numbers and not all(map(str.isdecimal, names)):
        if is_named and not set(names) <= set(numbering or ()):
            raise source.error(
                "its labels are numbers, but the model's have names. Give them in the "
                "order of their numbers with --label-names."
            )
        source.used.add("label_names")
        position = {name: i for i, name in enumerate(numbering or names)}
        labels = np.array([position[name] for name in names])
    elif labels.dtype == object:
        labels = np.array(respelled(names, found), dtype=object)
    names = list(map(str, labels))
    _check_columns(source, names, key)
    if form.layout != "wide":
        _settle_words(source, table, names, are_numbers)
    return form, labels


def _check_columns(source: Source, names: list[str], key: list[str]) -> None:
    form = source.form
    theirs = split_key(form.ids)
    if theirs and len(theirs) != len(key):
        raise source.error(
            f"its rows are named by {theirs}, but those of the scores by "
            f"{key or 'position'}. Give both the same key."
        )
    written = {*theirs, *(names if form.layout == "wide" else [form.tags])}
    columns = [name for name in form.columns if name or name in theirs]
    if form.layout == "wide" and columns and (lacking := written - set(columns)):
        raise source.error(
            f"it has no columns for the labels {name_some(sorted(map(str, lacking)))}. "
            "If its tags are in one column, pass --tags-column."
        )
    if unfilled := [name for name in columns if name not in written]:
        raise source.error(
            f"predict cannot fill its columns {name_some(unfilled)}. To write the "
            "others, pass --ignore-column for each."
        )
    form.columns = columns


def _settle_words(
    source: Source, table: Table, names: list[str], are_numbers: bool
) -> None:
    """Find the word for a row without labels, and what parts the tags."""
    form, word = source.form, source.options.no_label
    others = sorted(set(form.labels) - set(names))
    if word is None and len(others) == 1:
        rows = table.matrix[:, [list(form.labels).index(others[0])]].nonzero()[0]
        if (np.diff(sp.csr_array(table.matrix).indptr)[rows] == 1).all():
            if not _NO_LABEL.fullmatch((word := others[0]).lower()) and len(rows) > 1:
                raise source.error(
                    f"{word!r} is no label of the model. If it stands for a row "
                    f"without labels, pass --no-label {word!r}; if not, --no-label ''."
                )
            word = word if _NO_LABEL.fullmatch(word.lower()) else None
    form.no_label = word or ""
    if form.no_label:
        source.note(f"a row without labels is {word!r}")
    if form.layout == "tags" and form.tag_separator is None:
        # Competitions fill their sample with one tag, and part tags by spaces.
        is_sample = len(form.labels) <= 1 or are_numbers or bool(form.no_label)
        is_spaced = is_sample and not any(" " in name for name in names)
        form.tag_separator = " " if is_spaced else None
        separator = form.tag_separator or ";"
        source.note(f"tags are parted by {separator!r} (see --tag-separator)")
