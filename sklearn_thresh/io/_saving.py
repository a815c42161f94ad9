"""Fitted thresholders in files that run no code."""

import json
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._core.estimator import ScoreEstimator
from .._core.responses import steps_of
from .._core.sparse import make_csr
from .._core.stored import FORMAT_VERSION
from .._core.typing import Array
from .._description import are_stages, describe
from .._version import __version__
from ..datasets import PathLike, check_count, file_error, read_npz, reporting_damage
from ._atomic import atomic_write
from ._codec import Decoder, Encoder, UnknownName, is_savable, json_array
from ._export import TABLE_SUFFIXES
from ._table import load_table

FORMAT = "sklearn-thresh"


def save_thresholder(model: Any, path: PathLike) -> None:
    """Save a fitted thresholder, and any nested in it, as one .npz file without pickle.

    Later releases open the file. If saving fails, a file already at `path` stays whole.

    Parameters
    ----------
    model : thresholder or calibrator
        A fitted one of this package, or a pipeline of a calibrator and a thresholder.
        For any other pipeline, a classifier or your own subclass, use joblib or skops.
    path : str or path-like
        Where to write. No suffix is added.

    Warns
    -----
    UserWarning
        If a parameter is code and not data, such as an optimizer's class, a callback or
        a search. The loaded model predicts alike, and shows ``<not saved: ...>`` for
        that parameter, which must be set again before another `fit`.

    See Also
    --------
    load_thresholder : Reads the file.
    export_thresholds : A plain table, for use outside Python.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from sklearn_thresh import SCut, load_thresholder, save_thresholder
    >>> cut = SCut().fit([[0.75, 0.25]], [[1, 0]])
    >>> with TemporaryDirectory() as folder:
    ...     save_thresholder(cut, f"{folder}/cut.npz")
    ...     load_thresholder(f"{folder}/cut.npz").threshold_
    0.5
    """
    steps = [step for _, step in steps_of(model, thaw=True)]
    if not (_is_model(model) and all(map(is_savable, [model, *steps]))):
        raise ValueError(
            f"model must be one of this package's thresholders; got a "
            f"{type(model).__name__}. Save it with joblib or skops, or pass only the "
            "thresholder in it: a pipeline's last step, or a classifier's thresholder_."
        )
    for step in steps:
        check_is_fitted(step)
    encoder = Encoder()
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": encoder.encode(model, type(model).__name__),
    }
    if encoder.left_out:
        _check_left_out(header["model"], encoder)
    arrays: dict[str, Any] = {"header": json_array(header), **encoder.arrays}
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def load_thresholder(path: PathLike) -> Any:
    """Load a thresholder that :func:`save_thresholder` wrote.

    Nothing is unpickled, torch is not imported, and the file can name only this
    package's thresholders and objectives, and plain splitters.

    Parameters
    ----------
    path : str or path-like
        The file. A .csv, .tsv or .json table of :func:`export_thresholds`, which you
        may have edited, gives a `CSCut` with those thresholds.

    Returns
    -------
    thresholder or calibrator
        Fitted, and with the predictions of the one that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, is past a limit on size, or needs a newer release.
    """
    # A model may have been saved under any name.
    if Path(path).suffix.lower() in TABLE_SUFFIXES and not zipfile.is_zipfile(path):
        return load_table(path)
    with reporting_damage(path, "a saved thresholder"):
        arrays = read_npz(path)
        header = _read_header(path, arrays)
        try:
            model = Decoder(arrays, header["version"]).decode(header["model"])
        except UnknownName as error:
            raise _too_new(path, header, str(error)) from None
        if not _is_model(model):
            raise ValueError(f"it holds a {type(model).__name__}")
        check_count(path, steps_of(model)[0][1].n_features_in_, "labels")
        _try_predicting(model)
    return model


def _read_header(path: PathLike, arrays: dict[str, Array]) -> dict[str, Any]:
    header = json.loads(arrays["header"].item())
    if header["format"] != FORMAT or header["version"] < 1:
        raise ValueError("its header is of another format")
    if header["version"] > FORMAT_VERSION:
        raise _too_new(path, header, f"format version {header['version']}")
    return header


def _too_new(path: PathLike, header: dict[str, Any], what: str) -> ValueError:
    return file_error(
        path,
        f"it uses {what}, which sklearn_thresh {__version__} does not know. If it "
        f"comes from a newer release (it says {header.get('written_by')!r}), upgrade.",
    )


def _is_model(model: Any) -> bool:
    return isinstance(model, ScoreEstimator) or are_stages(model)


def _try_predicting(model: Any) -> None:
    """Fail now, and not in service, if the fitted state is not whole."""
    found = describe(model) if are_stages(model) else None
    known = found.input if found else model._input
    width = known.n_features
    row = known.align(
        make_csr(np.ones(1), np.array([width - 1]), np.array([0, 1]), width)
    )
    row = replace(row, segments=np.zeros(1, dtype=np.intp))
    answer = found.select(row) if found else model._probabilities(row)
    if answer.shape != (1, len(known.labels)):
        raise ValueError("its predictions do not match its labels")


def _check_left_out(encoded: Any, encoder: Encoder) -> None:
    listed = ", ".join(f"{place} ({what})" for place, what in encoder.left_out.items())
    try:
        _try_predicting(Decoder(encoder.arrays, FORMAT_VERSION).decode(encoded))
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"The model cannot predict without {listed}, which cannot be saved without "
            "pickle. Save it with joblib or skops."
        ) from error
    warnings.warn(
        f"Not saved, as they are not data: {listed}. The loaded model predicts alike, "
        "but needs them set again before another fit.",
        stacklevel=3,
    )
