"""
Tagging text
============

Raw text and lists of tags go in, and lists of tags come out.
"""

# %%
# The questions are made up here, so that nothing is downloaded. Each word comes from
# one of the question's tags, or is drawn from all words. To use real data in
# fastText's format, see :func:`~sklearn_thresh.datasets.load_fasttext_file`.
import numpy as np

from sklearn_thresh.model_selection import multilabel_train_test_split

WORDS = {
    "baking": "oven flour rise tin crust batter",
    "bread": "dough yeast loaf crust knead flour",
    "storage": "fridge freeze keep days jar spoil",
    "meat": "steak roast sear brine oven rare",
    "eggs": "yolk whisk boil poach shell batter",
    "coffee": "beans grind roast brew filter bitter",
    "knives": "blade sharpen steel edge slice grind",
    "pickling": "brine vinegar jar dill sour keep",
}
VOCABULARY = " ".join(WORDS.values()).split()
SHARES = np.array([30, 22, 16, 12, 8, 6, 4, 2]) / 100
rng = np.random.default_rng(0)


def make_question():
    tags = rng.choice(list(WORDS), rng.integers(1, 3), replace=False, p=SHARES).tolist()
    on_topic = " ".join(WORDS[tag] for tag in tags).split()
    words = [*rng.choice(on_topic, 4), *rng.choice(VOCABULARY, 5)]
    return " ".join(rng.permutation(words)), tags


texts, tags = zip(*(make_question() for _ in range(1000)), strict=True)
train_texts, test_texts, train_tags, test_tags = multilabel_train_test_split(
    texts, tags, random_state=0
)
print(train_texts[0], train_tags[0])

# %%
# The vectorizer sits inside the wrapped model, so each fold fits its own. Every
# question has a tag, which `min_labels` says.
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_thresh import CSCut, MultiLabelThresholdClassifier

svms = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LinearSVC(random_state=0)))
tagger = MultiLabelThresholdClassifier(svms, CSCut(min_labels=1), random_state=0)
tagger.fit(train_texts, train_tags)

for question in ["Why did my loaf not rise in the oven?", "Keep a jar of dill brine?"]:
    print(question, tagger.predict([question])[0])

# %%
# The result, and each tag's F1, beside those of the SVMs' own cut at 0.
from sklearn.preprocessing import MultiLabelBinarizer

from sklearn_thresh.metrics import micro_macro_f1_score
from sklearn_thresh.plot import LabelFrequencyDisplay

binarize = MultiLabelBinarizer(classes=tagger.classes_).fit_transform
y_test, tuned = binarize(test_tags), binarize(tagger.predict(test_texts))
untuned = tagger.predict_scores(test_texts) >= 0
print(f"F1 at 0:     {micro_macro_f1_score(y_test, untuned):.3f}")
print(f"F1 as tuned: {micro_macro_f1_score(y_test, tuned):.3f}")
display = LabelFrequencyDisplay.from_predictions(
    y_test,
    tuned,
    y_baseline=untuned,
    label_names=tagger.classes_,
    name="Tuned",
    baseline_name="Cut at 0",
)
