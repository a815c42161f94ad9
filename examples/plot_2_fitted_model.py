"""
After a fitted model
====================

A model that is already trained is left as it is. Only its thresholds are learned, from
rows that it has not seen.
"""

# %%
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier

from sklearn_thresh.model_selection import multilabel_train_test_split

X, y = make_multilabel_classification(
    2000, 100, n_classes=25, length=100, random_state=0
)
X, X_test, y, y_test = multilabel_train_test_split(X, y, random_state=0)
X_train, X_valid, y_train, y_valid = multilabel_train_test_split(
    X, y, test_size=0.4, random_state=0
)
forest = RandomForestClassifier(15, min_samples_leaf=3, random_state=0)
forest = forest.fit(X_train, y_train)

# %%
# `FrozenEstimator` says "already fitted".
from sklearn.frozen import FrozenEstimator

from sklearn_thresh import CSCut, MultiLabelThresholdClassifier
from sklearn_thresh.metrics import macro_f1_score

model = MultiLabelThresholdClassifier(
    FrozenEstimator(forest), CSCut(), metric="f1_macro"
).fit(X_valid, y_valid)

untuned, tuned = forest.predict(X_test), model.predict(X_test)
print(f"Macro-F1 at 0.5:   {macro_f1_score(y_test, untuned):.3f}")
print(f"Macro-F1 as tuned: {macro_f1_score(y_test, tuned):.3f}")

# %%
# A forest's probabilities seldom reach 0.5 when labels are this rare, and the rarer the
# label, the lower its threshold has to be.
from sklearn_thresh.plot import LabelFrequencyDisplay, ThresholdCurveDisplay

display = LabelFrequencyDisplay.from_predictions(
    y_test,
    tuned,
    y_score=model.predict_scores(X_test),
    y_baseline=untuned,
    name="Tuned",
    baseline_name="Cut at 0.5",
)

# %%
# The curve shows what each single threshold would give. The dashed line is what a
# threshold for each label gives.
display = ThresholdCurveDisplay.from_estimator(model, X_test, y_test)
