"""Metrics that can only be called, and so are searched on a grid."""

import math
from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from .._core.truth import Labelled
from .._core.typing import MatrixLike
from ._objective import Objective

# A function gets arrays, which any code can read, unless they would be larger.
MAX_DENSE_CELLS = 2**24


class Function(Objective):
    """A user's ``f(y_true, y_pred)``, or what `make_scorer` made of one."""

    _is_opaque = True

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def _check_params(self, n_labels: int) -> None:
        """What the function accepts shows only when it is called."""

    def _score(self, truth: Labelled, y_pred: sp.csr_array) -> float:
        # Few functions take NaN, so an unknown cell reaches them as 0 in both.
        matrices, weight = (truth.y, truth.known_only(y_pred)), truth.weight
        if truth.unknown is not None:
            rows = np.flatnonzero(truth.row_totals)
            matrices = matrices[0][rows], matrices[1][rows]
            weight = None if weight is None else weight[rows]
        if math.prod(y_pred.shape) <= MAX_DENSE_CELLS:
            matrices = matrices[0].toarray(), matrices[1].toarray()
        # Only scikit-learn's scorers can request metadata for `score`.
        if hasattr(self.function, "set_score_request"):
            arguments: tuple = _Predicted(), *matrices[::-1]
        else:
            arguments = matrices
        weighted = {} if weight is None else {"sample_weight": weight}
        try:
            signature(self.function).bind(*arguments, **weighted)
        except TypeError as error:
            raise ValueError(
                f"metric must take (y_true, y_pred), and sample_weight if the rows "
                f"have weights; {self.function!r} does not: {error}."
            ) from error
        value = self.function(*arguments, **weighted)
        if getattr(value, "size", 1) != 1 or value is None or math.isnan(value):
            raise ValueError(
                f"metric must return one number, also where nothing is predicted; "
                f"{self.function!r} returned {value!r}."
            )
        return float(value)


class _Predicted(BaseEstimator):
    """Lets a scorer, which asks a model for predictions, measure given ones."""

    def predict(self, X: MatrixLike) -> MatrixLike:
        return X

    def predict_proba(self, X: MatrixLike) -> MatrixLike:
        raise ValueError(
            "metric must measure label sets, but this scorer reads probabilities, "
            "which no threshold changes. Use response_method='predict'."
        )

    decision_function = predict_proba
