"""Label scores from a network with one of several heads."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._core.examples import Examples
from .._core.params import check_number, check_option, check_order
from .._core.skorch_params import takes_skorch_keywords
from .._core.sparse import as_indicator, canonical_csr, keep_entries
from .._core.typing import Array, MatrixLike, Seed
from ..metrics import ratio
from ..model_selection import holdout_split
from ._trained import BaseNeuralScorer

if TYPE_CHECKING:
    from ._torch import Network

HEADS = (
    "independent",
    "meta_labels",
    "label_space",
    "chain",
    "rethink",
    "attention",
    "sequence",
)
# These have a weight for each pair of labels.
QUADRATIC_HEADS, MOST_LABELS = ("label_space", "chain", "rethink"), 2000
_THRESHOLD_SHARE = 0.1


class NeuralScorer(BaseNeuralScorer):
    """Score labels with a network of one hidden layer and a choice of heads.

    Every head gives each label's probability. `fit_transform` scores each fold with a
    network that was trained on the others. Read more in :ref:`neural_scorers`.

    Parameters
    ----------
    head : str, default="independent"
        How the labels are read from the hidden layer. Those with a star have a weight
        for each pair of labels, and take at most 2,000 labels.

        - "independent": a sigmoid for each label.
        - "meta_labels": a softmax over the combinations of each three labels [1]_.
        - "label_space" (*): half of the labels feed the other half [2]_.
        - "chain" (*): each label reads the probabilities of those before it [3]_.
        - "rethink" (*): all probabilities are refined in two more steps [4]_.
        - "attention": each label attends to the row's features [5]_.
        - "sequence": a recurrent decoder emits the true labels one by one [6]_.

    hidden_dim : int, default=256
        Width of the hidden layer.
    activation : {"relu", "identity"}, default="relu"
        Of the hidden layer. With "identity", the independent head is fastText's model.
    dropout : float, default=0.5
        Share of the hidden units that a training row loses.
    input_dropout : float, default=0.1
        Share of the features that it loses.
    learning_rate : float, default=0.01
        NAdam's highest step size. It falls to zero by the last epoch.
    batch_size : int or "auto", default="auto"
        Rows for each step. "auto" takes from 16 to 256, by the number of rows.
    max_iter : int, default=15
        Number of epochs.
    order : array-like of shape (n_labels,), default=None
        The labels, by name or position, in the order in which a head takes them. By
        default the most frequent come first, and "meta_labels" puts those that occur
        together side by side.
    beam_width : int, default=8
        Number of sequences that the "sequence" head follows for each row.
    learn_thresholds : bool, default=False
        Whether a recurrent meta-learner sets thresholds for micro-F1 while the network
        trains [7]_. It takes a tenth of the rows for that, and makes `predict` work.
    top_k : int or None, default=None
        Keep only this many scores for each row, in a sparse matrix.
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
    order_ : ndarray of shape (n_labels,)
        The labels' positions in `y`, in the order of the head.
    thresholds_ : ndarray of shape (n_labels,)
        The meta-learner's last thresholds. Only with `learn_thresholds`.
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
    .. [1] C. Li et al., "DeepBE: Learning Deep Binary Encoding for Multi-label
       Classification", 2016.
    .. [2] M. Cisse, M. Al-Shedivat and S. Bengio, "ADIOS: Architectures Deep In Output
       Space", 2016.
    .. [3] L. Li et al., "Multi-label Text Categorization with Joint Learning
       Predictions-as-Features Method", 2015.
    .. [4] Y.-Y. Yang et al., "Deep Learning with a Rethinking Structure for Multi-label
       Classification", 2019.
    .. [5] S. Liu et al., "Query2Label", 2021; T. Ridnik et al., "ML-Decoder", 2023.
    .. [6] J. Nam et al., "Maximizing Subset Accuracy with Recurrent Neural Networks in
       Multi-label Classification", 2017.
    .. [7] J. Wu, W. Xiong and W. Y. Wang, "Learning to Learn and Predict: A
       Meta-Learning Approach for Multi-Label Classification", 2019.

    Examples
    --------
    The second label is true if exactly one feature is, which no linear model can learn:

    >>> from sklearn_thresh.scorers import NeuralScorer
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [[0, 0], [0, 1], [1, 1], [1, 0]]
    >>> NeuralScorer(random_state=0).fit(X * 10, y * 10).transform(X).round()
    array([[0., 0.],
           [0., 1.],
           [1., 1.],
           [1., 0.]], dtype=float32)
    """

    @takes_skorch_keywords
    def __init__(
        self,
        head: str = "independent",
        *,
        hidden_dim: int = 256,
        activation: str = "relu",
        dropout: float = 0.5,
        input_dropout: float = 0.1,
        learning_rate: float = 0.01,
        batch_size: int | str = "auto",
        max_iter: int = 15,
        order: MatrixLike = None,
        beam_width: int = 8,
        learn_thresholds: bool = False,
        top_k: int | None = None,
        cv: Any = 5,
        skorch_params: dict[str, Any] | None = None,
        device: Any = "cpu",
        n_jobs: int | None = None,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.head = head
        self.hidden_dim = hidden_dim
        self.activation = activation
        self.dropout = dropout
        self.input_dropout = input_dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.order = order
        self.beam_width = beam_width
        self.learn_thresholds = learn_thresholds
        self.top_k = top_k
        self.cv = cv
        self.skorch_params = skorch_params
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    @available_if(lambda self: self.learn_thresholds)
    def predict(self, X: MatrixLike) -> MatrixLike:
        """Select the labels that reach their thresholds; needs `learn_thresholds`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Features.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_samples, n_labels)
            An indicator matrix, which is sparse if `top_k` is set.
        """
        check_is_fitted(self, "thresholds_")
        scores = self._new_scores(X)
        if not sp.issparse(scores):
            return (scores >= self.thresholds_).astype(np.int32)
        is_kept = scores.data >= self.thresholds_[scores.indices]
        return self._format(
            as_indicator(keep_entries(scores, is_kept)), for_frame=False
        )

    def _network_class(self) -> type["Network"]:
        from ._torch import NETWORKS

        return NETWORKS[self._head]

    def _check_params(self, n_labels: int) -> None:
        super()._check_params(n_labels)
        check_option("head", self.head, HEADS)
        check_number("beam_width", self.beam_width, low=1, integer=True)
        check_option("learn_thresholds", self.learn_thresholds, (True, False))
        if self.head in QUADRATIC_HEADS and n_labels > MOST_LABELS:
            raise ValueError(
                f"head={self.head!r} has a weight for each pair of labels, and takes "
                f"at most {MOST_LABELS:,} labels; got {n_labels:,}. Use "
                "head='independent' or TwoTowerScorer."
            )

    def _params_by_position(self, labels: Array) -> dict[str, Any]:
        return {} if self.order is None else {"order": check_order(self.order, labels)}

    def _learn(self, data: Examples, rng: np.random.Generator) -> None:
        from ._torch import ThresholdLearner, grouped_order

        self._head = self.head
        rates = ratio(data.positives, data.label_totals)
        order = np.argsort(-rates, kind="stable")
        if self.order is not None:
            order = check_order(self.order, self.classes_)
        elif self.head == "meta_labels":
            order = grouped_order(data.y, order)
        self.order_, data = order, _in_order(data, order)
        self.__dict__.pop("thresholds_", None)
        if not self.learn_thresholds:
            self._train(data, rng, beam_width=self.beam_width)
            return
        # Stratifying would keep the rarest labels out of the held-out rows.
        blank, seed = sp.csr_array((data.n_samples, 1)), int(rng.integers(2**31))
        train, held_out = holdout_split(blank, _THRESHOLD_SHARE, data.groups, seed)
        learner = ThresholdLearner(data.take(held_out if len(held_out) else train), rng)
        self._train(data.take(train), rng, (learner,), beam_width=self.beam_width)
        self.thresholds_ = learner.thresholds()[np.argsort(order)]

    def _probabilities(self, network: "Network", X: MatrixLike) -> Array:
        return super()._probabilities(network, X)[:, np.argsort(self.order_)]


def _in_order(data: Examples, order: Array) -> Examples:
    unknown = None if data.unknown is None else canonical_csr(data.unknown[:, order])
    return replace(data, y=canonical_csr(data.y[:, order]), unknown=unknown)
