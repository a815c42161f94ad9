"""Why a row got its labels."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit
from sklearn.utils import Bunch

from .._core.names import label_finder, printable
from .._core.output import stack_rows
from .._core.params import check_number
from .._core.scores import Scores
from .._core.sparse import with_data
from .._core.typing import Array, MatrixLike
from ..base import BaseThresholder
from ..calibration import contributions, similar_rows
from ..meta import (
    estimate,
    find_thresholder,
    innermost,
    label_scores,
    read_decision,
    references_of,
)

_N_LISTED, _N_TRIED = 3, 10
# In log-odds; smaller effects are not worth a mention.
_NOTABLE = 0.05


class Explanation(Bunch):
    """The result of :func:`explain`, which prints as text."""

    def __repr__(self) -> str:
        lines = [f"Row {self.row}"]
        for i, label in enumerate(self.label.tolist()):
            verdict = "predicted" if self.predicted[i] else "not predicted"
            if self.overruled[i]:
                verdict += ", because of a rule or a row limit"
            terms = {name: each[i] for name, each in self.contributions.items()}
            sums = " ".join(
                f"{value:+.2f} {name},"
                for name, value in terms.items()
                if abs(value) >= 0.005
            )
            lines += [
                f"  {label}: {verdict}",
                f"    score {self.score[i]:.3g}, probability {self.probability[i]:.2f};"
                f" the threshold on the {self.threshold_on} is {self.threshold[i]:.3g}",
                f"    log-odds {self.log_odds[i]:+.2f}: {sums[:-1] or 'no evidence'}",
            ]
            for title, items in [
                ("helped by the scores of", self.related_labels[i]),
                ("true in the similar training rows", self.similar_rows[i]),
            ]:
                lines += [f"    {title} {', '.join(map(str, items))}"] if items else []
        return "\n".join(map(printable, lines))


def explain(
    model: Any, X: MatrixLike, row: int, *, labels: MatrixLike = None
) -> Explanation:
    """Tell why a row got some labels, and not others.

    Print the result, or draw it with :class:`~sklearn_thresh.plot.ExplanationDisplay`.
    See :ref:`explaining`.

    Parameters
    ----------
    model : fitted estimator
        A thresholder, or a classifier, pipeline or search that ends in one.
    X : {array-like, sparse matrix} of length n_samples
        What `model` takes.
    row : int
        The position of the row in `X`.
    labels : list, default=None
        The labels to explain, by name or position. By default the predicted ones, and
        of the others the three likeliest and the one with the highest score.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        label, predicted, score, probability, log_odds, threshold : ndarray
            One value for each explained label. A label without a score has 0, and
            several scorers have their mean.
        threshold_on : {"probability", "score", "scaled score", "votes"}
            What the thresholds are compared with.
        overruled : ndarray of bool
            Whether a rule or a row limit changed the decision.
        contributions : dict of ndarray
            What each kind of evidence added. They sum to `log_odds`.
        related_labels : list of lists
            Up to three other labels whose high scores made this one likelier.
        similar_rows : list of lists
            Up to three of the most similar training rows that have the label, by their
            position in `fit`. Only a context model with neighbours has them.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_thresh import BayesCut
    >>> from sklearn_thresh.inspection import explain
    >>> X = pd.DataFrame({"news": [0.8], "sport": [0.3]})
    >>> explain(BayesCut(metric="hamming").fit(X, [[1, 0]]), X, row=0)
    Row 0
      news: predicted
        score 0.8, probability 0.80; the threshold on the probability is 0.5
        log-odds +1.39: +1.39 score
      sport: not predicted
        score 0.3, probability 0.30; the threshold on the probability is 0.5
        log-odds -0.85: -0.85 score
    """
    model, X = find_thresholder(model, X)
    batch, n_labels = model._check_scores(X), len(model.classes_)
    n_rows = batch.shape[0]
    check_number("row", row, low=-n_rows, high=n_rows - 1, integer=True)
    place, scores = row % n_rows, batch.take(np.array([row]))
    if not model._needs_whole_batch:
        batch, place = scores, 0
    inner = innermost(model)
    reading = read_decision(inner, batch)

    def of_row(matrix: sp.csr_array, absent: Any = 0) -> Array:
        dense = np.full(n_labels, absent, dtype=np.float64)
        entries = slice(*matrix.indptr[place : place + 2])
        dense[matrix.indices[entries]] = matrix.data[entries]
        return dense

    predicted = of_row(model._select(batch)) > 0
    plain = label_scores(batch, n_labels)
    terms = _contributions(model, inner, scores)
    log_odds: Any = sum(terms.values())
    if labels is None:
        chosen = _worth_explaining(predicted, log_odds, of_row(plain, -np.inf))
    else:
        labels = [labels] if np.ndim(labels) == 0 else labels
        chosen = np.array(
            list(map(label_finder(model.classes_, "labels"), labels)), int
        )

    thresholds = reading.by_label
    if thresholds is None:
        thresholds = of_row(with_data(reading.values, reading.thresholds), np.nan)
    is_in = of_row(with_data(reading.values, reading.selected)) > 0
    calibrator = getattr(inner, "calibrator_", None)
    similar: list[list[int]] = [[] for _ in chosen]
    if calibrator is not None:
        positions, held = similar_rows(calibrator, scores)
        similar = [
            positions[has == 1][:_N_LISTED].tolist()
            for has in held[:, chosen].toarray().T
        ]
    return Explanation(
        row=row % n_rows,
        label=model.classes_[chosen],
        predicted=predicted[chosen],
        score=of_row(plain)[chosen],
        probability=expit(log_odds[chosen]),
        log_odds=log_odds[chosen],
        threshold=thresholds[chosen],
        threshold_on=_threshold_on(inner, reading.are_probabilities),
        overruled=(is_in != predicted)[chosen],
        contributions={name: each[chosen] for name, each in terms.items()},
        related_labels=_related_labels(model, scores, chosen),
        similar_rows=similar,
    )


def _threshold_on(inner: BaseThresholder, are_probabilities: bool) -> str:
    if are_probabilities:
        return "probability"
    if hasattr(inner, "thresholders_"):
        return "probability" if hasattr(inner, "cut_") else "votes"
    return "scaled score" if inner.scaling_ else "score"


def _worth_explaining(predicted: Array, log_odds: Array, scores: Array) -> Array:
    order = np.argsort(-log_odds, kind="stable")
    others = order[~predicted[order]]
    best_scored = others[np.argsort(-scores[others], kind="stable")[:1]]
    listed = [*order[predicted[order]], *others[:_N_LISTED], *best_scored]
    return np.array(list(dict.fromkeys(listed)), dtype=np.intp)


def _log_odds(model: BaseThresholder, scores: Scores) -> Array:
    listed, background = estimate(model, scores)
    probabilities = np.tile(background.astype(np.float64), (scores.shape[0], 1))
    probabilities[listed.tocoo().coords] = listed.data
    return logit(probabilities.clip(1e-9, 1 - 1e-7))


def _contributions(
    model: BaseThresholder, inner: Any, scores: Scores
) -> dict[str, Array]:
    """Split the log-odds of all of one row's labels."""
    total = _log_odds(model, scores)[0]
    if hasattr(inner, "calibrator_"):
        cells, found = contributions(inner.calibrator_, scores)
    elif hasattr(inner, "logit_threshold_"):
        cells, unscored = inner._rows(scores).residual
        own = unscored.astype(np.float64)
        own[cells.indices] = inner._weights.gains[cells.indices] * cells.data
        return (
            {"score": own, "network": total - own} if own.any() else {"network": total}
        )
    elif model._estimate(scores) is None:
        cells, offsets = references_of(model)[0].log_odds(model._by_scorer(scores)[0])
        found = {"score": cells.data, "label statistics": offsets[cells.indices]}
    else:
        return {"score": total}
    # All that speaks of a label outside the cells is that it has no high score.
    terms = {name: total * (name == "score") for name in found}
    for name, values in found.items():
        terms[name][cells.indices] = values
    return terms


def _related_labels(
    model: BaseThresholder, scores: Scores, chosen: Array
) -> list[list[Any]]:
    """Give each of the row's best labels its lowest score, and see what others lose."""
    n_labels, entries = len(model.classes_), scores.entries
    plain = label_scores(scores, n_labels)
    tried = plain.indices[np.argsort(-plain.data, kind="stable")[:_N_TRIED]]
    # Taking a score away would make a row of a kind that a dense model has never seen.
    scorers, variants = entries.indices // n_labels, []
    lowest = np.full(entries.shape[1] // n_labels, np.inf, dtype=entries.dtype)
    np.minimum.at(lowest, scorers, entries.data)
    for label in tried:
        is_own = entries.indices % n_labels == label
        variants.append(
            with_data(entries, np.where(is_own, lowest[scorers], entries.data))
        )
    batch = Scores(stack_rows([entries, *variants]), scores.signed, scores.precision)
    whole, *without = _log_odds(model, batch)[:, chosen]
    related = []
    for place, label in enumerate(chosen):
        losses = {
            other: whole[place] - rest[place]
            for other, rest in zip(tried, without, strict=True)
            if other != label and whole[place] - rest[place] > _NOTABLE
        }
        best = sorted(losses, key=losses.__getitem__, reverse=True)[:_N_LISTED]
        related.append(model.classes_[np.array(best, dtype=np.intp)].tolist())
    return related
