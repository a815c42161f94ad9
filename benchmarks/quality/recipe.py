"""The most accurate models here, from features to label sets."""

from sklearn.feature_extraction import text
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer
from sklearn.svm import LinearSVC

from sklearn_thresh import MultiLabelThresholdClassifier
from sklearn_thresh.scorers import KNeighborsScorer, NeuralScorer


def sparse_svm(C):
    return OneVsRestClassifier(LinearSVC(penalty="l1", C=C, tol=0.01, random_state=0))


def for_word_counts():
    tfidf = text.TfidfTransformer()
    models = [
        make_pipeline(Binarizer(), sparse_svm(C=0.1)),
        make_pipeline(tfidf, KNeighborsScorer()),
        make_pipeline(tfidf, NeuralScorer("attention", random_state=0)),
    ]
    return MultiLabelThresholdClassifier(models, random_state=0)


def for_short_texts():
    ngrams = text.TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True
    )
    models = [
        make_pipeline(text.CountVectorizer(binary=True), sparse_svm(C=0.2)),
        make_pipeline(ngrams, KNeighborsScorer()),
        make_pipeline(ngrams, NeuralScorer(random_state=0)),
    ]
    return MultiLabelThresholdClassifier(models, random_state=0)
