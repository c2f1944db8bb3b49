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

_DRAWS = 2000  # This is the size of the bootstrap.
_TAIL = 2.5  # This percentage of the draws lies beyond each bound.
# Above the floor, one clip stands for at most this share of the calls in the strata above it.
_MOST_FOR_ONE_CLIP = 0.3
_FEWEST_FOR_A_FIT = 5  # A logistic fit needs this many positives, and as many negatives.
_FITS = 300  # This is the size of the logistic fit's bootstrap.


class Interval(NamedTuple):
    """An estimate and its 95% interval, as numbers or as arrays."""

    value: Numbers
    low: Numbers
    high: Numbers


@dataclass(frozen=True)
class Logistic:
    """A curve that gives the probability of a correct detection from its score.

    The probability is the sigmoid of `intercept + slope * score`.

    Attributes:
        fit: The intercept and the slope, of shape (2,).
        draws: The same pair for each bootstrap fit, of shape (fits, 2).
    """

    fit: Numbers
    draws: Numbers

    def probability(self, scores: Numbers) -> Interval:
        """Return the probability that a segment with each of these scores is the target."""

        def evaluate(fits: Numbers) -> Numbers:
            return np.asarray(expit(fits[..., :1] + fits[..., 1:] * scores))

        low, high = np.percentile(evaluate(self.draws), [_TAIL, 100 - _TAIL], axis=0)
        return Interval(evaluate(self.fit), low, high)

    def score_for(self, probability: float) -> Interval:
        """Return the score at which a segment has this probability of being the target."""

        def solve(fits: Numbers) -> Numbers:
            return np.asarray((logit(probability) - fits[..., 0]) / fits[..., 1])

        low, high = np.percentile(solve(self.draws), [_TAIL, 100 - _TAIL])
        return Interval(solve(self.fit), low, high)


class Estimates:
    """Counts, precision and recall for an archive, estimated from the answered clips of an audit.

    Every threshold is a merit, and admits the segments whose merit is equal or higher. A method
    that takes thresholds accepts one or several, and returns arrays of shape (thresholds,).

    Args:
        strata: The bands of the ranking that the clips were drawn from, the best first.
        stratum_numbers: The number of each clip's stratum, of shape (clips,). A clip that is
            `ALREADY_LABELLED` was not drawn at random, and stands only for itself.
        merits: Each clip's merit, of shape (clips,). Higher is better.
        truth: Each clip's label, of shape (clips,): 1 is positive, 0 negative and NaN unsure.

    Attributes:
        merits: The clips' merits, sorted with the best first.
        truth: The clips' labels, in that order.
        weights: How many segments each clip stands for, itself included, in that order.
        floor: The merit below which the sample is too thin to estimate the calls. It is minus
            infinity if the sample supports estimates for the whole archive.
    """

    def __init__(
        self,
        strata: Sequence[Stratum],
        stratum_numbers: ArrayLike,
        merits: ArrayLike,
        truth: ArrayLike,
    ) -> None:
        self._rng = np.random.default_rng(0)
        self._strata = [each for each in strata if each.number != ALREADY_LABELLED]
        order = np.argsort(-np.asarray(merits, np.float64), kind="stable")
        self.merits = np.asarray(merits, np.float64)[order]
        self.truth = np.asarray(truth, np.float64)[order]
        stratum_of_clip = np.asarray(stratum_numbers)[order]
        self.weights = np.ones(len(order))
        # These are the positions in `merits` of the clips that were drawn at random.
        self._sampled = np.flatnonzero(stratum_of_clip != ALREADY_LABELLED)
        # Each draw shares out a stratum's unseen segments among its clips, whose labels they take.
        self._unseen_draws = np.zeros((_DRAWS, len(self._sampled)))
        # For each stratum, this is how many unseen segments one clip stands for on average.
        self._unseen_per_clip = np.zeros(len(self._strata))
        for index, stratum in enumerate(self._strata):
            is_member = stratum_of_clip[self._sampled] == stratum.number
            clips = is_member.sum()
            shares = self._rng.dirichlet(np.ones(clips), _DRAWS)
            unseen = stratum.segments - clips
            self._unseen_draws[:, is_member] = self._rng.multinomial(unseen, shares)
            self.weights[self._sampled[is_member]] = stratum.segments / clips
            self._unseen_per_clip[index] = stratum.segments / clips - 1
        self._lowest_merits = np.array([stratum.lowest for stratum in self._strata])
        # In each draw, this scales the number of segments that an imagined clip stands for.
        self._imagined_scales = self._rng.exponential(size=(_DRAWS, 1))
        self.floor = self._find_floor()

    def precision(self, thresholds: ArrayLike) -> Interval:
        """Estimate the share of the segments above each threshold that hold the target."""
        positives, positive_draws = self._above(thresholds, label=1)
        negatives, negative_draws = self._above(thresholds, label=0)
        imagined = self._imagined(np.inf, thresholds)
        return _share(
            part=positives,
            rest=negatives,
            part_draws=positive_draws,
            rest_draws=negative_draws,
            imagined_part=imagined,
            imagined_rest=imagined,
        )

    def count(self, thresholds: ArrayLike) -> Interval:
        """Estimate how many of the segments above each threshold hold the target."""
        value, draws = self._above(thresholds, label=1)
        confirmed = np.append(0, np.cumsum(self.truth == 1))[self._clips_above(thresholds)]
        imagined_positives = self._imagined(np.inf, thresholds)
        # A stratum of nothing but positives is not certain either.
        imagined_negatives = self._imagined(np.inf, thresholds, only_without_negatives=True)
        low = np.maximum(np.percentile(draws - imagined_negatives, _TAIL, axis=0), confirmed)
        high = np.percentile(draws + imagined_positives, 100 - _TAIL, axis=0)
        return Interval(value, np.minimum(low, value), np.maximum(high, value))

    def recall(self, thresholds: ArrayLike) -> Interval:
        """Estimate the share of the target segments above the floor that each threshold admits."""
        thresholds = np.maximum(thresholds, self.floor)
        found, found_draws = self._above(thresholds, label=1)
        total, total_draws = self._above(self.floor, label=1)
        return _share(
            part=found,
            rest=total - found,
            part_draws=found_draws,
            rest_draws=total_draws - found_draws,
            imagined_part=self._imagined(np.inf, thresholds),
            imagined_rest=self._imagined(thresholds, self.floor),
        )

    def average_precision(self) -> Interval:
        """Estimate the average precision of the ranking above the floor, as three scalars."""
        thresholds = np.unique(self.merits[(self.truth == 1) & (self.merits >= self.floor)])[::-1]
        positives, positive_draws = self._above(thresholds, label=1)
        negatives, negative_draws = self._above(thresholds, label=0)
        all_negatives, _ = self._above(self.floor, label=0)

        # The lower bound imagines one more positive clip, which is ranked after every negative.
        imagined = self._imagined(np.inf, self.floor)
        all_positives = positive_draws[:, -1:] + imagined
        last_precision = all_positives / (all_positives + all_negatives)
        worst = _area_under_curve(positive_draws, negative_draws, imagined, last_precision)

        value = _area_under_curve(positives, negatives)[0]
        low = np.percentile(worst, _TAIL)
        high = np.percentile(_area_under_curve(positive_draws, negative_draws), 100 - _TAIL)
        return Interval(*np.array([value, min(low, value), max(high, value)]))

    def threshold_for(self, precision: float) -> Interval:
        """Return the lowest threshold that gives a wanted precision.

        At `value` the estimate reaches that precision. At `low`, the boldest threshold, the upper
        bound does, and at `high`, the safe one, the lower bound does. Each is NaN if there is no
        such threshold.
        """
        thresholds = np.unique(self.merits)
        value, low, high = self.precision(thresholds)
        is_positive = np.isin(thresholds, self.merits[self.truth == 1])
        reached = (
            is_positive & (value >= precision),
            high >= precision,
            is_positive & (low >= precision),
        )
        return Interval(*(np.append(thresholds[mask], np.nan)[0] for mask in reached))

    def logistic(self, scores: Numbers) -> Logistic | None:
        """Fit a weighted logistic curve of the clips' labels against their scores.

        Args:
            scores: The score that users see for each of `merits`, of shape (clips,).

        Returns:
            The curve, or None if either label is too rare or every positive outranks every
            negative.
        """
        from sklearn.linear_model import LogisticRegression

        is_sure = ~np.isnan(self.truth)
        positives, negatives = self.merits[self.truth == 1], self.merits[self.truth == 0]
        if min(len(positives), len(negatives)) < _FEWEST_FOR_A_FIT:
            return None
        if positives.min() >= negatives.max():
            return None
        centre, spread = scores[is_sure].mean(), scores[is_sure].std()

        def fit(weights: Numbers) -> Numbers:
            model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10, max_iter=200)
            standardised = (scores[is_sure, None] - centre) / spread
            model.fit(standardised, self.truth[is_sure], weights[is_sure])
            slope = model.coef_[0, 0] / spread
            return np.array([model.intercept_[0] - slope * centre, slope])

        # The curve describes the process behind the clips, so even a stratum that was heard in
        # full is only a sample of it. Every clip is therefore reweighted.
        draws = [fit(self.weights * self._rng.exponential(size=len(is_sure))) for _ in range(_FITS)]
        return Logistic(fit(self.weights), np.array(draws))

    def _find_floor(self) -> float:
        """Return the merit below which one clip stands for too many segments to bound the calls."""
        calls_above, _ = self._above(self._lowest_merits, label=1)
        for index in range(1, len(self._strata)):
            if self._unseen_per_clip[index] > max(1, _MOST_FOR_ONE_CLIP * calls_above[index - 1]):
                return float(self._lowest_merits[index - 1])
        return -np.inf

    def _clips_above(self, thresholds: ArrayLike) -> Integers:
        """Return how many clips each threshold admits."""
        return np.searchsorted(-self.merits, -np.atleast_1d(thresholds), side="right")

    def _above(self, thresholds: ArrayLike, label: int) -> tuple[Numbers, Numbers]:
        """Estimate how many segments with a label, 1 or 0, each threshold admits.

        Returns:
            The estimates, of shape (thresholds,), and their draws, of shape (draws, thresholds).
        """
        admitted = self._clips_above(thresholds)
        has_label = self.truth == label
        value = np.append(0, np.cumsum(has_label * self.weights))[admitted]
        seen = np.append(0, np.cumsum(has_label))[admitted]
        unseen = np.cumsum(self._unseen_draws * has_label[self._sampled], axis=1)
        unseen = np.pad(unseen, ((0, 0), (1, 0)))
        return value, seen + unseen[:, np.searchsorted(self._sampled, admitted)]

    def _imagined(
        self, top: ArrayLike, bottom: ArrayLike, *, only_without_negatives: bool = False
    ) -> Numbers:
        """Return how many unseen segments one more clip between two merits would stand for.

        The clip is put in the heaviest stratum that the range touches. Its count is geometrically
        distributed, with the mean of that stratum's real clips.

        Args:
            top: The upper merit of each range, or one for them all.
            bottom: The lower merit of each range, or one for them all.
            only_without_negatives: Consider only the strata in which no clip was negative.

        Returns:
            The counts, of shape (draws, ranges).
        """
        top, bottom = (np.atleast_1d(end)[:, None] for end in np.broadcast_arrays(top, bottom))
        lowest = self._lowest_merits
        highest = np.append(np.inf, lowest[:-1])[: len(lowest)]
        is_touched = (lowest < top) & (highest > bottom) & (top > bottom)
        if only_without_negatives:
            negatives_above, _ = self._above(lowest, label=0)
            is_touched = is_touched & (np.diff(negatives_above, prepend=0) == 0)
        heaviest = (self._unseen_per_clip * is_touched).max(axis=1, initial=0)
        counts = np.floor(self._imagined_scales / np.log1p(1 / np.maximum(heaviest, 1e-12)))
        return np.asarray(counts * (heaviest > 0))


def _area_under_curve(
    positives: Numbers,
    negatives: Numbers,
    extra_positives: Numbers | int = 0,
    extra_precision: Numbers | int = 0,
) -> Numbers:
    """Return the average precision of one ranking, or of each draw.

    Args:
        positives: The positives above each threshold, the strictest first. Its shape is
            (thresholds,) or (draws, thresholds).
        negatives: The negatives above each threshold, of the same shape.
        extra_positives: Further positives that come after the last threshold, for each draw.
        extra_precision: The precision at which those are found.
    """
    steps = np.diff(positives, prepend=0) * positives / (positives + negatives)
    area = steps.sum(-1, keepdims=True) + extra_positives * extra_precision
    return np.ravel(area / (positives[..., -1:] + extra_positives))


def _share(
    part: Numbers,
    rest: Numbers,
    part_draws: Numbers,
    rest_draws: Numbers,
    imagined_part: Numbers,
    imagined_rest: Numbers,
) -> Interval:
    """Return `part / (part + rest)` with its interval.

    The estimates have shape (thresholds,), and the other arrays (draws, thresholds). The lower
    bound adds `imagined_rest` to the rest, and the upper bound adds `imagined_part` to the part.
    """
    with np.errstate(invalid="ignore"):
        value = part / (part + rest)
        worst = np.nan_to_num(part_draws / (part_draws + rest_draws + imagined_rest), nan=0)
        best_total = part_draws + rest_draws + imagined_part
        best = np.nan_to_num((part_draws + imagined_part) / best_total, nan=1)
    low, high = np.percentile(worst, _TAIL, axis=0), np.percentile(best, 100 - _TAIL, axis=0)
    return Interval(value, np.fmin(low, value), np.fmax(high, value))
