"""Scores of another kind than in fit are refused, and no others."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import expit, logit

from sklearn_thresh import ContextCut, OnlineCut, ScoreShiftWarning, SCut
from sklearn_thresh.inspection import drift_report


def draw(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-2, 2, (n_rows, 20))
    return logits, rng.random(logits.shape) < expit(logits)


def top(scores, k):
    return sp.csr_array(scores * (scores >= np.sort(scores)[:, [-k]]))


FORMS = {
    "logits": lambda logits: logits,
    "probabilities": expit,
    "percentages": lambda logits: 100 * expit(logits),
    "top 3": lambda logits: top(expit(logits), 3),
    "top 10": lambda logits: top(expit(logits), 10),
}


@pytest.mark.parametrize("n_rows", [1, 100])
@pytest.mark.parametrize("served", FORMS)
@pytest.mark.parametrize("fitted", FORMS)
def test_just_another_form_is_refused(fitted, served, n_rows):
    (logits, y), (new, _) = draw(300), draw(n_rows, 1)
    model = SCut(metric="f1_micro").fit(FORMS[fitted](logits), y)
    is_same_scale = {fitted, served} <= {"probabilities", "top 3", "top 10"}
    if served == fitted:
        assert model.predict(FORMS[served](new)).shape == new.shape
    elif n_rows == 1 and (is_same_scale or "top" in served):
        return  # Whether that misleads this cut depends on the row.
    elif is_same_scale and "top 3" not in (fitted, served):
        # The cut lies above every score that is missing.
        assert model.predict(FORMS[served](new)).shape == new.shape
    elif n_rows > 1 or fitted != "percentages" or served == "logits":
        # One row of low percentages may be just that.
        with pytest.raises(ValueError, match="unlike those seen in fit"):
            model.predict(FORMS[served](new))


def test_one_setting_turns_the_refusal_off(monkeypatch):
    logits, y = draw(300)
    model = SCut().fit(logits, y)
    assert drift_report(model, expit(logits)).drifted
    monkeypatch.setenv("SKLEARN_THRESH_ALLOW_SHIFT", "1")
    with pytest.warns(ScoreShiftWarning) as caught:
        found = model.predict(expit(logits))
    assert (found == (expit(logits) >= model.threshold_)).all()
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize("fitted", [20, 10])
def test_a_top_k_that_keeps_ties_is_noticed(fitted):
    (logits, y), (new, _) = draw(300), draw(300, 1)
    model = SCut(0.2).fit(top(expit(logits), fitted), y)
    served = top(expit(new.round(1)), 3)
    assert np.diff(served.indptr).max() > 3
    with pytest.raises(ValueError, match="about 3 of them"):
        model.predict(served)


@pytest.mark.usefixtures("brief_training")
def test_every_thresholder_refuses(thresholder_class, make):
    logits, y = draw(40)
    model = make(thresholder_class).fit(expit(logits), y)
    with pytest.raises(ValueError, match=r"they range from -|needs probabilities"):
        model.predict(logits)


def test_the_refusal_names_the_scorer():
    logits, y = draw(60)
    model = ContextCut(random_state=0).fit([logits, expit(logits)], y)
    with pytest.raises(ValueError, match="of scorer 1"):
        model.predict([logits, logits])


def test_a_stream_remembers_all_its_chunks():
    logits, y = draw(200)
    model = OnlineCut().partial_fit(expit(logits), y)
    model.partial_fit(top(expit(logits), 3), y)
    for form in "top 10", "probabilities":
        assert model.predict(FORMS[form](logits)).any()


@pytest.mark.parametrize("n_training", [60, 1000])
@pytest.mark.slow
def test_real_rows_pass_alone_and_in_batches(shared, n_training):
    folders = sorted(shared.glob("*scores/*"))
    for folder in folders:
        X, y, new = (
            sp.csr_array(sp.load_npz(folder / f"{name}.npz"))
            for name in ("S_train", "Y_train", "S_test")
        )
        model = SCut(0.5).fit(X[:n_training], y[:n_training])
        for size, stop in (1, 200), (25, 900):
            for start in range(0, stop, size):
                model.predict(new[start : start + size])
    assert folders


def test_real_rows_in_another_form_are_noticed(shared):
    for folder in sorted(shared.glob("*scores/*")):
        X, y, new = (
            sp.csr_array(sp.load_npz(folder / f"{name}.npz"))[:1000]
            for name in ("S_train", "Y_train", "S_test")
        )
        model, new = SCut(0.5).fit(X, y), new.toarray()
        other_scale = expit(new) if new.min() < -1 else logit(new.clip(1e-3, 0.999))
        percentages = [100 * new] if new.max() <= 1 else []
        for served in other_scale, *percentages:
            with pytest.raises(ValueError, match="unlike those seen in fit"):
                model.predict(served)
