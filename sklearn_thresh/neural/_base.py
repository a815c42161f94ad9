"""What the trained networks share: fitting, probabilities and the decision."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, logit

from .._core.output import check_dense_size, stack_rows
from .._core.params import check_number, check_option, is_option
from .._core.scorers import find_signed, split_scorers
from .._core.scores import SCALINGS, Scores
from .._core.skorch_params import SkorchParams
from .._core.sparse import with_data
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from .._description import Description, Thresholds
from ..base import BaseThresholder
from ..metrics import Objective, ratio
from ..model_selection import holdout_split
from ._inputs import join_scorers, scored_labels
from ._new_labels import NewLabels
from ._output import OutputCut, Tuner, contenders
from ._reader import NetReader
from ._residual import Residual
from ._rows import Batches, Rows
from ._settings import Settings
from ._weights import Weights, logit_blocks

_MAX_CONTENDERS = 2**23
_WATCHED_CELLS, _WATCHED_ROWS = 2**21, 500


class BaseNet(BaseThresholder, SkorchParams):
    """A network that is trained by torch and predicts by NumPy."""

    threshold: float | str
    scaling: str | None
    learning_rate: float
    alpha: float
    batch_size: int | str
    max_iter: int
    early_stopping: bool | str
    validation_fraction: float
    n_iter_no_change: int
    optimizer: Any
    criterion: Any
    skorch_callbacks: Sequence[Any] | None
    device: Any
    mixed_precision: bool | str
    verbose: int
    random_state: Seed

    _skorch_parts = "optimizer", "criterion", "callbacks"

    _reads_unknown = True

    @property
    def _splits_rows(self) -> bool:
        return bool(self.early_stopping) or is_option(self.threshold, ["auto"])

    def _will_offer(self, method: str) -> bool:
        return method == "predict_proba"

    # What a network provides.

    @property
    @abstractmethod
    def _weights(self) -> Weights:
        """The fitted weights."""

    @abstractmethod
    def _keep_weights(self, weights: Weights) -> None:
        """Store weights in fitted attributes."""

    def _residual(self, parts: list[Scores], seen: TrainingSet | None) -> Residual:
        """Return what joins the logits; `seen` is given for the training rows."""
        scored = scored_labels(parts)
        nothing = with_data(scored, np.zeros(scored.nnz, dtype=np.float32))
        return Residual(nothing, np.zeros(scored.shape[1], dtype=np.float32))

    @property
    def _ancestors_to_add(self) -> sp.csr_array | None:
        return None

    # Input. Each scorer is scaled apart, and a residual reads the raw scores too.

    def _choose_scaling(self, scores: Scores) -> Any:
        check_option("scaling", self.scaling, ("auto", *SCALINGS))
        self.signed_scorers_ = find_signed(scores, len(self.classes_))
        scalings = tuple(
            ("sigmoid" if signed else "max") if self.scaling == "auto" else self.scaling
            for signed in self.signed_scorers_
        )
        return scalings if len(scalings) > 1 else scalings[0]

    @property
    def _input_scaling(self) -> None:
        return None

    def _split_scorers(self, scores: Scores) -> list[Scores]:
        return split_scorers(scores, self.signed_scorers_)

    def _rows(self, scores: Scores, seen: TrainingSet | None = None) -> Rows:
        parts = self._split_scorers(scores)
        scalings: Any = self.scaling_ if len(parts) > 1 else (self.scaling_,)
        residual = self._residual(parts, seen)
        if new := self._new_labels:
            residual = new.residual(residual, scores)
        return Rows(join_scorers(parts, scalings), residual)

    @property
    def _new_labels(self) -> NewLabels | None:
        state = getattr(self, "new_labels_", None)
        return None if state is None else NewLabels(**state)

    @property
    def _resumes(self) -> bool:
        """Whether this fit goes on from an earlier one."""
        return False

    # Fitting.

    def _check_settings(self) -> Settings:
        positive: dict[str, Any] = {"low": 0, "high": math.inf, "closed": "neither"}
        share: dict[str, Any] = {"low": 0, "high": 1, "closed": "neither"}
        check_number("threshold", self.threshold, **share, also=["auto"])
        check_number("learning_rate", self.learning_rate, **positive)
        check_number("alpha", self.alpha, low=0, closed="left")
        check_number("batch_size", self.batch_size, low=1, integer=True, also=["auto"])
        check_number("max_iter", self.max_iter, low=0, integer=True)
        check_number("validation_fraction", self.validation_fraction, **share)
        check_number("n_iter_no_change", self.n_iter_no_change, low=1, integer=True)
        check_number("verbose", self.verbose, low=0, integer=True, also=[False, True])
        check_option("early_stopping", self.early_stopping, (True, "score", False))
        check_option("mixed_precision", self.mixed_precision, ("auto", True, False))
        self._check_torch_objects()
        monitors = {True: "valid_loss", "score": "valid_score", False: None}
        return Settings(
            self.learning_rate,
            self.alpha,
            self.max_iter,
            self.n_iter_no_change,
            monitors[self.early_stopping],
            self.optimizer,
            self.criterion,
            self.skorch_callbacks,
            self._check_skorch_params(),
            self.device,
            self.mixed_precision,
            self.verbose,
        )

    def _check_torch_objects(self) -> None:
        for name in "optimizer", "criterion":
            value = getattr(self, name)
            if not (value is None or callable(value)):
                raise ValueError(
                    f"{name} must be None or a torch class; got {value!r}."
                )
        if self.device != "cpu":
            from .._torch import check_device

            check_device(self.device)
        if not isinstance(self.skorch_callbacks, list | tuple | None):
            raise ValueError(
                "skorch_callbacks must be None or a list of skorch callbacks; got "
                f"{self.skorch_callbacks!r}."
            )

    def _hold_out(
        self, data: TrainingSet, objective: Objective, seed: int
    ) -> tuple[TrainingSet, Tuner]:
        """Return the training rows, and the validation rows inside their tuner."""
        if data.weight is not None:
            weight = data.weight / data.weight.mean()
            data = replace(data, weight=weight if np.ptp(weight) else None)
        train = valid = data
        if self.early_stopping or self.threshold == "auto":
            # Stratifying would keep the rarest labels out of the validation rows.
            blank = sp.csr_array((data.n_samples, 1), dtype=np.int32)
            rows = holdout_split(blank, self.validation_fraction, data.groups, seed)
            if len(rows[1]):
                train, valid = map(data.take, rows)
        elif (step := math.prod(data.y.shape) // _WATCHED_CELLS) > 1:
            # Nothing is chosen on these rows. They only draw the curves.
            step = min(step, data.n_samples // _WATCHED_ROWS + 1)
            valid = data.take(np.arange(0, data.n_samples, step))
        fixed = None if self.threshold == "auto" else float(logit(self.threshold))
        limits = self.min_labels, self.max_labels
        ancestors = self._ancestors_to_add
        # As if all rows were known, or a label with holes would seem rare.
        positives = train.positives * ratio(train.total_weight, train.label_totals)
        return train, Tuner(valid, objective, positives, limits, ancestors, fixed)

    def _train(
        self,
        start: Weights,
        data: TrainingSet,
        tuner: Tuner,
        settings: Settings,
        rng: np.random.Generator,
    ) -> float:
        """Train from `start`, tune the threshold, and return the validation value."""
        from ._torch.trainer import train

        self.n_negatives_ = settings.n_negatives
        # Few rows need small batches, or an epoch would be one step.
        automatic = min(max(data.n_samples // 16, 16), 256)
        size = automatic if self.batch_size == "auto" else int(self.batch_size)
        if settings.n_negatives is None:
            shape = min(size, data.n_samples), data.n_labels
            check_dense_size(shape, 16, "Lower batch_size, or set n_negatives.")
        self._fit_new_labels(data, tuner.objective)
        rows, valid_rows = self._rows(data.scores, data), self._rows(tuner.valid.scores)
        seed = int(rng.integers(2**31))
        batches = (
            Batches(rows, data, size, settings, seed, rng),
            Batches(valid_rows, tuner.valid, max(size, 256), settings, seed),
        )
        weights, self.history_, self.best_epoch_ = train(
            start, batches, tuner, settings, rng
        )
        self.n_iter_ = len(self.history_["train_loss"]) - 1
        new = self._new_labels
        self._keep_weights(new.silenced(weights) if new else weights)
        cut = self._tune(valid_rows, tuner)
        if new:
            cut.offsets[new.mask] = new.threshold - cut.threshold
        self.logit_threshold_, self.logit_offsets_ = cut.threshold, cut.offsets
        self.threshold_ = float(expit(cut.threshold))
        return cut.value

    def _fit_new_labels(self, data: TrainingSet, objective: Objective) -> None:
        mask = data.is_new
        if self._resumes:
            # An earlier fit may have learned a label that these rows say nothing of.
            mask = mask & (before.mask if (before := self._new_labels) else False)
        found = NewLabels.fit(mask, data, objective) if mask.any() else None
        self.new_labels_ = found and found._asdict()

    def _tune(self, rows: Rows, tuner: Tuner) -> OutputCut:
        """Search among the highest logits, and among more if the cut takes many."""
        per_row, scored_only = 2 * tuner.per_row, self.n_negatives_ is not None
        while True:
            blocks = logit_blocks(self._weights, rows, scored_only=scored_only)
            logits = stack_rows(
                [contenders(z, per_row, self.min_labels) for z in blocks]
            )
            cut = tuner.tune(logits)
            taken = logits.data >= cut.threshold + cut.offsets[logits.indices]
            is_settled = taken.sum() < logits.nnz / 2 and not tuner.falls_short(cut)
            widest = min(logits.shape[1], _MAX_CONTENDERS // len(rows))
            if is_settled or scored_only or per_row >= widest:
                return tuner.smooth(logits, cut)
            per_row *= 8

    # Predicting.

    def _logits(self, scores: Scores) -> Iterator[Array | sp.csr_array]:
        scored_only = self.n_negatives_ is not None
        return logit_blocks(self._weights, self._rows(scores), scored_only=scored_only)

    def _describe(self) -> Description:
        model = self._made_of(NetReader(self), Thresholds(self.logit_threshold_))
        return model._replace(ancestors=self._ancestors_to_add)
