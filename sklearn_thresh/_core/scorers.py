"""The scores of several scorers, side by side in one matrix."""

import numpy as np
import scipy.sparse as sp

from .containers import are_complementary, is_mapping
from .names import NamedMatrix, column_names, column_order
from .scores import Scores, check_scores
from .sparse import dense_entries, keep_entries, with_data
from .typing import Array, MatrixLike


def is_scorer_list(X: MatrixLike) -> bool:
    """Tell a list or dict of matrices from a list of rows."""
    if not (type(X) in (list, tuple) or is_mapping(X)) or len(X) == 0:
        return False
    first = next(iter(X.values() if isinstance(X, dict) else X))
    return isinstance(first, NamedMatrix) or np.ndim(first) == 2


def named_scorers(X: MatrixLike) -> dict[str, MatrixLike]:
    """Return each scorer's matrix, under the words by which a message names it."""
    if not is_scorer_list(X):
        return {"X": X}
    items = X.items() if isinstance(X, dict) else enumerate(X)
    return {f"X[{key!r}]": matrix for key, matrix in items}


def join_scorer_list(
    X: MatrixLike,
    labels: Array | None,
    n_labels: int,
    is_single: bool = False,
) -> tuple[MatrixLike, Array | None]:
    """Put matrices side by side, and return them with the labels' names, if any.

    Frames are aligned by name with `labels`, or else with the first of them. With
    `is_single`, the list is known to come from one scorer.
    """
    named = named_scorers(X)
    matrices, is_list = list(named.values()), not isinstance(X, dict)
    if (
        is_list
        and len(matrices) == n_labels
        and (n_labels != 2 or is_single)
        and all(np.shape(m)[1:] == (2,) for m in matrices)
    ):
        # As `MultiOutputClassifier` gives them: each label's probabilities of 0 and 1.
        blocks = [check_scores(matrix).matrix for matrix in matrices]
        if all(map(are_complementary, blocks)):
            return np.column_stack([block[:, 1] for block in blocks]), labels
    parts = []
    for name, matrix in named.items():
        names = column_names(matrix)
        labels = names if labels is None else labels
        order = column_order(names, labels, input_name=name)
        parts.append(check_scores(matrix, signed=True, columns=order, input_name=name))
        if parts[-1].shape != (parts[0].shape[0], n_labels):
            raise ValueError(
                f"{name} has shape {parts[-1].shape}; expected "
                f"{parts[0].shape[0], n_labels}. A list must hold one matrix for each "
                "scorer, with the same rows and a column for each label. A list may "
                "also hold each label's probabilities of 0 and 1, in two columns."
            )
    blocks = [part.matrix for part in parts]
    is_pair = is_list and len(blocks) == n_labels == 2
    if is_pair and all(np.allclose(block.sum(axis=1), 1) for block in blocks):
        raise ValueError(
            "X could hold two scorers, or the class probabilities of two labels. Pass "
            "np.hstack(X) for the first, and np.column_stack([p[:, 1] for p in X]) for "
            "the second."
        )
    return side_by_side(blocks), labels


def side_by_side(blocks: list[MatrixLike]) -> MatrixLike:
    """Join arrays and CSR arrays of the same rows; the result is sparse if any is."""
    if len(blocks) == 1:
        return blocks[0]
    if not any(map(sp.issparse, blocks)):
        return np.hstack(blocks)
    # A dense matrix keeps its zeros, which are values if it is signed.
    entries = [m if sp.issparse(m) else dense_entries(m) for m in blocks]
    return sp.hstack(entries, format="csr")


def find_signed(scores: Scores, n_labels: int) -> tuple[bool, ...]:
    """Tell for each scorer whether it gave a negative score."""
    n_scorers = scores.shape[1] // n_labels
    if n_scorers == 1 or not scores.signed:
        return (scores.signed,) * n_scorers
    if isinstance(scores.matrix, np.ndarray):
        negative = np.flatnonzero(scores.matrix.min(axis=0) < 0)
    else:
        negative = scores.matrix.indices[scores.matrix.data < 0]
    return tuple((np.bincount(negative // n_labels, None, n_scorers) > 0).tolist())


def split_scorers(scores: Scores, signed: tuple[bool, ...]) -> list[Scores]:
    """Return each scorer's own scores, from matrices that stand side by side."""
    if len(signed) == 1:
        return [scores]
    n_labels = scores.shape[1] // len(signed)
    parts = []
    for index, is_signed in enumerate(signed):
        part = scores.matrix[:, index * n_labels : (index + 1) * n_labels]
        if not (is_signed or isinstance(part, np.ndarray)):
            part = keep_entries(part, part.data > 0)
        parts.append(Scores(part, is_signed, scores.precision))
    return parts


def union(matrices: list[sp.csr_array]) -> sp.csr_array:
    """Return True wherever one of some canonical matrices stores a value."""
    first, *rest = (with_data(m, np.ones(m.nnz, dtype=bool)) for m in matrices)
    return sum(rest, first)
