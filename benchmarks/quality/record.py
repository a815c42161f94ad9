"""Whole models, from raw features or text to labels.

usage: python -m benchmarks.quality.record DATA

DATA holds bibtex/{X,Y}_{train,test}.npz and cooking/cooking.{train,valid}.
"""

import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_thresh import MultiLabelThresholdClassifier
from sklearn_thresh.datasets import load_fasttext_file

from .._common import load_split
from .._f1 import F1_NAMES, f1_scores
from .._tables import table
from .recipe import for_short_texts, for_word_counts


def load_cooking_text(folder):
    paths = folder / "cooking.train", folder / "cooking.valid"
    # Tags that only the test rows have must count as missed.
    names = sorted({n for path in paths for n in load_fasttext_file(path).target_names})
    train, test = (load_fasttext_file(path, target_names=names) for path in paths)
    return train.data, train.target, test.data, test.target


def measure(model, X, y, X_test, y_test):
    return f1_scores(y_test, model.fit(X, y).predict(X_test))


def main(folder):
    *_, texts, y_test = cooking = load_cooking_text(folder / "cooking")
    bibtex = load_split(folder / "bibtex", "X")
    svm = make_pipeline(
        TfidfVectorizer(), OneVsRestClassifier(LinearSVC(random_state=0))
    )
    tagger = MultiLabelThresholdClassifier(svm, random_state=0)
    with table("record", "Model", *F1_NAMES, width=30) as add:
        tuned = measure(tagger, *cooking)
        add(
            "cooking, SVM cut at 0",
            *f1_scores(y_test, tagger.predict_scores(texts) > 0),
        )
        add("cooking, SVM and the default", *tuned)
        add("cooking, three scorers", *measure(for_short_texts(), *cooking))
        add("bibtex, three scorers", *measure(for_word_counts(), *bibtex))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
