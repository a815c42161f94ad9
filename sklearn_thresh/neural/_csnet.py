"""A per-label cut as a network of one layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from .._core.ordering import top_k
from .._core.output import stack_rows
from .._core.params import check_number, check_option, make_rng
from .._core.scores import Scores
from .._core.skorch_params import takes_skorch_keywords
from .._core.sparse import canonical_csr, segment_blocks, segment_ids, with_data
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._description import Description, describe
from ..cuts import CSCut, DSCut, RCut
from ..metrics import Metric, Objective
from ._base import BaseNet
from ._cut_path import fit_cut, fit_slope, reach_of, thresholds_of
from ._inputs import join_scorers
from ._residual import Residual
from ._weights import (
    Weights,
    check_trainable,
    cooccurrence_embeddings,
    without_rare_labels,
)


class CSNet(BaseNet):
    """A per-label cut as a network of one layer, which may be made dense.

    With identity weights and the negated thresholds as its bias, it predicts exactly as
    its cut does, and needs no training. With `dense=True` it starts from there and
    trains all n_labels x n_labels weights, which is refused above 26,754 labels.
    `hidden_dim` and `n_links` give two trained forms that grow only with n_labels.
    With an `RCut` or a `DSCut` as its cut, the layer reads each row's scores sorted.

    Parameters
    ----------
    cut : SCut, CSCut, RCut, DSCut or a FrozenEstimator of one, default=None
        By default a `CSCut` for `metric` and `scaling`. The trained forms need an
        `SCut` or a `CSCut`.
    dense : bool, default=False
        Whether every score is connected to every label, and trained. The parameters
        from `learning_rate` on, and `threshold`, apply only to a trained form.
    hidden_dim : int, default=None
        Train one narrow hidden layer of this width, beside the cut.
    n_links : int, default=None
        Train sparse weights: each score reaches its own label, and this many of those
        that are most often true with it.
    threshold : float or "auto", default="auto"
        The probability from which a label is selected. "auto" tunes it for `metric` on
        the validation rows; 0.5 is the paper's.
    scaling : {"auto", "max", "sigmoid"} or None, default="auto"
        The default cut's scaling. "auto" is "max" for non-negative scores and "sigmoid"
        for signed ones.
    metric : str, objective or callable, default="f1_micro_macro"
        What the threshold is tuned for and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its likeliest other ones.
    max_labels : int, default=None
        A row with more labels keeps its likeliest ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    learning_rate : float, default=0.003
        The optimizer's step size.
    alpha : float, default=0.0
        L2 penalty on the weights between different labels, against the loss summed
        over rows and labels.
    batch_size : int or "auto", default="auto"
        Rows in a step. "auto" is a sixteenth of the training rows, from 16 to 256.
    max_iter : int, default=100
        The most epochs.
    early_stopping : bool or "score", default=True
        True keeps the epoch of least validation loss, "score" that of the best
        validation `metric`, and False the last of `max_iter`.
    validation_fraction : float, default=0.15
        Share of the rows held out, unless neither `early_stopping` nor `threshold`
        needs any.
    n_iter_no_change : int, default=5
        Epochs without a clear gain after which training stops.
    optimizer : torch.optim.Optimizer subclass, default=None
        By default NAdam. Training on candidates needs one that takes sparse gradients.
    criterion : torch.nn.Module or subclass, default=None
        A loss of logits and 0/1 targets; by default binary cross-entropy. To be
        weighted, it must return one value for each cell.
    skorch_callbacks : list of skorch callbacks, default=None
        For example a learning rate schedule. Each fit uses shallow copies.
    skorch_params : dict, default=None
        Nested parameters of the optimizer, the criterion and the callbacks. They can
        also be set one by one, as in ``set_params(optimizer__weight_decay=0.01)``.
    device : str or torch.device, default="cpu"
        Where to train. Prediction is always on the CPU.
    mixed_precision : bool or "auto", default="auto"
        Whether training's large matrix products round to bfloat16. "auto" does so on
        CPUs with AVX-512 BF16. Weights and predictions stay float32.
    verbose : int, default=0
        Above 0, show a progress bar.
    random_state : int or RandomState, default=None
        Fixes the split, the first weights, the batches and dropout.

    Attributes
    ----------
    cut_ : thresholder
        The fitted cut.
    coef_ : {csr_array, ndarray} of shape (n_labels, n_labels)
        The layer computes ``s @ coef_.T + intercept_``.
    intercept_ : ndarray of shape (n_labels,)
        The layer's bias.
    hidden_ : dict of arrays
        With `hidden_dim`, the weights in place of `coef_` and `intercept_`.
    threshold_, history_, best_epoch_
        As in :class:`ThresNet`; only for a trained form.
    n_iter_ : int
        Passes over the training rows.

    See Also
    --------
    ThresNetCSS : Grows linearly with the number of labels.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, section 4.1.

    Examples
    --------
    >>> from sklearn_thresh import CSCut, CSNet
    >>> scores, y = [[9, 1], [7, 3], [5, 1]], [[1, 0], [0, 1], [0, 0]]
    >>> CSNet(CSCut(shrinkage=0)).fit(scores, y).intercept_
    array([-8., -2.])
    """

    @takes_skorch_keywords
    def __init__(
        self,
        cut: Any = None,
        *,
        dense: bool = False,
        hidden_dim: int | None = None,
        n_links: int | None = None,
        threshold: float | str = "auto",
        scaling: str | None = "auto",
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        learning_rate: float = 0.003,
        alpha: float = 0.0,
        batch_size: int | str = "auto",
        max_iter: int = 100,
        early_stopping: bool | str = True,
        validation_fraction: float = 0.15,
        n_iter_no_change: int = 5,
        optimizer: Any = None,
        criterion: Any = None,
        skorch_callbacks: Sequence[Any] | None = None,
        skorch_params: dict[str, Any] | None = None,
        device: Any = "cpu",
        mixed_precision: bool | str = "auto",
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.cut = cut
        self.dense = dense
        self.hidden_dim = hidden_dim
        self.n_links = n_links
        self.threshold = threshold
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.optimizer = optimizer
        self.criterion = criterion
        self.skorch_callbacks = skorch_callbacks
        self.skorch_params = skorch_params
        self.device = device
        self.mixed_precision = mixed_precision
        self.verbose = verbose
        self.random_state = random_state

    def _will_offer(self, method: str) -> bool:
        return self._n_forms > 0 and super()._will_offer(method)

    @property
    def _n_forms(self) -> int:
        """How many of the trained forms were asked for."""
        return (
            bool(self.dense)
            + (self.hidden_dim is not None)
            + (self.n_links is not None)
        )

    def _fit(self, data: TrainingSet, objective: Objective) -> None:
        check_option("dense", self.dense, (True, False))
        check_number("hidden_dim", self.hidden_dim, low=1, integer=True, also=[None])
        check_number("n_links", self.n_links, low=0, integer=True, also=[None])
        if self._n_forms > 1:
            raise ValueError("Set only one of dense, hidden_dim and n_links.")
        settings, n_labels = self._check_settings(), data.n_labels
        if not self._n_forms:
            self._fit_cut(data)
            self.coef_ = sp.eye_array(n_labels, dtype=np.float32, format="csr")
            self.intercept_, self.n_iter_ = -_layer_thresholds(self.cut_), 1
            return
        if self.dense:
            check_trainable(
                (n_labels, n_labels), "Use hidden_dim, n_links or ThresNetCSS."
            )
        rng = make_rng(self.random_state)
        train, tuner = self._hold_out(data, objective, int(rng.integers(2**31)))
        self._fit_cut(train)
        start = self._steepened_cut(train, rng)
        if start.coefs:
            self.hidden_: dict[str, Any] = {}
            settings = settings._replace(has_residual=True, train_gains=True)
        self._train(start, train, tuner, settings, rng)

    def _fit_cut(self, data: TrainingSet) -> None:
        limits: Any = {"min_labels": self.min_labels, "max_labels": self.max_labels}
        default = CSCut(scaling=self.scaling_, metric=self.metric, **limits)
        self.cut_ = fit_cut(
            default if self.cut is None else self.cut, data, by_rank=not self._n_forms
        )
        self.scaling_ = self.cut_.scaling_

    def _steepened_cut(self, data: TrainingSet, rng: np.random.Generator) -> Weights:
        """Return the cut as a network, at the slope that fits the labels best."""
        reach = reach_of(self.cut_, data.scores)
        gain, intercept = fit_slope(self.cut_, data, reach)
        thresholds = np.clip(thresholds_of(self.cut_), -reach, reach)
        ones = np.ones(data.n_labels, dtype=np.float32)
        intercepts = (intercept - gain * thresholds).astype(np.float32)
        if self.dense:
            return Weights(np.diag(gain * ones), [], [intercepts], ones, None)
        if self.n_links is not None:
            links = _usual_partners(without_rare_labels(data.y), self.n_links)
            is_own = links.indices == segment_ids(links.indptr)
            table = with_data(links, np.float32(gain) * is_own)
            return Weights(table, [], [intercepts], ones, None)
        # An identity layer lets the usual machinery put the ReLU after the first one.
        dim = int(self.hidden_dim or 1)
        check_trainable((2 * data.n_labels + dim, dim), "Lower hidden_dim.")
        coefs = [
            np.eye(dim, dtype=np.float32),
            np.zeros((data.n_labels, dim), np.float32),
        ]
        table = cooccurrence_embeddings(data.y, dim, rng)
        return Weights(
            table, coefs, [np.zeros(dim, np.float32), intercepts], gain * ones, None
        )

    def _residual(self, parts: list[Scores], seen: TrainingSet | None) -> Residual:
        nothing = super()._residual(parts, seen)
        if not hasattr(self, "hidden_"):
            return nothing
        # The cut's own weights run past the hidden layer.
        return nothing._replace(scored=join_scorers(parts, (self.scaling_,)))

    @property
    def _weights(self) -> Weights:
        if hasattr(self, "hidden_"):
            return Weights(**self.hidden_)
        ones = np.ones_like(self.intercept_)
        return Weights(self.coef_.T, [], [self.intercept_], ones, None)

    def _keep_weights(self, weights: Weights) -> None:
        self.intercept_ = weights.intercepts[-1]
        if weights.coefs:
            self.hidden_ = weights._asdict()
            self.coef_ = sp.diags_array(weights.gains, format="csr")
        else:
            table: Any = weights.embeddings.T
            self.coef_ = table.tocsr() if sp.issparse(table) else table

    def _describe(self) -> Description:
        if hasattr(self, "logit_threshold_"):
            return super()._describe()
        return self._around(describe(self.cut_))._replace(model=self)


def _layer_thresholds(cut: Any) -> Array:
    """Return a threshold for each input: a label, or a place in the sorted row."""
    places = np.arange(len(cut.classes_))
    if isinstance(cut, RCut) and hasattr(cut, "n_labels_"):
        return np.where(places < cut.n_labels_, -np.inf, np.inf)
    if isinstance(cut, DSCut) and cut.thresholds_.ndim == 1:
        return np.append(cut.thresholds_, np.inf).take(places, mode="clip")
    if isinstance(cut, RCut | DSCut):
        raise ValueError(
            f"{cut!r} is not one layer on sorted scores. Use it by itself."
        )
    return thresholds_of(cut)


def _usual_partners(y: sp.csr_array, n_partners: int) -> sp.csr_array:
    """Mark each label, and those that are most often true with it."""
    n_labels, holders = y.shape[1], y.T.tocsr()
    own = sp.eye_array(n_labels, dtype=np.float32, format="csr") * (y.shape[0] + 1)
    blocks = [
        top_k(canonical_csr(holders[labels] @ y + own[labels]), n_partners + 1)
        for labels, _, _ in segment_blocks(holders.indptr, 2**15)
    ]
    return stack_rows(blocks)
