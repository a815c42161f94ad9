"""
Merging two collections with different labels
=============================================

One collection was labelled for topics 0 to 7, and another for topics 4 to 11. Joined,
they make one model for all twelve, as long as "not asked" is not read as "no".
"""

# %%
# Each collection has the columns that its labellers were asked about.
import pandas as pd
from sklearn.datasets import make_multilabel_classification

X, y = make_multilabel_classification(2400, 200, n_classes=12, random_state=0)
y = pd.DataFrame(y, columns=[f"topic {i}" for i in range(12)])
X, X_test, y, y_test = X[:1600], X[1600:], y[:1600], y[1600:]
first, second = y.iloc[:800, :8], y.iloc[800:, 4:]

# %%
# pandas fills the gaps with NaN, which is just what the classifier needs.
merged = pd.concat([first, second])
print(merged.iloc[798:802, [0, 1, 6, 7, 10, 11]])

# %%
# Each label's model is fitted on the rows that know it. With zeros in the gaps, half of
# the true rows of eight topics would count as false.
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB

from sklearn_thresh import CSCut, MultiLabelThresholdClassifier
from sklearn_thresh.metrics import label_report

model = MultiLabelThresholdClassifier(
    OneVsRestClassifier(MultinomialNB()), CSCut(), cv=2, random_state=0
)
f1 = {}
for name, labels in {"zeros": merged.fillna(0), "NaN": merged, "all known": y}.items():
    model.fit(X, labels)
    f1[name] = label_report(y_test, model.predict(X_test))["f1"]
    print(f"{name:10} mean of micro-F1 and macro-F1: {model.score(X_test, y_test):.3f}")

# %%
# The four topics that both collections know lose nothing either way.
ax = pd.DataFrame(f1, index=y.columns).plot.bar(ylabel="F1", figsize=(8, 4), rot=45)
ax.figure.tight_layout()
