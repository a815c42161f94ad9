"""One-vs-rest that fits each label on the rows where it is known."""

from typing import Any, Self

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils.parallel import Parallel, delayed

from .._core.examples import Examples
from .._core.responses import copy_feature_attributes
from .._core.targets import check_truth
from .._core.typing import MatrixLike


class KnownRowsOneVsRest(OneVsRestClassifier):
    """A `OneVsRestClassifier` whose `y` may hold NaN. It predicts as any other."""

    def fit(self, X: MatrixLike, y: MatrixLike, **fit_params: Any) -> Self:
        truth = check_truth(y)
        data = Examples(X, truth.y, params=fit_params)
        true = truth.y.T.tocsr()
        unknown = 0 * true if truth.unknown is None else truth.unknown.T.tocsr()
        self.estimators_ = Parallel(n_jobs=self.n_jobs, verbose=self.verbose)(
            delayed(_fit_label)(self.estimator, data, true[[label]], unknown[[label]])
            for label in range(truth.n_labels)
        )
        self.label_binarizer_ = LabelBinarizer(sparse_output=True)
        self.classes_ = self.label_binarizer_.fit(truth.y[:2].toarray()).classes_
        copy_feature_attributes(self.estimators_[0], self)
        return self


def _fit_label(estimator: Any, data: Examples, true: Any, unknown: Any) -> Any:
    rows = np.flatnonzero(unknown.toarray() == 0)
    known, target = data.take(rows), true.toarray().T[rows]
    # It fits any estimator on one column, and hands on parameters as they are routed.
    wrapper = MultiOutputRegressor(estimator).fit(known.X, target, **known.params)
    return wrapper.estimators_[0]
