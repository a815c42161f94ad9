"""The network that thresholds through label embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import logit

from .._core.skorch_params import takes_skorch_keywords
from .._core.training import TrainingSet
from .._core.typing import MatrixLike, Seed
from ..metrics import Metric
from ._embedding import EmbeddingNet
from ._output import Tuner
from ._settings import Settings
from ._weights import Weights


class ThresNet(EmbeddingNet):
    """Choose labels from the pattern of all of a row's scores.

    The scaled scores weight the labels' embeddings, and two hidden layers turn their
    sum into a probability for each label. So it can recover a label that was not
    scored. `X` may hold several scorers' scores side by side.

    Parameters
    ----------
    embedding_dim : int or "auto", default="auto"
        Width of the embeddings and the two hidden layers. "auto" is that of
        `embeddings` if given, 32 above 20,000 labels, and otherwise 128.
    threshold : float or "auto", default="auto"
        The probability from which a label is selected. "auto" tunes it for `metric` on
        the validation rows; 0.5 is the paper's.
    scaling : {"auto", "max", "sigmoid"} or None, default="auto"
        Applied to each scorer's scores before the embeddings. "auto" is "max" for non-
        negative scores and "sigmoid" for signed ones.
    metric : str, objective or callable, default="f1_micro_macro"
        What the threshold is tuned for and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its likeliest other ones.
    max_labels : int, default=None
        A row with more labels keeps its likeliest ones.
    sparse_output : bool or "auto", default="auto"
        Whether predictions are sparse; "auto" follows the `y` given to `fit`.
    embeddings : array-like of shape (n_labels, embedding_dim), default=None
        Label embeddings to start from; a pandas frame is aligned by its index. By
        default labels that are true together start out alike.
    init : {"cooccurrence", "random"}, default="cooccurrence"
        By default, labels that are true together start with like embeddings, and the
        output layer starts silent. "random" draws every weight, as the paper does.
    freeze_embeddings : bool, default=False
        Whether the embeddings stay as they start.
    hierarchy : dict or matrix of shape (n_labels, n_labels), default=None
        Each child label's parent or parents, or a 1 at ``[child, parent]``. It becomes
        a sparse first layer, which passes a learned share of each score to the parents.
    hierarchy_cost : float, default=0.0
        Extra weight in the loss of a wrong label, for each of its ancestors that is
        wrong too.
    include_ancestors : bool, default=False
        Whether predicted and true labels bring their ancestors with them, which makes
        `metric` hierarchical.
    n_negatives : int, "auto" or None, default="auto"
        A number trains on candidates: each row's scored and true labels, and so many
        random others. Only scored labels are then predicted. None uses all labels.
        "auto" is 16 above 20,000 labels, and otherwise None.
    dropout : float, default=0.2
        Share of the last hidden layer that a training step drops.
    input_dropout : float, default=0.2
        Share of the scores that a training step hides from the embeddings.
    learning_rate : float, default=0.003
        The optimizer's step size.
    alpha : float, default=0.0
        L2 penalty on the output layer's weights, against the loss summed over rows and
        labels. So it holds back rare labels most.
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
    warm_start : bool, default=False
        Whether `fit` goes on from the last fit's weights, on the same columns.
    verbose : int, default=0
        Above 0, show a progress bar.
    random_state : int or RandomState, default=None
        Fixes the split, the first weights, the batches and dropout.

    Attributes
    ----------
    embeddings_ : ndarray of shape (n_scorers * n_labels, embedding_dim)
        The label embeddings.
    coefs_, intercepts_ : list of 3 ndarray
        The dense layers, each of which computes ``h @ coef.T + intercept``.
    hierarchy_weights_ : csr_array or None
        The sparse first layer, which computes ``s + s @ hierarchy_weights_``.
    threshold_ : float
        The probability from which a label is selected.
    logit_offsets_ : ndarray of shape (n_labels,)
        Added to the threshold's logit for each label. They are 0 unless `metric`
        averages over labels and the threshold is tuned.
    history_ : dict of ndarray of shape (`n_iter_` + 1,)
        "train_loss", "valid_loss" and "valid_score"; index 0 is before training.
    best_epoch_ : int
        The index in `history_` of the weights that were kept.
    n_iter_ : int
        Number of epochs run.

    See Also
    --------
    ThresNetCSS : Adds each label's own score, and is usually better on real data.

    References
    ----------
    K. Draszawka and J. Szymański, "From Scores to Predictions in Multi-Label
    Classification: Neural Thresholding Strategies", 2023, Equation 14.

    Examples
    --------
    >>> from sklearn_thresh import ThresNet
    >>> from sklearn_thresh.datasets import make_label_scores
    >>> scores, y = make_label_scores(
    ...     500, n_labels=60, n_patterns=4, sparsity=0.8, fnr=0.3, random_state=0
    ... )
    >>> net = ThresNet(metric="f1_micro", max_iter=10, random_state=0)
    >>> net.fit(scores[:400], y[:400]).score(scores[400:], y[400:]) > 0.95
    True
    """

    @takes_skorch_keywords
    def __init__(
        self,
        embedding_dim: int | str = "auto",
        *,
        threshold: float | str = "auto",
        scaling: str | None = "auto",
        metric: Metric = "f1_micro_macro",
        min_labels: int = 0,
        max_labels: int | None = None,
        sparse_output: bool | str = "auto",
        embeddings: MatrixLike = None,
        init: str = "cooccurrence",
        freeze_embeddings: bool = False,
        hierarchy: Any = None,
        hierarchy_cost: float = 0.0,
        include_ancestors: bool = False,
        n_negatives: int | str | None = "auto",
        dropout: float = 0.2,
        input_dropout: float = 0.2,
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
        warm_start: bool = False,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.embedding_dim = embedding_dim
        self.threshold = threshold
        self.scaling = scaling
        self.metric = metric
        self.min_labels = min_labels
        self.max_labels = max_labels
        self.sparse_output = sparse_output
        self.embeddings = embeddings
        self.init = init
        self.freeze_embeddings = freeze_embeddings
        self.hierarchy = hierarchy
        self.hierarchy_cost = hierarchy_cost
        self.include_ancestors = include_ancestors
        self.n_negatives = n_negatives
        self.dropout = dropout
        self.input_dropout = input_dropout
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
        self.warm_start = warm_start
        self.verbose = verbose
        self.random_state = random_state

    def _fit_net(
        self,
        data: TrainingSet,
        train: TrainingSet,
        tuner: Tuner,
        start: Weights,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        if not self._resumes and self.init != "random":
            priors = (train.positives + 0.5) / (train.label_totals + 1)
            start.intercepts[-1][:] = logit(priors)
        self._train(start, train, tuner, settings, rng)
