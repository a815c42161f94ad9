"""What every thresholder promises."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from sklearn_thresh import BatchCut, PCut, SCut, SegmentThresholder
from sklearn_thresh.base import Decision
from sklearn_thresh.estimator_checks import check_thresholder, thresholder_checks

NAMES = ["d", "a", "c", "b", "e"]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    y = (rng.random((80, 5)) < [0.5, 0.3, 0.3, 0.2, 0.1]).astype(int)
    scores = np.clip(0.5 * y + rng.normal(0.1, 0.2, y.shape), 0, 1)
    return scores.astype(np.float32), y


@pytest.mark.parametrize("check", thresholder_checks(), ids=lambda c: c.__name__)
@pytest.mark.slow(
    "BatchCut",
    "ThresNet",
    "TriageThresholder",
    "check_it_beats_guessing_by_every_metric",
)
def test_contract(thresholder_class, make, check, request):
    if not check.__name__.endswith("guessing_on_new_rows"):
        request.getfixturevalue("brief_training")
    model = make(thresholder_class)
    if "guessing" in check.__name__ and "max_iter" in model.get_params():
        model.set_params(max_iter=12, learning_rate=0.03)
    check(model)


class CoinCut(SCut):
    def _decide(self, scores):
        coins = np.random.default_rng(0).random(scores.entries.nnz)
        return Decision(scores.entries, coins < 0.5)


def test_a_model_that_flips_coins_fails_the_checks():
    with pytest.raises(ExceptionGroup) as raised:
        check_thresholder(CoinCut())
    assert {error.__notes__[0] for error in raised.value.exceptions} == {
        "check_it_beats_guessing_on_new_rows",
        "check_it_beats_guessing_by_every_metric",
        "check_rows_are_independent",
    }


@pytest.mark.usefixtures("brief_training")
def test_just_the_models_that_say_so_need_the_whole_batch(
    thresholder_class, make, data
):
    needs = make(thresholder_class).fit(*data)._description.needs_whole_batch
    assert needs == (thresholder_class in (PCut, BatchCut))
    assert not needs or "other rows" in thresholder_class.__doc__


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.usefixtures("brief_training")
def test_frames_are_aligned_by_name(thresholder_class, make, data, frame):
    X, y = data
    scores, truth = (frame(dict(zip(NAMES, m.T, strict=True))) for m in data)
    expected = make(thresholder_class).fit(X, y)
    model = make(thresholder_class).fit(scores, truth[sorted(NAMES)])
    assert_array_equal(model.predict(scores[sorted(NAMES)]), expected.predict(X))
    assert model.score(scores, truth[NAMES[::-1]]) == expected.score(X, y)
    assert list(model.set_output(transform="pandas").transform(scores)) == NAMES
    assert isinstance(model.predict(scores), np.ndarray)


def test_unpickling_and_predicting_import_no_torch(public, make, data, tmp_path):
    X, y = data
    base = public["sklearn_thresh.BaseThresholder"]
    classes = {c for c in public.values() if isinstance(c, type) and base in c.__mro__}
    models = [make(cls).fit(X, y) for cls in classes - {base, SegmentThresholder}]
    (tmp_path / "models").write_bytes(pickle.dumps((X, models)))
    program = (
        "import pickle, sys; X, models = pickle.load(open(sys.argv[1], 'rb'));"
        "[model.predict(X) for model in models]; print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "models"]
    assert subprocess.check_output(command, text=True).strip() == "False"
