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
from .._description import Description, find_description, label_scores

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
                verdict += f", because of {self.rule[i]}"
            on = np.broadcast_to(self.threshold_on, len(self.label))[i]
            figures = {"score": self.score[i], "probability": self.probability[i]}
            digits = _digits_apart(figures.get(on, np.nan), self.threshold[i])
            shown = f"{self.probability[i]:.2f}"
            if on == "probability" and (
                digits > 3
                or float(shown) == float(f"{self.threshold[i]:.3g}")
                or (float(shown) > self.threshold[i])
                != (self.probability[i] > self.threshold[i])
            ):
                shown = f"{self.probability[i]:.{digits}g}"
            terms = {name: each[i] for name, each in self.contributions.items()}
            sums = " ".join(
                f"{value:+.2f} {name},"
                for name, value in terms.items()
                if abs(value) >= 0.005
            )
            chance = f", probability {shown}" if terms else ""
            lines += [
                f"  {label}: {verdict}",
                f"    score {self.score[i]:.{digits}g}{chance}; the threshold on the "
                f"{on} is {self.threshold[i]:.{digits}g}",
            ]
            if terms:
                evidence = sums[:-1] or "no evidence"
                lines.append(f"    log-odds {self.log_odds[i]:+.2f}: {evidence}")
            for title, items in [
                ("helped by the scores of", self.related_labels[i]),
                ("true in the similar training rows", self.similar_rows[i]),
            ]:
                lines += [f"    {title} {', '.join(map(str, items))}"] if items else []
        return "\n".join(map(printable, lines))


def _digits_apart(value: float, threshold: float) -> int:
    """Return how many digits show on which side of its threshold a value lies."""
    apart = (n for n in range(3, 18) if f"{value:.{n}g}" != f"{threshold:.{n}g}")
    return next(apart, 3)


def explain(
    model: Any,
    X: MatrixLike,
    row: int,
    *,
    labels: MatrixLike = None,
    segments: MatrixLike = None,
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
    segments : array-like of shape (n_samples,), default=None
        Each row's segment, for a `SegmentThresholder`.

    Returns
    -------
    :class:`~sklearn.utils.Bunch`
        label, predicted, score, probability, log_odds, threshold : ndarray
            One value for each explained label. A label without a score has 0, and
            several scorers have their mean.
        threshold_on : {"probability", "score", "scaled score", "votes"}
            What the thresholds are compared with; one for each label if they differ.
        overruled : ndarray of bool
            Whether a rule or a row limit changed the decision.
        rule : list of str
            Which one did, or an empty string.
        contributions : dict of ndarray
            What each kind of evidence added. They sum to `log_odds`. A model that saw
            no true label has none, and NaN for its probabilities.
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
    model, X = find_description(model, X)
    batch, n_labels = model.check(X, segments), len(model.labels)
    n_rows = batch.shape[0]
    check_number("row", row, low=-n_rows, high=n_rows - 1, integer=True)
    place, scores = row % n_rows, batch.take(np.array([row]))
    if model.segments:
        model = model.reader.route(scores, 0)
        place = int(np.sum(batch.segments[:place] == scores.segments))
        batch = batch.take(batch.segments == scores.segments)
    if not model.needs_whole_batch:
        batch, place = scores, 0

    def of_row(matrix: sp.csr_array, absent: Any = 0) -> Array:
        dense = np.full(n_labels, absent, dtype=np.float64)
        entries = slice(*matrix.indptr[place : place + 2])
        dense[matrix.indices[entries]] = matrix.data[entries]
        return dense

    # The probabilities are those that the thresholds met, before any rules.
    inner, predicted = model.without_rules(), of_row(model.select(batch)) > 0
    plain = label_scores(batch, n_labels)
    terms = (
        inner.terms(scores, _log_odds(inner, scores)[0]) if inner.can_estimate else {}
    )
    log_odds: Any = sum(terms.values()) if terms else np.full(n_labels, np.nan)
    if labels is None:
        listed = of_row(plain, -np.inf)
        chosen = _worth_explaining(predicted, log_odds if terms else listed, listed)
    else:
        labels = [labels] if np.ndim(labels) == 0 else labels
        chosen = np.array(list(map(label_finder(model.labels, "labels"), labels)), int)
    reading = inner.weigh(batch)
    thresholds = reading.by_label
    if thresholds is None:
        thresholds = of_row(with_data(reading.values, reading.thresholds), np.nan)
    is_in = of_row(with_data(reading.values, reading.selected)) > 0
    overruled, before = is_in != predicted, of_row(inner.select(batch)) > 0
    kinds = [(inner.reader.route(scores, each) or inner).reader.what for each in chosen]
    positions, held = inner.reader.similar_rows(scores) or (
        np.empty(0, int),
        sp.csr_array((0, n_labels)),
    )

    def rule(label: int) -> str:
        if model.rules is not None and before[label] != predicted[label]:
            return model.rules.reason(label, predicted)
        return "a row limit"

    return Explanation(
        row=row % n_rows,
        label=model.labels[chosen],
        predicted=predicted[chosen],
        score=of_row(plain)[chosen],
        probability=expit(log_odds[chosen]),
        log_odds=log_odds[chosen],
        threshold=thresholds[chosen],
        threshold_on=kinds if len(set(kinds)) > 1 else [*kinds, inner.reader.what][0],
        overruled=overruled[chosen],
        rule=[rule(each) if overruled[each] else "" for each in chosen],
        contributions={name: each[chosen] for name, each in terms.items()},
        related_labels=_related_labels(inner, scores, chosen),
        similar_rows=[
            positions[has == 1][:_N_LISTED].tolist()
            for has in held[:, chosen].toarray().T
        ],
    )


def _worth_explaining(predicted: Array, log_odds: Array, scores: Array) -> Array:
    order = np.argsort(-log_odds, kind="stable")
    others = order[~predicted[order]]
    best_scored = others[np.argsort(-scores[others], kind="stable")[:1]]
    listed = [*order[predicted[order]], *others[:_N_LISTED], *best_scored]
    return np.array(list(dict.fromkeys(listed)), dtype=np.intp)


def _log_odds(model: Description, scores: Scores) -> Array:
    listed, background = model.estimate(scores)
    probabilities = np.tile(background.astype(np.float64), (scores.shape[0], 1))
    probabilities[listed.tocoo().coords] = listed.data
    return logit(probabilities.clip(1e-9, 1 - 1e-7))


def _related_labels(
    model: Description, scores: Scores, chosen: Array
) -> list[list[Any]]:
    """Give each of the row's best labels its lowest score, and see what others lose."""
    if not model.can_estimate:
        return [[] for _ in chosen]
    n_labels, entries = len(model.labels), scores.entries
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
        related.append(model.labels[np.array(best, dtype=np.intp)].tolist())
    return related
