"""Contestants that train a ThresNet: ours, and the same layers in plain skorch."""

import numpy as np

from sklearn_thresh import ThresNet
from sklearn_thresh.metrics import precision_at_k

from .._common import dense
from .measure import Job

DIM, BATCH, EPOCHS, TOP_K = 128, 256, 5, 5


def ours(data):
    net = ThresNet(
        embedding_dim=DIM,
        batch_size=BATCH,
        max_iter=EPOCHS,
        early_stopping=False,
        threshold=0.5,
        random_state=0,
    )
    return Job(
        lambda: net.fit(data.X, data.y),
        lambda _: [
            precision_at_k(data.y_test, net.predict_proba(data.X_test), k=TOP_K)
        ],
    )


def plain_skorch(data):
    # Imported here, so that torch does not count in the other contestants' memory.
    import torch
    from skorch import NeuralNet
    from torch import nn

    def work():
        torch.manual_seed(0)
        layers = nn.Sequential(
            nn.Linear(X.shape[1], DIM, bias=False),
            *(each for _ in range(2) for each in (nn.Linear(DIM, DIM), nn.ReLU())),
            nn.Dropout(0.2),
            nn.Linear(DIM, y.shape[1]),
        )
        return NeuralNet(
            layers,
            criterion=nn.BCEWithLogitsLoss,
            optimizer=torch.optim.NAdam,
            lr=0.003,
            batch_size=BATCH,
            max_epochs=EPOCHS,
            iterator_train__shuffle=True,
            train_split=None,
            verbose=0,
        ).fit(X, y)

    def judge(net):
        scores = net.forward(_scaled(data.X_test)).numpy()
        return [precision_at_k(data.y_test, scores, k=TOP_K)]

    X, y = _scaled(data.X), data.y.astype(np.float32).toarray()
    return Job(work, judge)


def _scaled(X):
    scores = dense(X.astype(np.float32))
    scores /= np.maximum(scores.max(axis=1, keepdims=True), 1e-30)
    return scores
