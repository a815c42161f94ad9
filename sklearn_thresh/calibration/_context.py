"""Probabilities from a score's context: its row, its label, and similar rows."""

from functools import reduce
from itertools import chain
from time import perf_counter
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from .._core.examples import row_blocks
from .._core.output import stack_rows
from .._core.params import check_number, make_rng
from .._core.scores import Scores
from .._core.sparse import spread, stored_in, with_data
from .._core.threads import map_threads, serial_blas
from .._core.training import TrainingSet
from .._core.typing import Array, Seed
from ..metrics import ratio
from ._attribution import contributions, similar_rows
from ._base import BaseCalibrator, OutOfFold
from ._blend import fit_blend
from ._candidates import Candidates, to_probabilities
from ._network import Network
from ._training import BLOCKS, CHUNK_ROWS, Chunk, Model, Trainer
from ._upgrade import blocks_from_version_2

# These choose the candidates, and give the log-odds of the first three steps.
_PLAIN_BLOCKS = "first stage", "neighbors", "label statistics"


class ContextCalibrator(BaseCalibrator):
    """Turn scores into probabilities, in the light of their context.

    One small model serves all labels, so it helps those with a handful of true rows
    too. It is stacked generalisation [1]_ in four steps, each of which adds evidence:

    1. The *plain* log-odds come from one increasing curve of the score.
    2. A linear model reads the score beside the rest of its row.
    3. Each label shifts and tilts that result, by how its scores have turned out.
    4. A small network adds how labels occur together [3]_, what the pattern of the
       whole row says of each label, and on request the labels of similar rows [2]_.

    The result is a blend of the four. The last step, which can overfit, counts only as
    far as held-out rows confirm it. That protects few or related rows. See
    :ref:`context`.

    `X` may hold the scores of several scorers, side by side or as a list of matrices.

    Parameters
    ----------
    top_k : int or "auto", default="auto"
        How many of each row's highest scores get a probability, for each scorer. "auto"
        is 100, or five times the mean number of true labels if that is more.
    n_proposals : int, default=20
        With neighbours, the most labels without a score that they may add to those.
    n_neighbors : int, default=0
        How many similar training rows vote. Above 0, **the model holds the top scores
        and the labels of up to 50,000 training rows**, and cannot be exported to ONNX.
    verbose : int, default=0
        Above 0, print each step as it ends.
    random_state : int, RandomState or None, default=None
        Seed of the inner folds and of the training.

    Attributes
    ----------
    blend_ : dict of float
        The weight of each step's log-odds. They sum to 1.
    blocks_ : dict of dict
        The tables and constants of each block of evidence.
    learner_ : dict or None
        The network, if held-out rows confirmed it. Its "inputs" name what it reads.

    See Also
    --------
    ScoreCalibrator : Reads nothing but the score and its label.
    sklearn_thresh.BayesCut : Turns the probabilities into label sets.
    sklearn_thresh.ContextCut : This calibrator and that decision in one estimator.

    References
    ----------
    .. [1] D. Wolpert, "Stacked Generalization", 1992.
    .. [2] W. Cheng and E. Hüllermeier, "Combining Instance-Based Learning and Logistic
       Regression for Multilabel Classification", 2009.
    .. [3] S. Godbole and S. Sarawagi, "Discriminative Methods for Multi-labeled
       Classification", 2004.

    Examples
    --------
    The last label is never scored, but similar rows show that it comes with the first:

    >>> import numpy as np
    >>> from sklearn_thresh.calibration import ContextCalibrator
    >>> y = np.tile([[1, 0, 1], [0, 1, 0]], (100, 1))
    >>> scores = np.tile([[0.4, 0.1, 0], [0.2, 0.3, 0]], (100, 1))
    >>> calibrator = ContextCalibrator(n_neighbors=64, random_state=0).fit(scores, y)
    >>> calibrator.transform(scores[:2]).round()
    array([[1., 0., 1.],
           [0., 1., 0.]], dtype=float32)
    """

    def __init__(
        self,
        *,
        top_k: int | str = "auto",
        n_proposals: int = 20,
        n_neighbors: int = 0,
        verbose: int = 0,
        random_state: Seed = None,
    ) -> None:
        self.top_k = top_k
        self.n_proposals = n_proposals
        self.n_neighbors = n_neighbors
        self.verbose = verbose
        self.random_state = random_state

    def _n_candidates(self, data: TrainingSet) -> int:
        check_number("top_k", self.top_k, low=1, integer=True, also=["auto"])
        if self.top_k != "auto":
            return int(self.top_k)
        return max(100, round(5 * ratio(data.positives, data.label_totals).sum()))

    def _fit_checked(self, data: TrainingSet) -> Self:
        self._cross_fit(data)
        return self

    @property
    def _depth(self) -> float:
        return self.blocks_["first stage"]["top_k"]

    def _contributions(self, scores: Scores) -> tuple[sp.csr_array, dict[str, Array]]:
        return contributions(self, scores)

    def _similar_rows(self, row: Scores) -> tuple[Array, sp.csr_array]:
        return similar_rows(self, row)

    def _cross_fit(
        self, data: TrainingSet, n_folds: int | None = None, *, all_rows: bool = False
    ) -> OutOfFold:
        """Fit, and return probabilities for the rows of the sample, or for all."""
        check_number("n_proposals", self.n_proposals, low=0, integer=True)
        check_number("n_neighbors", self.n_neighbors, low=0, integer=True)
        check_number("verbose", self.verbose, low=0, integer=True, also=[False, True])
        self._remember_input(data)
        started = perf_counter()
        settings = {"n_neighbors": self.n_neighbors, "n_proposals": self.n_proposals}
        trainer = Trainer(
            data, self._n_candidates(data), settings, make_rng(self.random_state)
        )
        self._tell(started, f"learning from {trainer.is_sampled.sum():,} rows")
        # Small products lose by more threads, and the folds have threads of their own.
        with serial_blas():
            trainer.fit_tables(n_folds or 5)
            self._tell(started, "described each fold by the others")
            chunks = trainer.hold_out()
            self.blend_ = _weigh_steps(chunks, trainer.data)
            self._tell(started, "weighed the steps on held-out rows")
            if self.blend_["context log-odds"] > 0:
                blocks, learner = trainer.model()
            else:
                # What was not confirmed is neither kept nor computed.
                del self.blend_["context log-odds"]
                blocks = {k: v for k, v in trainer.blocks.items() if k in _PLAIN_BLOCKS}
                learner = None
            rest = trainer.predict_rest() if all_rows else ()
            found = [(rows, self._blended(each)) for rows, each in chain(chunks, rest)]
        self.blocks_ = {name: block._asdict() for name, block in blocks.items()}
        if "neighbors" in blocks:
            self.blocks_["neighbors"]["groups"] = None
        self.learner_ = learner and learner._asdict()
        self._tell(started, "fitted on all rows")
        rows = np.concatenate([rows for rows, _ in found])
        order, tested = (
            rows.argsort(),
            [f[trainer.is_sampled[f]] for f in trainer.folds],
        )
        return OutOfFold(rows[order], stack_rows([p for _, p in found])[order], tested)

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        self.blocks_ = blocks_from_version_2(self.blocks_)

    def _probabilities(self, scores: Scores) -> sp.csr_array:
        blocks = {name: BLOCKS[name](**state) for name, state in self.blocks_.items()}
        model = Model(blocks, Network(**self.learner_) if self.learner_ else None)
        if scores.shape[0] <= CHUNK_ROWS:
            return self._blended(model.predict(scores))

        def predict(rows: slice) -> sp.csr_array:
            return self._blended(model.predict(scores.take(rows)))

        return stack_rows(
            map_threads(predict, row_blocks(scores.shape[0], 1, CHUNK_ROWS))
        )

    def _blended(self, steps: Candidates) -> sp.csr_array:
        terms = (weight * steps.columns[name] for name, weight in self.blend_.items())
        return with_data(steps.cells, to_probabilities(reduce(np.add, terms)))

    def _tell(self, started: float, message: str) -> None:
        if self.verbose:
            seconds = perf_counter() - started
            print(f"[ContextCalibrator] {seconds:.1f} s: {message}", flush=True)


def _weigh_steps(held_out: list[Chunk], data: TrainingSet) -> dict[str, float]:
    """Return the steps' weights."""
    assert data.groups is not None
    rows = np.concatenate([chunk.rows for chunk in held_out])
    cells = stack_rows([candidates.cells for _, candidates in held_out])
    steps = {
        name: np.concatenate([candidates.columns[name] for _, candidates in held_out])
        for name in held_out[0].candidates.columns
    }
    truth = data.truth_at(rows)
    weight: Any = truth.entry_weights(cells)
    groups = spread(data.groups[rows], cells.indptr)
    return fit_blend(steps, stored_in(cells, truth.y), weight, groups, len(rows))
