import matplotlib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from sklearn_thresh.multilabel import conditional_dependence
from sklearn_thresh.plot import LabelDependenceDisplay as Display


@pytest.fixture(autouse=True)
def _figures():
    matplotlib.use("agg")
    yield
    plt.close("all")


def test_from_estimator(problem):
    X, y = problem(n_labels=4)
    names = np.array(["a", r"$\oops$", "c", "d"])
    model = LogisticRegression()
    display = Display.from_estimator(model, X, y, label_names=names, random_state=0)
    conditional = conditional_dependence(model, X, y, random_state=0).correlation
    cells = np.ix_(display.order_, display.order_)
    for ax, values in zip(display.axes_, [np.corrcoef(y.T), conditional], strict=True):
        assert_allclose(ax.images[0].get_array().filled(1), values[cells])
    ticks = [tick.get_text() for tick in display.axes_[0].get_yticklabels()]
    assert ticks == [name.replace("$", r"\$") for name in names[display.order_]]
    display.figure_.canvas.draw()


def test_from_predictions(problem):
    y = pd.DataFrame(problem(n_labels=4)[1], columns=list("abcd")).assign(b=0)
    proba = pd.DataFrame(np.random.default_rng(0).random(y.shape), columns=y.columns)
    expected = (y - proba)[list("acd")].corr()
    for given in proba[list("dcba")], sp.csr_array(proba.to_numpy()):
        display = Display.from_predictions(y, given, max_labels=3)
        assert display.label_names.tolist() == list("acd")
        assert_allclose(display.conditional, expected)
    for bad in proba - 1, proba[1:]:
        with pytest.raises(ValueError, match="y_proba must hold probabilities"):
            Display.from_predictions(y, bad)
    with pytest.raises(ValueError, match="4 names"):
        Display.from_predictions(y, label_names=["a"])


@pytest.mark.parametrize("n_labels", [1, 2, 70])
def test_one_panel(n_labels, problem):
    ax = plt.subplots()[1]
    y = problem(n_labels=n_labels)[1]
    display = Display.from_predictions(y, max_labels=None, ax=ax)
    assert display.axes_.tolist() == [ax]
    assert ax.images[0].get_array().shape == (n_labels, n_labels)
