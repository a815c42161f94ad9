"""Label scores as products of a row's embedding with a label's."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.preprocessing import normalize

from .._core.examples import Examples
from .._core.output import check_dense_size
from .._core.params import check_number
from .._core.skorch_params import takes_skorch_keywords
from .._core.typing import Array, MatrixLike, Seed
from ._features import Features
from ._label_features import check_label_features
from ._trained import BaseNeuralScorer

if TYPE_CHECKING:
    from ._torch import Network


class TwoTowerScorer(BaseNeuralScorer):
    """Score labels by the product of a row's embedding and a label's.

    A training step sees its rows' true labels and a sample of the others [1]_, so it
    costs about the same for any number of labels. With `label_features`, labels without
    training rows are scored too [2]_. Read more in :ref:`two_towers`.

    Parameters
    ----------
    label_features : {array-like, sparse matrix} of shape (n_labels, n), default=None
        A row of numbers that describes each label, such as the embedding of its name.
        A pandas frame's index is matched with the labels' names. If the rows of `X` are
        as wide, their cosine with a description is evidence too.
    hidden_dim : int, default=256
        Length of the embeddings.
    activation : {"relu", "identity"}, default="relu"
        Of the hidden layer. It gives the rows' embeddings.
    dropout : float, default=0.5
        Share of the hidden units that a training row loses.
    input_dropout : float, default=0.1
        Share of the features that it loses.
    n_negatives : int, default=256
        Number of labels that a step samples, beside those that its rows have.
    learning_rate : float, default=0.01
        NAdam's highest step size. It falls to zero by the last epoch.
    batch_size : int or "auto", default="auto"
        Rows for each step. "auto" takes from 16 to 256, by the number of rows.
    max_iter : int, default=15
        Number of epochs.
    top_k : int or None, default=100
        Number of probabilities kept for each row, in a sparse matrix. None gives all of
        them, as an array.
    cv : int, splitter or iterable, default=5
        Folds of `fit_transform`. An integer means shuffled iterative stratification.
    skorch_params : dict, default=None
        Nested parameters of the optimizer, NAdam. They can also be set one by one, as
        in ``set_params(optimizer__weight_decay=0.01)``.
    device : str or torch.device, default="cpu"
        Where to train. The fitted model scores on the CPU.
    n_jobs : int, default=None
        Number of folds fitted at once.
    verbose : int, default=0
        Whether to show a progress bar.
    random_state : int, RandomState or None, default=None
        Seed of the training and the folds.

    Attributes
    ----------
    loss_curve_ : list of float
        Each epoch's mean loss for a training row.
    n_iter_ : int
        Number of epochs run.
    classes_ : ndarray of shape (n_labels,)
        The labels' names if `y` was a frame, or else their indices.
    n_features_in_ : int
        Number of features.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Names of the features, if they all are strings.

    References
    ----------
    .. [1] J. Yang et al., "Mixed Negative Sampling for Learning Two-tower Neural
       Networks in Recommendations", 2020.
    .. [2] D. Iliadis, B. De Baets and W. Waegeman, "Multi-target Prediction for Dummies
       Using Two-branch Neural Networks", 2022.

    Examples
    --------
    No row is known to have the last label, but its description finds one:

    >>> from numpy import nan
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn_thresh.scorers import TwoTowerScorer
    >>> texts = ["rye bread", "dark beer", "green tea"]
    >>> y = [[1, 0, nan], [0, 1, nan], [0, 0, nan]]
    >>> words = CountVectorizer().fit(texts)
    >>> X, names = words.transform(texts), words.transform(["bread", "beer", "tea"])
    >>> scorer = TwoTowerScorer(names, top_k=None, random_state=0).fit(X, y)
    >>> texts[scorer.transform(X)[:, 2].argmax()]
    'green tea'
    """

    @takes_skorch_keywords
    def __init__(
        self,
        label_features: MatrixLike = None,
        *,
        hidden_dim: int = 256,
        activation: str = "relu",
        dropout: float = 0.5,
        input_dropout: float = 0.1,
        n_negatives: int = 256,
        learning_rate: float = 0.01,
        batch_size: int | str = "auto",
        max_iter: int = 15,
        top_k: int | None = 100,
        cv: Any = 5,
        skorch_params: dict[str, Any] | None = None,
        device: Any = "cpu",
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.label_features = label_features
        self.hidden_dim = hidden_dim
        self.activation = activation
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.n_negatives = n_negatives
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.top_k = top_k
        self.cv = cv
        self.skorch_params = skorch_params
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _network_class(self) -> type["Network"]:
        from ._torch import TwoTowers

        return TwoTowers

    def _check_params(self, n_labels: int) -> None:
        super()._check_params(n_labels)
        check_number("n_negatives", self.n_negatives, low=1, integer=True)

    def _fit_features(self, X: MatrixLike) -> Features:
        if self.label_features is None:
            return Features.fit(X)
        # A new label's word may be in no training row, and still match a new row.
        described = check_label_features(self.label_features, self.classes_)
        self._shares_space = described.shape[1] == X.shape[1]
        return Features.fit(X, described if self._shares_space else None)

    def _learn(self, data: Examples, rng: np.random.Generator) -> None:
        options: dict[str, Any] = {"n_negatives": self.n_negatives}
        if self.label_features is not None:
            described = check_label_features(self.label_features, self.classes_)
            features = Features.fit(described)
            shape = len(features.columns), self.hidden_dim
            check_dense_size(shape, 16, "Lower hidden_dim.")
            options["descriptions"] = features.transform(described)
            if self._shares_space:
                in_row_space = Features(**self._features).transform(described)
                options["directions"] = normalize(in_row_space)
        self._train(data, rng, **options)

    def _params_by_position(self, labels: Array) -> dict[str, Any]:
        if self.label_features is None:
            return {}
        return {"label_features": check_label_features(self.label_features, labels)}
