"""A fitted network as the reader in its model's description."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from .._core.decision import Decision
from .._core.output import check_dense_size, stack_rows
from .._core.reference import Estimate
from .._core.scorers import union
from .._core.scores import Scores
from .._core.sparse import stored_in, values_at, with_data
from .._core.typing import Array
from .._description import Reader, Reading
from ..metrics import ratio
from ._cut_path import margins
from ._output import above, lift_ancestors, shift

# Lower logits are not listed one by one, but as each label's mean.
_UNLIKELY = -5.0


@dataclass(eq=False)
class NetReader(Reader):
    """The network's logits, less each label's offset."""

    net: Any

    @property
    def what(self) -> str:
        return "probability"

    @property
    def depth(self) -> float:
        return np.inf

    @property
    def has_probabilities(self) -> bool:
        return True

    @property
    def thresholds(self) -> Array:
        """The probability from which each label is selected."""
        return expit(self.net.logit_threshold_ + self.net.logit_offsets_)

    @property
    def floor(self) -> Array:
        """The lowest logit of each label that an estimate lists."""
        return np.minimum(
            self.net.logit_offsets_ + self.net.logit_threshold_ - 1, _UNLIKELY
        )

    def read(self, scores: Scores) -> Scores:
        net = self.net
        # A little lower, so that rounding in this sum loses no label.
        floor = net.logit_offsets_ + (net.logit_threshold_ - 0.01)
        blocks = [above(z, floor, net.min_labels) for z in net._logits(scores)]
        values = shift(stack_rows(blocks), net.logit_offsets_, net._ancestors_to_add)
        return Scores.of_entries(values, signed=True)

    def weigh(
        self, scores: Scores, decision: Decision, by_label: Array | None
    ) -> Reading:
        # The decision lists only the cells near its threshold.
        probabilities, chosen = (
            self.estimate(scores).probabilities,
            decision.indicator(),
        )
        cells = union([probabilities, chosen])
        values = with_data(cells, values_at(probabilities, cells))
        return Reading.of(Decision(values, stored_in(cells, chosen)), self.thresholds)

    def estimate(self, scores: Scores) -> Estimate:
        net, floor = self.net, self.floor
        blocks, rest = [], np.zeros(len(floor))
        for logits in net._logits(scores):
            blocks.append(above(logits, floor, net.min_labels))
            if isinstance(logits, np.ndarray):
                rest += (expit(logits) * (logits < floor)).sum(axis=0)
        found = stack_rows(blocks)
        n_others = scores.shape[0] - np.bincount(found.indices, None, len(floor))
        return Estimate(with_data(found, expit(found.data)), ratio(rest, n_others))

    def probabilities(self, scores: Scores, sparse: bool) -> Array | sp.csr_array:
        blocks = (z for block in scores.blocks() for z in self.net._logits(block))
        if self.net.n_negatives_ is not None:
            logits = stack_rows(list(blocks))
            return with_data(logits, expit(logits.data))
        shape = scores.shape[0], len(self.net.classes_)
        check_dense_size(shape, 4, "Pass fewer rows at a time.")
        probabilities, start = np.empty(shape, dtype=np.float32), 0
        for logits in blocks:
            expit(logits, out=probabilities[start : start + len(logits)])
            start += len(logits)
        return probabilities

    def terms(self, row: Scores, log_odds: Array) -> dict[str, Array]:
        cells, unscored = self.net._rows(row).residual
        own = unscored.astype(np.float64)
        own[cells.indices] = self.net._weights.gains[cells.indices] * cells.data
        return (
            {"score": own, "network": log_odds - own}
            if own.any()
            else {"network": log_odds}
        )


class CutReader(NetReader):
    """For a network that follows its cut: the cut's scores, or its lifted margins."""

    def read(self, scores: Scores) -> Scores:
        net = self.net
        merged = net._merge(net._split_scorers(scores))
        if net.ancestors_ is None:
            return merged.scaled(net.cut_.scaling_)
        values = lift_ancestors(margins(net.cut_, merged), net.ancestors_)
        return Scores.of_entries(values, signed=True)
