import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score
from skorch import NeuralNetClassifier
from skorch.callbacks import Callback, EarlyStopping

from sklearn_thresh.scorers import LabelScorer

X = np.random.default_rng(0).normal(size=(60, 4))
Y = (X > 0).astype(int)


class Linear(torch.nn.Linear):
    def __init__(self, n_labels):
        super().__init__(4, n_labels)
        torch.nn.init.zeros_(self.weight)
        torch.nn.init.zeros_(self.bias)


def make_net(n_labels, **params):
    return NeuralNetClassifier(
        Linear,
        module__n_labels=n_labels,
        criterion=torch.nn.BCEWithLogitsLoss,
        max_epochs=3,
        train_split=None,
        verbose=0,
        **params,
    )


@pytest.mark.parametrize("n_labels", [1, 2, 3])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_scores_are_the_sigmoid_of_the_module(n_labels, form):
    y = Y[:, :n_labels]
    scorer = LabelScorer(make_net(n_labels), cv=2, random_state=0)
    assert roc_auc_score(y, scorer.fit_transform(form(X), form(y))) > 0.8
    logits = scorer.estimator_.module_(torch.tensor(X, dtype=torch.float32))
    expected = logits.sigmoid().detach().numpy()
    assert_allclose(scorer.transform(form(X)), expected, rtol=1e-5)
    frozen = LabelScorer(FrozenEstimator(scorer.estimator_))
    assert_allclose(frozen.fit_transform(form(X), y), expected, rtol=1e-5)


def test_a_net_keeps_its_width_when_a_label_is_constant():
    scores = LabelScorer(make_net(4)).fit(X, Y * [1, 0, 1, 1]).transform(X)
    assert scores.any(axis=0).tolist() == [True, False, True, True]


class Interrupt(Callback):
    def on_batch_end(self, net, **kwargs):
        raise KeyboardInterrupt


def test_an_interrupt_is_raised_and_early_stopping_is_not():
    scorer = LabelScorer(make_net(4, callbacks=[Interrupt()]))
    with pytest.raises(KeyboardInterrupt):
        scorer.fit(X, Y)
    assert not hasattr(scorer, "classes_")
    stop = EarlyStopping("train_loss", patience=1, threshold=0.9)
    scorer = LabelScorer(make_net(4, callbacks=[stop])).fit(X, Y)
    assert len(scorer.estimator_.history) < 3
