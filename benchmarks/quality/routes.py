"""How often a confidence level fails when it is reached through a wrapper.

usage: python -m benchmarks.quality.routes
"""

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

import sklearn_thresh as st
from sklearn_thresh.metrics import PrecisionAtRecall, RecallAtPrecision

from .._tables import table
from ._rates import is_refused

TARGET, CONFIDENCE, N_ROWS, N_NEW, N_RUNS = 0.9, 0.9, 1500, 5000, 40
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


ROUTES = {
    "BatchCut": lambda m: st.BatchCut(metric=m, random_state=0),
    "triage": lambda m: st.TriageThresholder(confidence=m.confidence, random_state=0),
    "classifier": lambda m: classifier(st.SCut(metric=m)),
    "frozen classifier": lambda m: classifier(st.SCut(metric=m), frozen()),
    "two models": lambda m: classifier(
        st.ContextCut(metric=m, random_state=0), [MODEL, frozen()]
    ),
}


def simulate(route, rate):
    """Yield the true precision or recall of each run that is not refused."""
    kind = RecallAtPrecision if rate == "precision" else PrecisionAtRecall
    model = ROUTES[route](kind(TARGET, confidence=CONFIDENCE))
    for rng in map(np.random.default_rng, range(N_RUNS)):
        (X, _, y), (new, probabilities, _) = draw(N_ROWS, rng), draw(N_NEW, rng)
        if is_refused(model, X, y):
            continue
        selected = model.predict(new) > 0
        if (route, rate) == ("triage", "recall"):
            selected |= model.triage(new)[1] > 0
        # The probabilities give the true rate, without the luck of drawn labels.
        whole = selected.sum() if rate == "precision" else probabilities.sum()
        yield probabilities[selected].sum() / whole


if __name__ == "__main__":
    with table("routes", "Broken of made", *ROUTES) as add:
        for rate in "precision", "recall":
            found = (np.array([*simulate(route, rate)]) for route in ROUTES)
            add(rate.title(), *(f"{np.sum(v < TARGET)}/{len(v)}" for v in found))
