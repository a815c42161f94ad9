"""Rules against enumeration of all label sets."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV

import sklearn_thresh as st
from sklearn_thresh import CSCut, RuleThresholder, SCut
from sklearn_thresh.metrics import RecallAtPrecision

N = 7
SETS = np.array(list(product([0, 1], repeat=N)))


def random_rules(rng):
    def some(size):
        return rng.choice(N, size, replace=False).tolist()

    links = [sorted(some(2)) for _ in range(rng.integers(4))]
    low = int(rng.choice([0, 0, 1, 3]))
    return {
        "hierarchy": {c: [p for p, other in links if other == c] for _, c in links},
        "exclusive": [some(rng.integers(2, 4)) for _ in range(rng.integers(4))],
        "exactly_one": [some(3) for _ in range(rng.choice([0, 1, 2]))],
        "never": some(rng.integers(2)),
        "always": some(rng.integers(2)),
        "min_labels": low,
        "max_labels": rng.choice([None, max(low, 2), 4]),
    }


def keeps(sets, rules, fewest=True):
    counts = sets.sum(axis=1)
    checks = [
        counts >= rules["min_labels"] * fewest,
        counts <= (rules["max_labels"] or N),
        *(sets[:, c] <= sets[:, p] for c, ps in rules["hierarchy"].items() for p in ps),
        *(sets[:, group].sum(axis=1) <= 1 for group in rules["exclusive"]),
        *(sets[:, group].sum(axis=1) == 1 for group in rules["exactly_one"]),
        *(sets[:, label] == 0 for label in rules["never"]),
        *(sets[:, label] == 1 for label in rules["always"]),
    ]
    return np.all(checks, axis=0)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow("1", "2", "3")
def test_each_row_gets_the_best_allowed_set(seed):
    rng, n_fitted = np.random.default_rng(seed), 0
    for trial in range(40):
        rules, thresholds = random_rules(rng), rng.uniform(0.3, 0.7, N)
        scores = rng.integers(1, 11, (25, N)) / 10
        if trial % 2 and not rules["min_labels"]:
            scores *= rng.random(scores.shape) < 0.6
        allowed, model = (
            SETS[keeps(SETS, rules)],
            RuleThresholder(CSCut(thresholds), **rules),
        )
        try:
            model.fit(sp.csr_array(scores))
        except ValueError as error:
            # Either no set is allowed, or the groups rule out some label's lineage.
            loose = rules | {
                "never": [],
                "always": [],
                "exactly_one": [],
                "min_labels": 0,
                "max_labels": None,
            }
            loose["exclusive"] = rules["exclusive"] + rules["exactly_one"]
            is_dead = not SETS[keeps(SETS, loose)].any(axis=0).all()
            assert is_dead if "No row could" in str(error) else len(allowed) == 0  # noqa: PT017
            continue
        found, gains = model.predict(scores).toarray(), scores - thresholds
        assert keeps(found, rules).all(), rules
        assert_allclose(
            (found * gains).sum(axis=1), (gains @ allowed.T).max(axis=1), atol=1e-5
        )
        n_fitted += 1
    assert n_fitted > 15


def test_ties_do_not_depend_on_the_batch():
    scores = np.random.default_rng(0).choice([0.25, 0.75], (60, N))
    triangle = [[0, 1], [1, 2], [0, 2], [2, 3]]
    model = RuleThresholder(
        SCut(0.5), exclusive=triangle, hierarchy={5: 4, 6: 4}, max_labels=3
    )
    whole = model.fit(scores).predict(scores)
    assert_array_equal(np.vstack([model.predict(row[None]) for row in scores]), whole)


def test_unscored_labels_serve_a_rule_and_not_a_row_limit():
    model = RuleThresholder(
        CSCut([0.5, 0.4, 0.5, 0.5]), exactly_one=[[0, 1]], min_labels=2
    )
    assert model.fit(np.eye(4)).predict([[0, 0, 0, 0], [0, 0, 0, 0.1]]).tolist() == [
        [0, 1, 0, 0],
        [0, 1, 0, 1],
    ]


@pytest.fixture(scope="module")
def lawful():
    """Rows with one of three kinds, the first two of which have a parent."""
    rng = np.random.default_rng(0)
    kinds = np.eye(3, dtype=int)[rng.integers(3, size=1500)]
    y = pd.DataFrame(
        np.c_[kinds, 1 - kinds[:, 2]], columns=["oak", "elm", "rock", "tree"]
    )
    return 1.5 * y + rng.normal(-0.7, 1, y.shape), y


@pytest.mark.parametrize(
    "cls",
    [
        st.SCut,
        st.RCut,
        st.DSCut,
        st.PCut,
        st.ThresNet,
        st.ContextCut,
        st.HybridThresholder,
    ],
)
@pytest.mark.usefixtures("brief_training")
def test_rules_that_hold_are_kept_around_any_thresholder_and_help(
    cls, make, lawful, tmp_path
):
    X, y = lawful
    model = RuleThresholder(
        make(cls),
        hierarchy={"oak": "tree", "elm": "tree"},
        exactly_one=[["oak", "elm", "rock"]],
        exclusive=[("rock", "tree")],
    ).fit(X[:500], y[:500])
    st.save_thresholder(model, tmp_path / "model.npz")
    found = st.load_thresholder(tmp_path / "model.npz").predict(X[500:])
    assert (found[:, :3].sum(axis=1) == 1).all()
    assert_array_equal(found[:, 3], 1 - found[:, 2])
    assert (
        model.score(X[500:], y[500:])
        > model.thresholder_.score(X[500:], y[500:]) - 0.01
    )


def test_a_fitted_thresholder_and_a_search(lawful):
    X, y = lawful
    cut = CSCut(max_labels=1).fit(X, y)
    model = RuleThresholder(FrozenEstimator(cut), never=["oak"]).fit(X[:3].abs())
    expected = cut.predict(X.assign(oak=-9))
    assert (model.predict(X) != expected).mean() < 0.03
    assert model.predict(X).sum(axis=1).max() == 1
    expected = model.predict(X)
    found = pd.DataFrame(model.fit(X.iloc[:, ::-1]).predict(X), columns=model.classes_)
    assert_array_equal(found[X.columns], expected)
    search = GridSearchCV(SCut(), {"threshold": [0, 9]}, cv=2)
    assert RuleThresholder(search, never=[0]).fit(X, y).thresholder_.threshold_ == 0


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"hierarchy": {"oak": "tree", "tree": "oak"}}, r"cycle: \['oak', 'tree'\]"),
        (
            {
                "never": ["rock", "tree"],
                "always": ["oak"],
                "hierarchy": {"oak": "tree"},
            },
            r"hierarchy: never \['tree'\]; always \['oak'\]\.$",
        ),
        ({"always": ["oak", "elm"], "exclusive": [["oak", "elm"]]}, "exclusive"),
        ({"always": ["oak", "elm"], "max_labels": 1}, "max_labels=1"),
        ({"exactly_one": [[0, 1], [1, 2], [0, 2]]}, "No label set"),
        ({"hierarchy": {"oak": "tree"}, "exclusive": [["oak", "tree"]]}, "have 'oak'"),
        ({"never": ["ash"]}, "never names 'ash'"),
        ({"never": "oak"}, "must be a list"),
        ({"exclusive": ["oak", "elm"]}, "list of groups"),
    ],
)
def test_bad_rules_are_refused_by_name(rules, message, lawful):
    with pytest.raises(ValueError, match=message):
        RuleThresholder(SCut(), **rules).fit(*lawful)


def test_the_score_is_by_the_thresholders_metric(lawful):
    model = RuleThresholder(SCut(metric="hamming")).fit(*lawful)
    assert model.score(*lawful) == pytest.approx(
        (model.predict(lawful[0]) == lawful[1]).mean(axis=None)
    )


def test_a_wrapper_that_would_void_a_confidence_level_refuses(lawful):
    cut = SCut(metric=RecallAtPrecision(0.6, confidence=0.9))
    for model in RuleThresholder(cut, always=[0]), st.EnsembleThresholder(cut, cv=2):
        with pytest.raises(ValueError, match="confidence level"):
            model.fit(*lawful)
