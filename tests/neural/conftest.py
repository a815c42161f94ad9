import numpy as np
import pytest

from sklearn_thresh import CSCut, ThresNet, ThresNetCSS
from sklearn_thresh.datasets import make_label_scores


@pytest.fixture(scope="session")
def data():
    """Scores whose errors a row's other scores can repair."""
    return make_label_scores(400, 24, 5, 0.75, 0.1, 0.3, noise=0.2, random_state=0)


@pytest.fixture
def plain():
    """For what both networks inherit. A pooled metric is the quickest to tune."""
    quick = {"max_iter": 3, "learning_rate": 0.02, "batch_size": 64}
    return ThresNet(8, metric="f1_micro", random_state=0, **quick)


@pytest.fixture(params=[ThresNet, ThresNetCSS])
def net(request, plain):
    if request.param is ThresNet:
        return plain
    own = {"alpha": 300.0, "early_stopping": "score"}
    return ThresNetCSS(CSCut(shrinkage=0), **plain.get_params() | own)


@pytest.fixture(scope="session")
def network_part():
    """The three dense layers of the paper's Eq. 14, written out in float64."""

    def logits(net, scaled):
        (w1, w2, w3), (b1, b2, b3) = net.coefs_, net.intercepts_
        embedded = scaled.astype(np.float64) @ net.embeddings_
        first = np.maximum(embedded @ w1.T + b1, 0)
        return np.maximum(first @ w2.T + b2, 0) @ w3.T + b3

    return logits
