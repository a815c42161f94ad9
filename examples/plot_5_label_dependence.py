"""
Label dependence and the loss
=============================

One fitted chain gives three different answers, each the best for its own loss. The
labels here depend on each other in two ways, and only one of them matters.
"""

# %%
# Each pair of labels shares a cause. The features show the cause of "snow" and "ski",
# but not whether a photo is of the coast or of a town.
import numpy as np

rng = np.random.default_rng(0)
X = rng.normal(size=(4000, 2))
winter = 4 * X[:, 0] - 3
coast = 4 * np.sign(0.5 * X[:, 1] + rng.logistic(size=len(X)))
margins = {
    "snow": winter,
    "ski": winter - 1,
    "sea": coast - 1,
    "sand": coast - 3,
    "street": -coast - 1,
    "car": -coast - 3,
}
y = np.column_stack([m > rng.logistic(size=len(X)) for m in margins.values()])
X_train, X_test, y_train, y_test = X[:2000], X[2000:], y[:2000], y[2000:]

# %%
# Given the features, "snow" says nothing more about "ski". The other ties remain.
from sklearn.linear_model import LogisticRegression

from sklearn_thresh.plot import LabelDependenceDisplay

display = LabelDependenceDisplay.from_estimator(
    LogisticRegression(), X_train, y_train, label_names=list(margins), random_state=0
)

# %%
# The loss can be changed without a new fit. For Hamming loss, a joint model has nothing
# over one model a label. For the other two it has.
from sklearn.metrics import accuracy_score, f1_score, hamming_loss
from sklearn.multiclass import OneVsRestClassifier

from sklearn_thresh.multilabel import ProbabilisticClassifierChain

apart = OneVsRestClassifier(LogisticRegression()).fit(X_train, y_train)
chain = ProbabilisticClassifierChain(LogisticRegression()).fit(X_train, y_train)
guesses = {"one-vs-rest": apart.predict(X_test)}
for loss in ("hamming", "subset", "f1"):
    guesses[f"chain, {loss}"] = chain.set_params(loss=loss).predict(X_test)

print(f"{'':16}{'Hamming loss':>14}{'exact match':>14}{'F1 of rows':>14}")
for name, guess in guesses.items():
    f1 = f1_score(y_test, guess, average="samples", zero_division=1)
    hamming, exact = hamming_loss(y_test, guess), accuracy_score(y_test, guess)
    print(f"{name:16}{hamming:14.3f}{exact:14.3f}{f1:14.3f}")

# %%
# A dependency network can take some labels as given. Here we learn that a photo shows
# the sea.
from sklearn_thresh.multilabel import DependencyNetworkClassifier

network = DependencyNetworkClassifier(n_chains=64, random_state=0).fit(X_train, y_train)
known = np.full((2, len(margins)), np.nan)
known[1, list(margins).index("sea")] = 1
before, after = network.predict_proba(np.zeros((2, 2)), known=known)
for name, old, new in zip(margins, before, after, strict=True):
    print(f"{name:8}{old:.2f} -> {new:.2f}")
