"""Contestants that learn from features, and score the test rows."""

from tempfile import TemporaryDirectory

import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import NearestNeighbors

from sklearn_thresh.metrics import precision_at_k
from sklearn_thresh.multilabel import LabelTreeClassifier
from sklearn_thresh.scorers import KNeighborsScorer

from .measure import Job

N_NEIGHBORS, TOP_K = 30, 5


def on_tfidf(data, method):
    tfidf = TfidfTransformer().fit(data.X)
    arguments = tfidf.transform(data.X), data.y, tfidf.transform(data.X_test)
    return Job(
        lambda: method(*arguments),
        lambda scores: [precision_at_k(data.y_test, scores, k=TOP_K)],
    )


def neighbours(X, y, X_test):
    return KNeighborsScorer(N_NEIGHBORS).fit(X, y).transform(X_test)


def neighbour_graph(X, y, X_test):
    """The same votes, in the fastest way that scikit-learn offers."""
    index = NearestNeighbors(n_neighbors=N_NEIGHBORS, metric="cosine").fit(X)
    graph = sp.csr_array(index.kneighbors_graph(X_test, mode="distance"))
    graph.data = (1 - graph.data) ** 2
    return graph @ y


def label_tree(X, y, X_test):
    tree = LabelTreeClassifier(top_k=TOP_K, random_state=0)
    return tree.fit(X, y).predict_scores(X_test)


def napkinxc(X, y, X_test):
    from napkinxc.models import PLT

    with TemporaryDirectory() as folder:
        model = PLT(folder, threads=1, seed=0)
        model.fit(sp.csr_matrix(X), y.tolil().rows.tolist())
        ranked = model.predict_proba(sp.csr_matrix(X_test), top_k=TOP_K)
    cells = [(row, *pair) for row, pairs in enumerate(ranked) for pair in pairs]
    rows, labels, values = zip(*cells, strict=True)
    return sp.csr_array((values, (rows, labels)), shape=(len(ranked), y.shape[1]))
