"""How often each route to a confidence level misses its target on new rows.

usage: python -m benchmarks.quality.guarantees
"""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import sklearn_thresh as st
from sklearn_thresh.metrics import (
    PrecisionAtRecall,
    RecallAtPrecision,
    UnmetTargetWarning,
)

from .._tables import table

TARGET, N_ROWS, N_NEW = 0.9, 1500, 5000
# So strongly regularised that its scores spread out when it is given more rows.
MODEL = OneVsRestClassifier(LogisticRegression(C=0.001))


def draw(n_rows, rng):
    """Return features, which also serve as scores, their probabilities, and labels."""
    probabilities = expit(3 * (features := rng.normal(size=(n_rows, 3))))
    return features, probabilities, rng.random(features.shape) < probabilities


def classifier(thresholder, model=MODEL):
    return st.MultiLabelThresholdClassifier(model, thresholder, cv=3, random_state=0)


def frozen():
    features, _, y = draw(500, np.random.default_rng(2**20))
    return FrozenEstimator(clone(MODEL).fit(features, y))


def triage(metric, thresholder=None):
    return st.TriageThresholder(
        thresholder, confidence=metric.confidence, random_state=0
    )


ROUTES = {
    "SCut": lambda m: st.SCut(metric=m),
    "CSCut": lambda m: st.CSCut(metric=m),
    "BayesCut": lambda m: st.BayesCut(metric=m),
    "ContextCut": lambda m: st.ContextCut(metric=m, random_state=0),
    "BatchCut": lambda m: st.BatchCut(metric=m, n_neighbors=0, random_state=0),
    "AutoThresholder": lambda m: st.AutoThresholder(metric=m, cv=2, random_state=0),
    "TriageThresholder": triage,
    "classifier": lambda m: classifier(st.SCut(metric=m)),
    "classifier, two models": lambda m: classifier(
        st.ContextCut(metric=m, n_neighbors=0, random_state=0), [MODEL, frozen()]
    ),
    "classifier, frozen": lambda m: classifier(st.SCut(metric=m), frozen()),
    "classifier, triage": lambda m: classifier(triage(m, st.SCut())),
}
# These train a context model in every run.
SLOW_ROUTES = {
    "ContextCut",
    "BatchCut",
    "AutoThresholder",
    "TriageThresholder",
    "classifier, two models",
}


def simulate(route, rate, confidence, n_runs):
    """Return each run's true precision or recall, and the share of cells it selects."""
    kind = RecallAtPrecision if rate == "precision" else PrecisionAtRecall
    model, found = ROUTES[route](kind(TARGET, confidence=confidence)), []
    for seed in range(n_runs):
        rng = np.random.default_rng(seed)
        (X, _, y), (new, probabilities, _) = draw(N_ROWS, rng), draw(N_NEW, rng)
        X, new = (expit(X), expit(new)) if route == "BayesCut" else (X, new)
        selected = model.fit(X, y).predict(new) > 0
        if rate == "recall" and "triage" in route.lower():
            scores = model.predict_scores(new) if "classifier" in route else new
            selected |= getattr(model, "thresholder_", model).triage(scores)[1] > 0
        # The probabilities give the true rate, without the luck of drawn labels.
        hits = probabilities[selected].sum()
        whole = selected.sum() if rate == "precision" else probabilities.sum()
        found.append((hits / whole if whole else 1, selected.mean()))
    return np.transpose(found)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UnmetTargetWarning)
    header = "Precision missed", "Mean precision", "Recall missed", "Mean recall"
    with table("guarantees", "Route", *header) as add:
        for route, confidence in [("SCut", None), *((r, 0.95) for r in ROUTES)]:
            cells, n_runs = [], 20 if route in SLOW_ROUTES else 60
            for rate in "precision", "recall":
                rates = simulate(route, rate, confidence, n_runs)[0]
                cells += [f"{np.sum(rates < TARGET)} of {n_runs}", float(rates.mean())]
            add(route if confidence else "SCut, no confidence", *cells)
