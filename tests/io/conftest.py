import pytest

from sklearn_thresh.datasets import make_label_scores


@pytest.fixture
def data():
    return make_label_scores(
        60, 5, n_patterns=8, sparsity=0.6, fpr=0.1, noise=0.3, random_state=0
    )
