import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, cross_val_predict

from sklearn_thresh import SCut
from sklearn_thresh.model_selection import compare_scorers


def test_each_model_gets_its_own_cut_and_the_differences_are_paired():
    rng = np.random.default_rng(0)
    y = pd.DataFrame(rng.random((200, 4)) < 0.3, columns=list("abcd")).astype(int)
    weak, good = y + rng.normal(size=y.shape), 3 * y + rng.normal(size=y.shape)
    votes = sp.csr_array(good.clip(lower=0).to_numpy())
    scores = {"weak": weak, "same": 64 * weak[list("dcba")], "good": votes}
    options = {"thresholder": SCut(), "metric": "f1_micro", "cv": KFold(4)}
    table = compare_scorers(scores, y, **options, return_predictions=True)
    assert table["name"] == list(scores)
    for place, X in (0, weak), (2, votes):
        labels = cross_val_predict(SCut(metric="f1_micro"), X, y, cv=KFold(4))
        assert (table["predictions"][place].toarray() == labels).all()
        expected = f1_score(y, labels, average="micro")
        assert table["score"][place] == pytest.approx(expected)
    assert table["gain_low"][1] == table["gain_high"][1] == 0
    assert 0 < table["gain_low"][2] < table["score"][2] - table["score"][0]
    assert table["recommended"].tolist() == [False, False, True]
    assert compare_scorers({"good": good, "weak": weak}, y)["recommended"][0]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ([np.eye(3)] * 2, "must be a dict"),
        ({"a": np.eye(3)}, "two or more"),
        ({"a": np.eye(3), "b": np.eye(3)[1:]}, r"'b'\] has shape"),
    ],
)
def test_bad_scores_are_refused(scores, words):
    with pytest.raises(ValueError, match=words):
        compare_scorers(scores, np.eye(3))
