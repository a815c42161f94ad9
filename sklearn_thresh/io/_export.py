"""Plain cuts as a table that any language can apply."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .._core.typing import Array
from .._description import find_description
from ..datasets import PathLike, csv_bytes
from ._atomic import atomic_write

TABLE_SUFFIXES = (".csv", ".tsv", ".json")


def export_thresholds(model: Any, path: PathLike | None = None) -> dict[Any, float]:
    """Give each label's threshold, so that ``score >= threshold`` is the whole model.

    Parameters
    ----------
    model : SCut, CSCut or OnlineCut
        A fitted cut without scaling or row limits, or an `AutoThresholder` that chose
        one.
    path : str or path-like, default=None
        Also write the table here: as a .json object, or as a .csv or .tsv file with the
        columns "label" and "threshold". In the last two, a name that a spreadsheet
        would run as a formula gets an apostrophe before it.

    Returns
    -------
    dict
        The threshold of each label, in the order of `classes_`. All are finite. Where a
        score of 0 means "not scored", all are positive.

    Examples
    --------
    >>> from sklearn_thresh import CSCut, export_thresholds
    >>> scores, y = [[9, 1], [7, 3], [5, 1]], [[1, 0], [0, 1], [0, 0]]
    >>> export_thresholds(CSCut(shrinkage=0).fit(scores, y))
    {0: 8.0, 1: 2.0}
    """
    found = find_description(model)[0]
    table = dict(
        zip(found.labels.tolist(), _serving_thresholds(found).tolist(), strict=True)
    )
    if path is not None:
        content = _format(table, Path(path).suffix.lower())
        with atomic_write(path) as file:
            file.write(content)
    return table


def _serving_thresholds(cut: Any) -> Array:
    thresholds, is_limited = (
        cut.thresholds,
        any(each != (0, None) for each in cut.limits),
    )
    if (
        thresholds is None
        or cut.reader.scaling
        or is_limited
        or cut.rules
        or cut.review
    ):
        raise ValueError(
            f"A table of thresholds would not predict as this {cut.input.owner} does. "
            "Fit an SCut or a CSCut without scaling or row limits, or use "
            "save_thresholder."
        )
    if cut.rule.caps:
        raise ValueError(
            "The certified precision holds only if a row gets at most its "
            f"{cut.rule.caps[0][1]} best labels, which a table of thresholds cannot "
            "say. Use save_thresholder or export_onnx, or certify each label with "
            "average='macro'."
        )
    # The bounds are those of single precision, in which a server may well compare.
    single = np.finfo(np.float32)
    lowest = float(single.min if cut.input.signed else single.tiny)
    if not cut.input.signed:
        thresholds = np.where(thresholds > 0, thresholds, lowest)
    return np.nan_to_num(thresholds, posinf=float(single.max), neginf=lowest)


def _format(table: dict[Any, float], suffix: str) -> bytes:
    if suffix not in TABLE_SUFFIXES:
        raise ValueError(f"path must end in one of {TABLE_SUFFIXES}; got {suffix!r}.")
    if suffix == ".json":
        named = {str(label): threshold for label, threshold in table.items()}
        return json.dumps(named, indent=1).encode() + b"\n"
    rows = [("label", "threshold"), *table.items()]
    return csv_bytes(rows, "\t" if suffix == ".tsv" else ",")
