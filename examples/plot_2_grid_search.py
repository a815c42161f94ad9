"""
Searching across strategies with a cached scorer
================================================

The thresholder is a pipeline step, so `GridSearchCV` can swap it. With `memory`, the
costly scorer is fitted once for each fold and not once for each candidate.
"""

# %%
from sklearn.datasets import make_multilabel_classification

from sklearn_thresh.model_selection import (
    MultiLabelStratifiedKFold,
    multilabel_train_test_split,
)

X, y = make_multilabel_classification(
    1200, 300, n_classes=20, length=100, sparse=True, random_state=0
)
X_train, X_test, y_train, y_test = multilabel_train_test_split(X, y, random_state=0)

# %%
# `scoring` only ranks the candidates. Each one is tuned for its own `metric`, so the
# grid sets that too. The splitter needs its seed, or the cache would see new folds.
from tempfile import TemporaryDirectory

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from sklearn_thresh import CSCut, DSCut, RCut, SCut, ThresNetCSS
from sklearn_thresh.scorers import LEMLScorer

steps = [
    ("tfidf", TfidfTransformer()),
    ("scorer", LEMLScorer(20, alpha=0.5, random_state=0)),
    ("cut", SCut()),
]
metric = {"cut__metric": ["f1_micro"]}
grid = [
    {"cut": [SCut(), CSCut(), DSCut()], "cut__scaling": [None, "max"], **metric},
    {"cut": [RCut(), ThresNetCSS(max_iter=10, random_state=0)], **metric},
]
cv = MultiLabelStratifiedKFold(3, random_state=0)
with TemporaryDirectory() as cache:
    pipe = Pipeline(steps, memory=cache)
    search = GridSearchCV(pipe, grid, scoring="f1_micro", cv=cv).fit(X_train, y_train)

print(f"Best: {search.best_estimator_[-1]}")
print(f"Test micro-F1: {search.score(X_test, y_test):.3f}")

# %%
# The bars span one standard deviation over the folds. Where they overlap, prefer the
# simpler strategy.
import matplotlib.pyplot as plt

results = search.cv_results_
names = [
    type(params["cut"]).__name__ + (", scaled" if params.get("cut__scaling") else "")
    for params in results["params"]
]
_, ax = plt.subplots(figsize=(6, 3.5), layout="constrained")
ax.errorbar(results["mean_test_score"], names, xerr=results["std_test_score"], fmt="o")
ax.set_xlabel("Cross-validated micro-F1")
ax.invert_yaxis()
