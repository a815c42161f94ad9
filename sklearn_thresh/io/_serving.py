"""A thresholder as a file that any ONNX runtime can serve."""

import json
from typing import Any

from .._description import are_stages, describe
from .._version import __version__
from ..datasets import PathLike
from ._atomic import atomic_write


def export_onnx(model: Any, path: PathLike) -> None:
    """Write a fitted thresholder as an ONNX graph, which needs no Python to run.

    The input "scores" is a dense float32 matrix, with the columns that `fit` saw. The
    first output, "labels", is the indicator matrix. A triage adds "review", and a model
    that makes probabilities adds "probabilities". The metadata hold the labels' names
    as a JSON list, under "labels". A `SegmentThresholder` has a second input,
    "segments", with each row's place in the metadata's list of that name; under
    ``handle_unknown="pooled"``, the list's length stands for any other. See
    :ref:`onnx`.

    It needs the package `onnx`, which the extra of that name installs.

    Parameters
    ----------
    model : thresholder or pipeline
        A fitted one, alone or after a calibrator.
    path : str or path-like
        Where to write. If exporting fails, a file that is there stays whole.

    Raises
    ------
    ValueError
        For a model that decides for a whole batch, has a neighbour index, or has rules
        that need a solver. The message names the cause and the way out.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from onnxruntime import InferenceSession
    >>> from sklearn_thresh import SCut, export_onnx
    >>> with TemporaryDirectory() as folder:
    ...     export_onnx(SCut(0.5).fit([[0.9, 0.1]]), f"{folder}/cut.onnx")
    ...     session = InferenceSession(f"{folder}/cut.onnx")
    >>> session.run(None, {"scores": [[0.2, 0.7]]})[0].tolist()
    [[0, 1]]
    """
    if not are_stages(model):
        raise ValueError(
            f"model must be a thresholder, alone or after a calibrator; got a "
            f"{type(model).__name__}. Pass the last steps of a pipeline, or a "
            "classifier's thresholder_, and export the rest with its own tools."
        )
    found = describe(model)
    try:
        from ._onnx import to_onnx
    except ModuleNotFoundError as error:
        message = "export_onnx needs onnx: install it, or this package's 'onnx' extra."
        raise ModuleNotFoundError(message, name=error.name) from error
    graph = to_onnx(found)
    graph.producer_name, graph.producer_version = "sklearn-thresh", __version__
    names = {
        "labels": found.labels.tolist(),
        "scorers": found.input.scorer_names,
        "segments": found.segments and found.segments[0].tolist(),
    }
    for key, listed in names.items():
        if listed:
            graph.metadata_props.add(key=key, value=json.dumps(listed, default=str))
    with atomic_write(path) as file:
        file.write(graph.SerializeToString())
