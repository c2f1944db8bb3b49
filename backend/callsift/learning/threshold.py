"""Where a recogniser's threshold belongs, judged from scores that the labels did not train.

An SVM separates the labels that it trained on, so their own scores say nothing about where the
call ends. Scores here are in the SVM's units, in which its margins lie at -1 and 1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from callsift.core.units import Floats

SLOPE = 8
"""How fast the log odds of a call rise with the SVM's score. Field recordings gave 5 to 11."""

FEWEST_OF_A_KIND = 3
"""The positives, and the hard negatives, that it takes to place a threshold."""

_PRIOR_THRESHOLD = -0.2  # It counts as one label that is half positive.
_MOST_CAUTIOUS = 0.25  # Positives from the top of a ranking outscore most of a common call.
# A hard negative outscores this share of the background, or comes this near the threshold.
_HARD_QUANTILE, _HARD_WITHIN = 0.95, 0.1


@dataclass(frozen=True)
class Threshold:
    """A recogniser's threshold. Unless it `is_placed`, there were too few labels to trust it."""

    even_odds: float  # This is the score at which a segment is as likely the call as not.
    score: float  # This is where detections begin.
    is_placed: bool


def held_out_scores(features: Floats, signs: Floats, costs: Floats, weights: Floats) -> Floats:
    """Return the score that each sample would get from an SVM that was trained without it.

    On the samples inside its margin, a squared-hinge SVM is a weighted ridge regression, for which
    leaving one out has a closed form. It is exact unless another sample then crosses the margin.

    Args:
        features: (samples, dimensions), with a constant column for the bias.
        signs: (samples,), each -1 or 1.
        costs: (samples,), the SVM's C for each.
        weights: (dimensions,), as fitted to all the samples.
    """
    scores = features @ weights
    inside = signs * scores < 1
    weighted = features[inside] * np.sqrt(2 * costs[inside, None])
    samples, dimensions = weighted.shape
    # Both branches give one less each sample's leverage. The smaller matrix is the faster.
    if samples <= dimensions:
        unexplained = np.linalg.inv(weighted @ weighted.T + np.eye(samples, dtype="f4")).diagonal()
    else:
        inverse = np.linalg.inv(weighted.T @ weighted + np.eye(dimensions, dtype="f4"))
        unexplained = 1 - np.einsum("ij,ij->i", weighted @ inverse, weighted)
    scores[inside] = signs[inside] - (signs[inside] - scores[inside]) / unexplained
    return np.asarray(scores, np.float32)


def place(held_out: Floats, is_target: NDArray[np.bool], background: Floats) -> Threshold:
    """Estimate the score at which a segment is as likely to be the call as not.

    This is a logistic fit with a fixed slope. Without hard negatives nothing shows how far down
    the call reaches, so detections then begin cautiously, at the positives' lower quartile.

    Args:
        held_out: (labels,), from `held_out_scores`.
        is_target: (labels,), true for the positives.
        background: The scores of random segments.
    """
    from scipy.optimize import brentq
    from scipy.special import expit

    scores = np.append(held_out, _PRIOR_THRESHOLD).astype(np.float64)
    positives = is_target.sum() + 0.5

    def surplus(threshold: float) -> float:
        return float(expit(SLOPE * (scores - threshold)).sum() - positives)

    even_odds = float(brentq(surplus, scores.min() - 10, scores.max() + 10))
    below = background[background < even_odds]
    hard_from = np.quantile(below, _HARD_QUANTILE) if len(below) else -np.inf
    hard_negatives = np.sum(held_out[~is_target] > min(hard_from, even_odds - _HARD_WITHIN))
    if min(is_target.sum(), hard_negatives) >= FEWEST_OF_A_KIND or not is_target.any():
        # Many easy positives can pull the estimate below every negative, where nothing checks it.
        negatives_below = np.sum(held_out[~is_target] < even_odds)
        is_placed = bool(is_target.any() and negatives_below >= FEWEST_OF_A_KIND)
        return Threshold(even_odds, even_odds, is_placed)
    cautious = min(float(np.quantile(held_out[is_target], 0.25)), _MOST_CAUTIOUS)
    return Threshold(even_odds, max(even_odds, cautious), is_placed=False)
