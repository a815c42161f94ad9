"""Scores and their true labels, from users' files or objects."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import Bunch

from .._core.output import format_output
from ._files import FileError, PathLike
from ._form import split_key


def load_score_files(
    scores: PathLike | Sequence[PathLike],
    labels: PathLike | None = None,
    *,
    score_options: Mapping[str, Any] | None = None,
    label_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Bunch:
    """Read scores and true labels from files, joining rows by id and labels by name.

    It reads what the command line reads: wide and long tables, JSON, Parquet, NumPy's
    files, and the text of fastText and of Extreme Classification. :ref:`score_files`
    gives the formats, the rules and the options. It needs pandas, and for Parquet
    pyarrow.

    Parameters
    ----------
    scores : path-like or list of path-like
        The scores, with a file for each model.
    labels : path-like, default=None
        The true labels. They may be for only some of the scored rows.
    score_options, label_options : dict, default=None
        Options for the files of scores alone, and for that of labels alone.
    **options : dict
        Options for all files. They are named as on the command line, with underscores:
        ``id_column="filename"`` for ``--id-column filename``.

    Returns
    -------
    Bunch
        data : {ndarray, sparse matrix} of shape (n_samples, n_labels)
            The scores, sparse if the file lists only some. For a list of files, a list.
        target : {ndarray, sparse matrix} of shape (n_samples, n_labels) or None
            0, 1 and NaN for unknown, sparse if the scores are.
        target_names : ndarray of shape (n_labels,)
            The labels' names, or else their indices.
        ids : ndarray of shape (n_samples,) or None
            The rows' ids, if the files have them. A key of several columns is a tuple.
        groups, sample_weight, segments, texts : ndarray of shape (n_samples,) or None
            The columns that the options name.
        n_left_out : int
            The number of scored rows that have no truth.
        notes : list of str
            For each file, its rows' key, its labels, its values and what was left out.

    Raises
    ------
    ValueError
        With the file and the place, for a fault or for a file that has two readings.

    See Also
    --------
    align_scores : The same for objects in memory.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_thresh.datasets import load_score_files
    >>> with TemporaryDirectory() as folder:
    ...     scores, labels = Path(folder, "scores.csv"), Path(folder, "labels.csv")
    ...     _ = scores.write_text("id,oak,elm\\n007,0.9,0.2\\n008,0.1,0.7\\n")
    ...     _ = labels.write_text("id,tags\\n008,elm\\n007,oak;elm\\n")
    ...     found = load_score_files(scores, labels)
    >>> found.ids.tolist(), found.target.tolist()
    (['007', '008'], [[1, 1], [0, 1]])
    """
    is_list = not isinstance(scores, str | os.PathLike)
    paths: Any = scores if is_list else [scores]
    if (
        not isinstance(paths, list | tuple)
        or not paths
        or not all(
            isinstance(path, str | os.PathLike)
            for path in [*paths, "" if labels is None else labels]
        )
    ):
        raise ValueError(
            "scores and labels must be paths. For objects, use align_scores."
        )
    given = [(os.fspath(path), None) for path in paths]
    truth = None if labels is None else (os.fspath(labels), None)
    found = _read(given, truth, score_options, label_options, options)
    found.data = found.data if is_list else found.data[0]
    return found


def align_scores(
    scores: Any,
    labels: Any = None,
    *,
    score_options: Mapping[str, Any] | None = None,
    label_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Bunch:
    """Turn scores and true labels into matrices, by id and by name.

    Estimators match rows by position, as all of scikit-learn does. Call this first if
    the rows may stand in different orders, or are not matrices. It needs pandas.

    Parameters
    ----------
    scores : dataframe, array-like, list or dict
        A wide or a long frame, whose ids are its index or a column; a matrix; a list of
        rows; or a dict from ids to rows. A row is a dict from labels to scores, or a
        list of ``{"label": ..., "score": ...}``.
    labels : dataframe, Series, array-like, list or dict, default=None
        The same, where a row may be a list of tags.
    score_options, label_options, **options
        As in :func:`load_score_files`.

    Returns
    -------
    Bunch
        As :func:`load_score_files` gives it. Ids and names come as text.

    Examples
    --------
    A Hugging Face pipeline lists each row's labels from the likeliest down:

    >>> from sklearn_thresh.datasets import align_scores
    >>> output = [
    ...     [{"label": "joy", "score": 0.9}, {"label": "anger", "score": 0.1}],
    ...     [{"label": "anger", "score": 0.7}, {"label": "joy", "score": 0.2}],
    ... ]
    >>> found = align_scores(output, [["joy"], []])
    >>> found.target_names.tolist(), found.data.toarray().tolist()
    (['anger', 'joy'], [[0.1, 0.9], [0.7, 0.2]])
    """
    if scores is None or any(
        isinstance(each, str | os.PathLike) for each in (scores, labels)
    ):
        raise ValueError(
            "scores and labels must be objects. For files, use load_score_files."
        )
    truth = None if labels is None else ("labels", labels)
    found = _read([("scores", scores)], truth, score_options, label_options, options)
    found.data = found.data[0]
    return found


def _read(
    scores: list[tuple[str, Any]],
    truth: tuple[str, Any] | None,
    score_options: Mapping[str, Any] | None,
    label_options: Mapping[str, Any] | None,
    options: dict[str, Any],
) -> Bunch:
    from ._tables import make_source, read_dataset

    first, *others = sources = [
        make_source(*each, options, score_options, holds_scores=True) for each in scores
    ]
    if truth is not None:
        sources.append(make_source(*truth, options, label_options, is_truth=True))
    try:
        found = read_dataset(first, sources[-1] if truth else None, None, others)
    except FileError as error:
        raise FileError(_as_keywords(str(error), truth and truth[0])) from None
    is_sparse, width = any(map(sp.issparse, found.parts)), found.X.shape[1]
    names, ids, groups, segments, texts = (
        None if each is None else np.array(each, dtype=object)
        for each in (found.names, found.ids, found.groups, found.segments, found.texts)
    )
    if ids is not None and len(split_key(first.form.ids or sources[-1].form.ids)) > 1:
        ids = np.fromiter((tuple(split_key(each)) for each in ids), dtype=object)
    return Bunch(
        data=[
            format_output(p, sparse=True) if sp.issparse(p) else p for p in found.parts
        ],
        target=None if found.y is None else format_output(found.y, sparse=is_sparse),
        target_names=np.arange(width) if names is None else names,
        ids=ids,
        groups=groups,
        sample_weight=found.weights,
        segments=segments,
        texts=texts,
        n_left_out=first.n_left_out,
        notes=[line for each in sources for line in each.account()],
    )


def _as_keywords(message: str, truth: str | None) -> str:
    """Spell the command line's options as Python's."""

    def for_one(found: re.Match[str]) -> str:
        which = "label" if found[1] == truth else "score"
        value = found[3] if found[3].isdecimal() else repr(found[3])
        return f"{which}_options={{{found[2]!r}: {value}}}"

    message = re.sub(r"--for (.+?) --(header|keys) (\w+)", for_one, message)
    message = message.replace("repeat --id-column", "give a list as --id-column")
    words = r"(?<=--header) (none)|(?:(?<=--missing-rows)|(?<=--layout)) (\w+)"
    message = re.sub(words, lambda m: f"={m[1] or m[2]!r}", message)
    message = re.sub(r"(--[a-z-]+) (?=['\"\d])", r"\1=", message)
    return re.sub(r"(?<= )--([a-z][a-z-]+)", lambda m: m[1].replace("-", "_"), message)
