"""
New tags, from their names alone
================================

Twenty tags join a site that has no questions with them yet. A two-tower scorer finds
their questions by the tags' names, and is compared with plain cosine similarity.

This example is not run with the manual, because it needs a download and real data:

.. code-block:: sh

   pip install ".[embeddings]"
   python examples/new_tags.py FOLDER

FOLDER holds ``cooking.train`` and ``cooking.valid``, the questions of Cooking Stack
Exchange (CC BY-SA) as fastText's tutorial splits them.
"""

# %%
# Pretend that nobody has judged the new tags: their columns of `y` are NaN. They are
# drawn from the tags that are common enough to be measured.
import sys
from pathlib import Path

import numpy as np

from sklearn_thresh.datasets import load_fasttext_file

folder = Path(sys.argv[1])
train = load_fasttext_file(folder / "cooking.train")
test = load_fasttext_file(folder / "cooking.valid", target_names=train.target_names)

y, y_test = train.target.toarray().astype(np.float32), test.target.toarray()
common = np.flatnonzero(y.sum(axis=0) >= 30)
is_new = np.isin(range(y.shape[1]), np.random.default_rng(0).choice(common, 20, False))
y[:, is_new] = np.nan

# %%
# One model embeds both the questions and the names of the tags.
from sentence_transformers import SentenceTransformer

encode = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode
X, X_test = encode(list(train.data)), encode(list(test.data))
names = encode([name.replace("-", " ") for name in train.target_names])

# %%
# Both ways end in one global cut. It is tuned on the old tags, and serves the new ones.
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_thresh import SCut
from sklearn_thresh.metrics import micro_f1_score
from sklearn_thresh.scorers import TwoTowerScorer

scorers = {
    "Cosine similarity": FunctionTransformer(cosine_similarity, kw_args={"Y": names}),
    "Two towers": TwoTowerScorer(names, top_k=None, random_state=0),
}
for name, scorer in scorers.items():
    tagger = make_pipeline(scorer, SCut(metric="f1_micro")).fit(X, y)
    scores, predicted = scorer.transform(X_test), tagger.predict(X_test)
    print(
        f"{name}: micro-F1",
        f"{micro_f1_score(y_test[:, ~is_new], predicted[:, ~is_new]):.3f} on old tags,",
        f"{micro_f1_score(y_test[:, is_new], predicted[:, is_new]):.3f} on new tags;",
        "mean average precision",
        f"{average_precision_score(y_test[:, is_new], scores[:, is_new]):.3f} on those",
    )
