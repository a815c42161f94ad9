"""A thresholder as a file that any ONNX runtime can serve."""

import json

from sklearn.utils.validation import check_is_fitted

from .._version import __version__
from ..base import BaseThresholder
from ..datasets import PathLike
from ._atomic import atomic_write


def export_onnx(model: BaseThresholder, path: PathLike) -> None:
    """Write a fitted thresholder as an ONNX graph, which needs no Python to run.

    The input "scores" is a dense float32 matrix, with the columns that `fit` saw. The
    first output, "labels", is the indicator matrix. A `TriageThresholder` adds
    "review", and a network or a context model adds "probabilities". The metadata hold
    the labels' names as a JSON list, under "labels". See :ref:`onnx`.

    It needs the package `onnx`, which the extra of that name installs.

    Parameters
    ----------
    model : thresholder
        A threshold or rank cut, a `BayesCut`, a network, or a `ContextCut` with
        ``n_neighbors=0``. It may be inside an `AutoThresholder`, a `TriageThresholder`,
        or a `RuleThresholder` without a hierarchy or overlapping groups.
    path : str or path-like
        Where to write. If exporting fails, a file that is there stays whole.

    Raises
    ------
    ValueError
        For any other model, with the way out.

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
    if not isinstance(model, BaseThresholder):
        raise ValueError(
            f"model must be a thresholder; got a {type(model).__name__}. Pass a "
            "pipeline's last step or a classifier's thresholder_, and export the model "
            "before it with its own tools. ContextCut is a calibrator and a BayesCut."
        )
    check_is_fitted(model)
    try:
        from ._onnx import to_onnx
    except ModuleNotFoundError as error:
        message = "export_onnx needs onnx: install it, or this package's 'onnx' extra."
        raise ModuleNotFoundError(message, name=error.name) from error
    graph = to_onnx(model)
    graph.producer_name, graph.producer_version = "sklearn-thresh", __version__
    labels = json.dumps(model.classes_.tolist(), default=str)
    graph.metadata_props.add(key="labels", value=labels)
    with atomic_write(path) as file:
        file.write(graph.SerializeToString())
