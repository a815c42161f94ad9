"""
A pipeline with nearest neighbours
==================================

Word counts go in and label sets come out. During `fit`, the scorer leaves each row out
of its own neighbours, so the thresholds are learned on honest scores.
"""

# %%
# Documents with about two of 30 topics each.
from sklearn.datasets import make_multilabel_classification

from sklearn_thresh.model_selection import multilabel_train_test_split

X, y = make_multilabel_classification(
    2000, 500, n_classes=30, length=200, sparse=True, random_state=0
)
X_train, X_test, y_train, y_test = multilabel_train_test_split(X, y, random_state=0)

# %%
# Votes have no natural cut like 0.5, so the last step has to be tuned.
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

from sklearn_thresh import CSCut, SCut
from sklearn_thresh.scorers import KNeighborsScorer

for cut in (SCut(0.5), SCut(), CSCut()):
    pipe = make_pipeline(TfidfTransformer(), KNeighborsScorer(), cut)
    pipe.fit(X_train, y_train)
    print(f"{cut!r:22} mean of micro-F1 and macro-F1: {pipe.score(X_test, y_test):.3f}")

# %%
# The curve shows what each single threshold would give on the test rows, beside what
# the thresholds for each label give.
from sklearn_thresh.plot import ThresholdCurveDisplay

display = ThresholdCurveDisplay.from_estimator(pipe, X_test, y_test)
