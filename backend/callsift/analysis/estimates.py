"""What a stratified random sample says about a whole archive.

Point estimates weight each clip by the segments that it stands for (Horvitz-Thompson). Intervals
come from a Bayesian bootstrap of each stratum's unseen segments. On its own that would be certain
about a stratum with no positives, so each bound also imagines one more clip, of the unfavourable
kind, in the heaviest stratum concerned (after Fay & Feuer 1997).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from callsift.core.campaigns import ALREADY_LABELLED, Stratum
from callsift.core.units import Integers

Numbers = NDArray[np.float64]

_DRAWS = 2000
_TAIL = 2.5  # per cent, on each side
_MOST_FOR_ONE_CLIP = 0.3  # as a share of the calls above it, in a stratum that is above the floor
_FEWEST_FOR_A_FIT = 5  # of each answer
_FITS = 300


class Interval(NamedTuple):
    """An estimate and its 95% interval, as numbers or as arrays."""

    value: Numbers
    low: Numbers
    high: Numbers


@dataclass(frozen=True)
class Logistic:
    """The probability of a correct detection is the sigmoid of `intercept + slope * score`."""

    fit: Numbers  # intercept and slope
    draws: Numbers  # (draws, 2)

    def probability(self, scores: Numbers) -> Interval:
        def at(fits: Numbers) -> Numbers:
            return np.asarray(expit(fits[..., :1] + fits[..., 1:] * scores))

        return Interval(at(self.fit), *np.percentile(at(self.draws), [_TAIL, 100 - _TAIL], axis=0))

    def score_for(self, probability: float) -> Interval:
        def at(fits: Numbers) -> Numbers:
            return np.asarray((logit(probability) - fits[..., 0]) / fits[..., 1])

        return Interval(at(self.fit), *np.percentile(at(self.draws), [_TAIL, 100 - _TAIL]))


class Estimates:
    """Thresholds are merits, and include what equals them."""

    def __init__(
        self, strata: Sequence[Stratum], numbers: ArrayLike, merits: ArrayLike, truth: ArrayLike
    ) -> None:
        """For each answered clip: its stratum, its merit, and 1, 0 or NaN for unsure."""
        self._rng = np.random.default_rng(0)
        self._strata = [each for each in strata if each.number != ALREADY_LABELLED]
        order = np.argsort(-np.asarray(merits, np.float64), kind="stable")
        self.merits, self.truth = (np.asarray(a, np.float64)[order] for a in (merits, truth))
        stratum = np.asarray(numbers)[order]
        self.weights = np.ones(len(order))
        self._sampled = np.flatnonzero(stratum != ALREADY_LABELLED)
        self._unseen = np.zeros((_DRAWS, len(self._sampled)))  # the segments like each clip
        self._unseen_each = np.zeros(len(self._strata))
        for place, each in enumerate(self._strata):
            its = stratum[self._sampled] == each.number
            shares = self._rng.dirichlet(np.ones(its.sum()), _DRAWS)
            self._unseen[:, its] = self._rng.multinomial(each.segments - its.sum(), shares)
            self.weights[self._sampled[its]] = each.segments / its.sum()
            self._unseen_each[place] = each.segments / its.sum() - 1
        self._lowest = np.array([each.lowest for each in self._strata])
        self._chance = self._rng.exponential(size=(_DRAWS, 1))
        self.floor = self._floor()

    def precision(self, thresholds: ArrayLike) -> Interval:
        (hits, hit_draws), (misses, miss_draws) = (self._above(thresholds, kind) for kind in (1, 0))
        return _share(
            hits, misses, hit_draws, miss_draws, *[self._imagined(np.inf, thresholds)] * 2
        )

    def count(self, thresholds: ArrayLike) -> Interval:
        """Of target segments."""
        (value, draws), imagined = self._above(thresholds, 1), self._imagined(np.inf, thresholds)
        seen = np.append(0, np.cumsum(self.truth == 1))[self._reach(thresholds)]
        # A stratum of nothing but positives is not certain either.
        full = self._imagined(np.inf, thresholds, only_full=True)
        low = np.maximum(np.percentile(draws - full, _TAIL, axis=0), seen)
        high = np.percentile(draws + imagined, 100 - _TAIL, axis=0)
        return Interval(value, np.minimum(low, value), np.maximum(high, value))

    def recall(self, thresholds: ArrayLike) -> Interval:
        """The share found of the target segments above the floor."""
        thresholds = np.maximum(thresholds, self.floor)
        (found, found_draws), (total, total_draws) = (
            self._above(thresholds, 1),
            self._above(self.floor, 1),
        )
        below, above = self._imagined(thresholds, self.floor), self._imagined(np.inf, thresholds)
        return _share(found, total - found, found_draws, total_draws - found_draws, below, above)

    def average_precision(self) -> Interval:
        """Above the floor."""
        thresholds = np.unique(self.merits[(self.truth == 1) & (self.merits >= self.floor)])[::-1]
        (hits, hit_draws), (misses, miss_draws) = (self._above(thresholds, kind) for kind in (1, 0))
        (everything, _), imagined = self._above(self.floor, 0), self._imagined(np.inf, self.floor)

        def area(
            hits: Numbers, misses: Numbers, more: Numbers | int = 0, at: Numbers | int = 0
        ) -> Numbers:
            steps = np.diff(hits, prepend=0) * hits / (hits + misses)
            return np.ravel((steps.sum(-1, keepdims=True) + more * at) / (hits[..., -1:] + more))

        last = hit_draws[:, -1:] + imagined
        low = np.percentile(
            area(hit_draws, miss_draws, imagined, last / (last + everything)), _TAIL
        )
        value, high = area(hits, misses)[0], np.percentile(area(hit_draws, miss_draws), 100 - _TAIL)
        return Interval(*np.array([value, min(low, value), max(high, value)]))

    def threshold_for(self, precision: float) -> Interval:
        """The lowest at which the estimate, upper bound and lower bound reach it, or NaN."""
        thresholds = np.unique(self.merits)
        value, low, high = self.precision(thresholds)
        is_hit = np.isin(thresholds, self.merits[self.truth == 1])
        reached = is_hit & (value >= precision), high >= precision, is_hit & (low >= precision)
        return Interval(*(np.append(thresholds[each], np.nan)[0] for each in reached))

    def logistic(self, scores: Numbers) -> Logistic | None:
        """`scores` are the merits as users see them. None if the clips cannot fix a curve."""
        from sklearn.linear_model import LogisticRegression

        sure = ~np.isnan(self.truth)
        yes, no = (self.merits[self.truth == kind] for kind in (1, 0))
        if min(len(yes), len(no)) < _FEWEST_FOR_A_FIT or yes.min() >= no.max():
            return None
        centre, spread = scores[sure].mean(), scores[sure].std()

        def fit(weights: Numbers) -> Numbers:
            model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10, max_iter=200)
            model.fit((scores[sure, None] - centre) / spread, self.truth[sure], weights[sure])
            slope = model.coef_[0, 0] / spread
            return np.array([model.intercept_[0] - slope * centre, slope])

        # The curve is a law behind the clips, so even those that were all heard are a sample of it.
        draws = [fit(self.weights * self._rng.exponential(size=len(sure))) for _ in range(_FITS)]
        return Logistic(fit(self.weights), np.array(draws))

    def _floor(self) -> float:
        """Below it one clip stands for so many segments that the calls there cannot be bounded."""
        found, _ = self._above(self._lowest, 1)
        for place in range(1, len(self._strata)):
            if self._unseen_each[place] > max(1, _MOST_FOR_ONE_CLIP * found[place - 1]):
                return float(self._lowest[place - 1])
        return -np.inf

    def _reach(self, thresholds: ArrayLike) -> Integers:
        return np.searchsorted(-self.merits, -np.atleast_1d(thresholds), side="right")

    def _above(self, thresholds: ArrayLike, kind: int) -> tuple[Numbers, Numbers]:
        """Segments of one kind: the estimate (thresholds,) and the draws (draws, thresholds)."""
        reach, is_kind = self._reach(thresholds), self.truth == kind
        value, seen = (np.append(0, np.cumsum(is_kind * w))[reach] for w in (self.weights, 1))
        unseen = np.pad(np.cumsum(self._unseen * is_kind[self._sampled], axis=1), ((0, 0), (1, 0)))
        return value, seen + unseen[:, np.searchsorted(self._sampled, reach)]

    def _imagined(self, top: ArrayLike, bottom: ArrayLike, *, only_full: bool = False) -> Numbers:
        """(draws, thresholds): what one more clip between two merits would stand for."""
        top, bottom = (np.atleast_1d(a)[:, None] for a in np.broadcast_arrays(top, bottom))
        ceilings = np.append(np.inf, self._lowest[:-1])[: len(self._lowest)]
        touched = (self._lowest < top) & (ceilings > bottom) & (top > bottom)
        if only_full:
            misses = np.diff(self._above(self._lowest, 0)[0], prepend=0)
            touched = touched & (misses == 0)
        heaviest = (self._unseen_each * touched).max(axis=1, initial=0)
        return np.asarray(
            np.floor(self._chance / np.log1p(1 / np.maximum(heaviest, 1e-12))) * (heaviest > 0)
        )


def _share(
    part: Numbers,
    rest: Numbers,
    part_draws: Numbers,
    rest_draws: Numbers,
    against: Numbers,
    favour: Numbers,
) -> Interval:
    with np.errstate(invalid="ignore"):
        value = part / (part + rest)
        worst = np.nan_to_num(part_draws / (part_draws + rest_draws + against), nan=0)
        best = np.nan_to_num((part_draws + favour) / (part_draws + rest_draws + favour), nan=1)
    low, high = np.percentile(worst, _TAIL, axis=0), np.percentile(best, 100 - _TAIL, axis=0)
    return Interval(value, np.fmin(low, value), np.fmax(high, value))
