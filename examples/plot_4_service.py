"""
From validation scores to a served file
=======================================

A tagger for scanned digits gets rules, a review step, explanations and a monitor, and
ends as an ONNX file. The images are scikit-learn's copy of the UCI digits (Alpaydin and
Kaynak), and the tags follow from each digit.
"""

# %%
# A small model sees only the upper half of each image, so it makes mistakes. It is
# trained on one part of the rows, and scores the others.
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier

images, digits = load_digits(return_X_y=True)
TAGS = {
    "even": [0, 2, 4, 6, 8],
    "odd": [1, 3, 5, 7, 9],
    "prime": [2, 3, 5, 7],
    "square": [0, 1, 4, 9],
    "loop": [0, 6, 8, 9],
}
tags = pd.DataFrame({tag: pd.Series(digits).isin(each) for tag, each in TAGS.items()})
X, X_rest, y_train, y_rest = train_test_split(
    images[:, :32] / 16, tags, train_size=400, random_state=0
)
model = OneVsRestClassifier(LogisticRegression()).fit(X, y_train)
scores = pd.DataFrame(model.predict_proba(X_rest), y_rest.index, tags.columns)
scores, new_scores, y, new_y = train_test_split(scores, y_rest, random_state=0)

# %%
# Every digit is even or odd, and none is both prime and square.
from sklearn_thresh import ContextCut, RuleThresholder, SCut

context = ContextCut(random_state=0)
tagger = RuleThresholder(
    context, exactly_one=[["even", "odd"]], exclusive=[["prime", "square"]]
)
for name, each in {"cut at 0.5": SCut(0.5), "context and rules": tagger}.items():
    print(f"{name:18} {each.fit(scores, y).score(new_scores, new_y):.3f}")

# %%
# Where tags must be right, accept only the sure ones, and have the others checked.
from sklearn_thresh import TriageThresholder
from sklearn_thresh.plot import TriageDisplay

triage = TriageThresholder(context, min_precision=0.95, min_recall=0.95).fit(scores, y)
print(f"{triage.review_share_:.0%} of the cells go to review")
display = TriageDisplay.from_estimator(triage, new_scores, new_y)

# %%
# The most doubtful cell shows what the model weighs.
from sklearn_thresh.inspection import explain, review_queue
from sklearn_thresh.plot import ExplanationDisplay

row = review_queue(tagger, new_scores, budget=1)["row"][0]
print(explanation := explain(tagger, new_scores, row))
display = ExplanationDisplay(explanation).plot()

# %%
# In service there are no labels. Then a new scanner gives paler images.
from sklearn_thresh.inspection import drift_report, estimate_score

pale = pd.DataFrame(model.predict_proba(X_rest / 2), columns=tags.columns)
print(f"expected score: {estimate_score(tagger, new_scores).score:.3f}")
print("drift:", drift_report(tagger, new_scores).drifted)
print("drift in pale images:", drift_report(tagger, pale).drifted)

# %%
# The file holds the context model, the rules and the tags' names.
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from onnxruntime import InferenceSession

from sklearn_thresh import export_onnx

with TemporaryDirectory() as folder:
    export_onnx(tagger, path := Path(folder, "tagger.onnx"))
    session = InferenceSession(path.read_bytes())
names = json.loads(session.get_modelmeta().custom_metadata_map["labels"])
(labels,) = session.run(["labels"], {"scores": new_scores.to_numpy("float32")})
print(pd.DataFrame(labels, columns=names).head())
