"""The label-dependence methods on sparse text with many labels.

python -m benchmarks.multilabel_large inference|tree|napkinxc FOLDER

"tree" and "napkinxc" are separate runs, so that each has its own peak of memory. The
second needs napkinXC, which is no dependency of this package.
"""

import sys
import tempfile
import time

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.multioutput import ClassifierChain

from sklearn_thresh._core.compat import logistic_regression
from sklearn_thresh._core.ordering import top_k
from sklearn_thresh.multilabel import LabelTreeClassifier, ProbabilisticClassifierChain

from ._common import load_split, peak_bytes, print_row
from .multilabel import measures


def load_tfidf(folder):
    X, y, X_test, y_test = load_split(folder, "X")
    tfidf = TfidfTransformer().fit(X)
    return tfidf.transform(X), y, tfidf.transform(X_test), y_test


def timed(function, *arguments, **options):
    """Return the result, and the CPU seconds that it took."""
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def inference(folder):
    X, y, X_test, y_test = load_tfidf(folder)
    member = logistic_regression(C=10, solver="newton-cg")
    print_row("", ["exact match", "Hamming", "F1", "CPU seconds"], 40)

    def report(name, model):
        guess, seconds = timed(model.predict, X_test)
        scores = measures(y_test, sp.csr_array(guess))
        cells = [scores[0], f"{scores[1]:.4f}", scores[2], f"{seconds:.2f}"]
        print_row(name, cells, 40)

    apart = ProbabilisticClassifierChain(member, max_parents=0, inference="greedy")
    report("independent labels", apart.fit(X, y))
    report("ClassifierChain", ClassifierChain(member).fit(X, y.toarray()))
    chain = ProbabilisticClassifierChain(member, random_state=0).fit(X, y)
    for method, loss in [
        *((method, "subset") for method in ("greedy", "beam", "exact", "sampling")),
        ("sampling", "hamming"),
        ("beam", "f1"),
        ("sampling", "f1"),
    ]:
        chain.set_params(inference=method, loss=loss)
        report(f"inference={method}, loss={loss}", chain)


def report_ranking(name, scores, y_test, fit_seconds, score_seconds):
    scores = sp.csr_array(scores)
    hits = [y_test.multiply(top_k(scores, k) > 0).sum() / k for k in (1, 3, 5)]
    peak = peak_bytes() // 2**20
    times = [f"{seconds:.1f}" for seconds in (fit_seconds, score_seconds)]
    print_row("", ["P@1", "P@3", "P@5", "fit CPU s", "score CPU s", "peak MiB"], 20)
    print_row(name, [*np.divide(hits, y_test.shape[0]), *times, peak], 20)


def tree(folder):
    X, y, X_test, y_test = load_tfidf(folder)
    model, fit_seconds = timed(LabelTreeClassifier(top_k=5, random_state=0).fit, X, y)
    scores, seconds = timed(model.predict_scores, X_test)
    report_ranking("LabelTreeClassifier", scores, y_test, fit_seconds, seconds)


def napkinxc(folder):
    from napkinxc.models import PLT

    X, y, X_test, y_test = load_tfidf(folder)
    X, X_test = sp.csr_matrix(X), sp.csr_matrix(X_test)
    with tempfile.TemporaryDirectory() as directory:
        model = PLT(directory, threads=1, seed=0)
        fit_seconds = timed(model.fit, X, y.tolil().rows.tolist())[1]
        model.load()
        ranked, seconds = timed(model.predict_proba, X_test, top_k=5)
    cells = [(row, *pair) for row, pairs in enumerate(ranked) for pair in pairs]
    rows, labels, values = zip(*cells, strict=True)
    scores = sp.coo_array((values, (rows, labels)), shape=y_test.shape)
    report_ranking("napkinXC PLT", scores, y_test, fit_seconds, seconds)


if __name__ == "__main__":
    {"inference": inference, "tree": tree, "napkinxc": napkinxc}[sys.argv[1]](
        sys.argv[2]
    )
