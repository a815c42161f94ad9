"""
From raw text to tags, with a pretrained model
==============================================

Hotel reviews get topics: first with no true label, then with 200 labelled reviews, and
then with a guarantee on each review's recall. The script downloads a small
sentence-embedding model, and makes up its own reviews.

.. code-block:: sh

   pip install ".[embeddings]"
   python examples/zero_shot_tagging.py

It prints about this:

.. code-block:: text

   No labels:  F1 0.63
   200 labels: F1 0.98
   I have no complaints about the breakfast. I came for work. ['food']
   Guarantee:  recall 0.99, 2.0 tags a row

Made-up reviews are far easier than real ones. :ref:`The benchmarks <accuracy>` have
figures for real texts.
"""

# %%
# A review makes one to three remarks. Each is on a topic, which it seldom names.
import numpy as np

THINGS = {
    "food": "breakfast, coffee, buffet, soup, menu, pastry, dinner, omelette, dessert",
    "staff": "receptionist, waiter, manager, porter, concierge, doorman, owner, guide",
    "room": "bed, pillow, wardrobe, carpet, balcony, curtain, desk, mattress, minibar",
    "bathroom": "shower, towel, toilet, sink, soap, hair dryer, tap, tub, mirror",
    "price": "bill, deposit, nightly rate, surcharge, refund, discount, city tax",
    "location": "neighbourhood, way to the beach, view, street, walk into town, area",
    "transport": "shuttle, car park, taxi, garage, airport transfer, bus, rental bike",
    "internet": "wifi, signal, router, download speed, login page, video call",
}
VERDICTS = [
    "The {} was a real disappointment.",
    "We loved the {}.",
    "Nobody had warned us about the {}.",
    "My husband still talks about the {}.",
    "I have no complaints about the {}.",
    "They should do something about the {}.",
]
ASIDES = ["We stayed two nights.", "It rained all week.", "I came for work.", ""]
topics = np.array(list(THINGS))
shares = np.array([24, 20, 18, 12, 10, 8, 5, 3]) / 100
rng = np.random.default_rng(0)


def make_review():
    chosen = rng.choice(topics, rng.integers(1, 4), replace=False, p=shares)
    things = (rng.choice(THINGS[topic].split(", ")) for topic in chosen)
    remarks = [rng.choice(VERDICTS).format(thing) for thing in things]
    return " ".join([*remarks, rng.choice(ASIDES)]), np.isin(topics, chosen)


texts, y = map(np.array, zip(*(make_review() for _ in range(1000)), strict=True))

# %%
# One model embeds both the reviews and the names of the topics.
from sentence_transformers import SentenceTransformer

encode = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode
X, label_vectors = encode(texts.tolist()), encode(topics.tolist())
X, X_test, y, y_test = X[:500], X[500:], y[:500], y[500:]

# %%
# With no true label, all that we know is that a review has about two topics.
from sklearn.pipeline import make_pipeline, make_union

from sklearn_thresh import AutoThresholder, QuantileCut
from sklearn_thresh.scorers import KernelRidgeScorer, SimilarityScorer

cosines = SimilarityScorer(label_vectors)
tagger = make_pipeline(cosines, QuantileCut(labels_per_row=2)).fit(X)
print(f"No labels:  F1 {tagger.score(X_test, y_test):.2f}")

# %%
# With 200 labelled reviews, a second scorer learns what the names do not say.
scorers = make_union(cosines, KernelRidgeScorer())
tagger = make_pipeline(scorers, AutoThresholder(random_state=0)).fit(X[:200], y[:200])
print(f"200 labels: F1 {tagger.score(X_test, y_test):.2f}")

print(texts[-1], topics[tagger.predict(X_test[-1:])[0] == 1].tolist())

# %%
# Now a new review must get 98% of its topics, in expectation. An exact guarantee needs
# rows that the scorers did not learn from, so 300 more reviews are labelled for it.
from sklearn_thresh.metrics import PrecisionAtRecall

target = PrecisionAtRecall(0.98, average="samples", confidence="expected")
cut = AutoThresholder(metric=target, random_state=0)
cut.fit(tagger[0].transform(X[200:]), y[200:])

predicted = cut.predict(tagger[0].transform(X_test))
recall = np.mean((predicted * y_test).sum(axis=1) / y_test.sum(axis=1))
print(f"Guarantee:  recall {recall:.2f}, {predicted.sum(axis=1).mean():.1f} tags a row")
