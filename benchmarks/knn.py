"""KNeighborsScorer beside scikit-learn's neighbours, on TF-IDF features.

python -m benchmarks.knn FOLDER
"""

import sys
import tracemalloc

import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from sklearn_thresh import RCut
from sklearn_thresh.scorers import KNeighborsScorer, LabelScorer

from ._common import best_time, load_split, print_row

N_NEIGHBORS = 30


def ours(X, y, X_test):
    return KNeighborsScorer(N_NEIGHBORS).fit(X, y).transform(X_test)


def neighbour_graph(X, y, X_test):
    """The same votes, in the fastest way that scikit-learn offers."""
    index = NearestNeighbors(n_neighbors=N_NEIGHBORS, metric="cosine").fit(X)
    graph = sp.csr_array(index.kneighbors_graph(X_test, mode="distance"))
    graph.data = (1 - graph.data) ** 2
    return graph @ y


def classifier(X, y, X_test):
    model = KNeighborsClassifier(
        N_NEIGHBORS, metric="cosine", weights=lambda d: (1 - d) ** 2 + 1e-12
    )
    return LabelScorer(model).fit(X, y).transform(X_test)


def main(folder):
    X, y, X_test, y_test = load_split(folder, "X")
    tfidf = TfidfTransformer().fit(X)
    data = tfidf.transform(X), y, tfidf.transform(X_test)
    methods = {
        "KNeighborsScorer": ours,
        "NearestNeighbors and a product": neighbour_graph,
        "KNeighborsClassifier": classifier,
    }
    print_row("Fit, and score the test rows", ["seconds", "ratio", "MiB", "top-3 F1"])
    times = []
    for name, method in methods.items():
        tracemalloc.start()
        scores = method(*data)
        peak = tracemalloc.get_traced_memory()[1] // 2**20
        tracemalloc.stop()
        times.append(best_time(lambda method=method: method(*data), repeats=2))
        f1 = RCut(3, metric="f1_micro").fit(scores, y_test).score(scores, y_test)
        print_row(name, [times[-1], f"{times[-1] / times[0]:.1f}", peak, f1])


if __name__ == "__main__":
    main(sys.argv[1])
