"""A network that starts from a cut, and leaves it only for a gain."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from .._core.params import check_number
from .._core.scores import Scores
from .._core.sparse import locate, with_data
from .._core.training import TrainingSet
from .._description import Description, Thresholds, describe
from ..cuts import CSCut
from ._calibration import calibrate, fit_calibration
from ._cut_path import fit_cut, fit_slope, margins, reach_of, thresholds_of
from ._embedding import EmbeddingNet
from ._inputs import scored_labels
from ._output import Tuner
from ._reader import CutReader
from ._residual import NEVER, Residual, sample_rows
from ._settings import Settings
from ._weights import Weights


class CorrectingNet(EmbeddingNet):
    """Adds a cut's margins, or a calibration of the scores, to the logits."""

    cut: Any
    follows_cut_: bool
    residual_gain: float | str

    def _check_settings(self) -> Settings:
        gain = self.residual_gain
        check_number(
            "residual_gain",
            gain,
            low=0,
            high=math.inf,
            closed="neither",
            also=["learned"],
        )
        settings = super()._check_settings()
        return settings._replace(
            has_residual=True,
            train_gains=gain == "learned",
            # The paper chooses among trained epochs only.
            may_keep_start=gain == "learned" or self._resumes,
        )

    def _fit_net(
        self,
        data: TrainingSet,
        train: TrainingSet,
        tuner: Tuner,
        start: Weights,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        resumes = self._resumes and not self.follows_cut_
        self.follows_cut_ = False
        if resumes:
            if (gain := self.residual_.get("gain", "learned")) != self.residual_gain:
                raise ValueError(
                    f"warm_start cannot change residual_gain from {gain!r} to "
                    f"{self.residual_gain!r}. Set warm_start=False."
                )
            self._train(start, train, tuner, settings, rng)
            return
        cut, self.cut_score_ = self._choose_cut(train, tuner)
        self._fit_residual(train, rng)
        value = self._train(start, train, tuner, settings, rng)
        if self.residual_gain != "learned":
            return
        is_judged = self.early_stopping and self.threshold == "auto"
        is_better = tuner.valid is not train and value > self.cut_score_
        if not self.n_iter_ or (is_judged and not is_better):
            self._fall_back(cut, data, rng)

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        if version < 2 and "gain" not in self.residual_:
            self.residual_: dict[str, Any] = self.residual_ | {"prior_rows": 3}

    def _choose_cut(self, train: TrainingSet, tuner: Tuner) -> tuple[Any, float]:
        """Keep the best cut on validation rows; return it unfitted, and its value."""
        trials = []
        for scorer in self._scorers_to_try():
            self.cut_scorer_ = scorer
            merged = self._for_cut(train)
            for cut in self._cuts_to_try(merged.scores):
                self.cut_ = fit_cut(cut, merged)
                value = tuner.measure(self._as_cut().decide(tuner.valid.scores))
                trials.append((value, cut, self.cut_, scorer))
        value, cut, self.cut_, self.cut_scorer_ = max(trials, key=lambda each: each[0])
        return cut, value

    def _scorers_to_try(self) -> list[int | None]:
        n_scorers = len(self.signed_scorers_)
        return [0] if n_scorers == 1 else [None, *range(n_scorers)]

    def _cuts_to_try(self, scores: Scores) -> list[Any]:
        if self.cut is not None:
            return [self.cut]
        scalings = [self.scaling]
        if self.scaling == "auto":
            scalings = ["sigmoid" if scores.signed else "max"]
            if self.residual_gain == "learned":
                scalings = [None] if scores.signed else [None, "max"]
        limits: Any = {"min_labels": self.min_labels, "max_labels": self.max_labels}
        return [CSCut(scaling=s, metric=self.metric, **limits) for s in scalings]

    def _for_cut(self, data: TrainingSet) -> TrainingSet:
        scores = self._merge(self._split_scorers(data.scores))
        if scores is data.scores:
            return data
        return replace(data, scores=scores, score_names=None)

    def _merge(self, parts: list[Scores]) -> Scores:
        """Return the scores that the cut reads: one scorer's, or the scaled mean."""
        if self.cut_scorer_ is not None:
            return parts[self.cut_scorer_]
        scored = scored_labels(parts)
        total = np.zeros(scored.nnz)
        scalings: Any = self.scaling_
        for part, scaling in zip(parts, scalings, strict=True):
            entries = part.scaled(scaling).entries
            total[locate(scored, entries)] += entries.data / len(parts)
        return Scores.of_entries(with_data(scored, total), signed=self.signed_)

    def _fit_residual(self, train: TrainingSet, rng: np.random.Generator) -> None:
        if self.residual_gain == "learned":
            parts = self._split_scorers(train.scores)
            self.residual_ = fit_calibration(parts, train, rng)
            return
        gain = float(self.residual_gain)
        reach = reach_of(self.cut_, self._for_cut(train).scores)
        unscored = -gain * np.clip(thresholds_of(self.cut_), -reach, reach)
        self._use_margins(gain, 0.0, reach, unscored)

    def _use_margins(
        self, gain: float, intercept: float, reach: float, unscored: Any
    ) -> None:
        self.residual_ = {
            "gain": gain,
            "intercept": intercept,
            "reach": reach,
            "unscored": np.full(len(self.classes_), unscored, dtype=np.float32),
        }

    def _fall_back(self, cut: Any, data: TrainingSet, rng: np.random.Generator) -> None:
        """Become the cut, refitted on all rows, with a silent network beside it."""
        merged = self._for_cut(data)
        self.cut_ = fit_cut(cut, merged)
        sample = merged.take(sample_rows(merged.scores.entries, merged.y, rng))
        reach = reach_of(self.cut_, sample.scores)
        gain, intercept = fit_slope(self.cut_, sample, reach)
        self._use_margins(gain, intercept, reach, NEVER)
        self.coefs_ = [*self.coefs_[:-1], np.zeros_like(self.coefs_[-1])]
        self.intercepts_ = [*self.intercepts_[:-1], np.zeros_like(self.gains_)]
        self.gains_ = np.ones_like(self.gains_)
        self.logit_threshold_, self.threshold_ = intercept, float(expit(intercept))
        self.logit_offsets_ = np.zeros_like(self.logit_offsets_)
        self.follows_cut_, self.best_epoch_, self.new_labels_ = True, 0, None

    def _residual(self, parts: list[Scores], seen: TrainingSet | None) -> Residual:
        state = self.residual_
        if "gain" not in state:
            return calibrate(state, parts, seen)
        found = margins(self.cut_, self._merge(parts), state["reach"])
        logits = state["gain"] * found.data + state["intercept"]
        return Residual(with_data(found, logits), state["unscored"])

    def _as_cut(self) -> Description:
        cut = describe(self.cut_)
        if self.ancestors_ is None:
            return self._around(cut)._replace(reader=CutReader(self), model=self)
        return self._made_of(CutReader(self), Thresholds(0))._replace(
            ancestors=self.ancestors_
        )

    def _describe(self) -> Description:
        return self._as_cut() if self.follows_cut_ else super()._describe()
