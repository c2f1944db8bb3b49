"""Fitting a recogniser to examples and labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callsift.core.concurrency import one_blas_thread
from callsift.core.units import Floats, Integers
from callsift.learning import threshold
from callsift.learning.threshold import SLOPE
from callsift.ranking.scorers import Scorer
from callsift.store.archive import Archive
from callsift.store.rows import unit_length

RECIPE = 2
"""Raise this when training changes, so that stored workspaces train a new round."""

_COST = 1
# Most of an archive is not the target. A faint vote from a random sample of it lets a round work
# before the first hard negative exists.
_WEAK_NEGATIVES = 400
_WEAK_WEIGHT = 0.015
_MOST_OF_A_KIND = 10_000  # An exhaustive import can bring a million negatives.

DESCRIPTION = (
    f"A linear support vector machine (scikit-learn's LinearSVC, squared hinge loss, C = {_COST}) "
    "was trained on the examples and labels, as embeddings of unit length less the archive's mean, "
    f"with each dimension scaled by its spread in {_WEAK_NEGATIVES} random segments. Those also "
    f"served as negatives, at a weight of {_WEAK_WEIGHT}, but with under {_WEAK_NEGATIVES} "
    "labels those that a first fit took for the call were left out. At most "
    f"{_MOST_OF_A_KIND:,} labels of a kind were used: random positives, and the negatives most "
    f"like them. A logistic curve of slope {SLOPE} was fitted to the labels' "
    "leave-one-out scores, and confidence is its value, so 0.5 is the estimated best threshold. "
    "Confidence is not a calibrated probability."
)


@dataclass(frozen=True)
class Fit:
    """A recogniser, and what its training showed. All scores have their threshold at 0."""

    weights: Floats  # These are for embeddings of unit length.
    bias: float
    is_threshold_placed: bool
    even_odds: float  # It lies below 0 while the threshold is only a cautious guess.
    ids: Integers  # These are the labels that it trained on.
    is_target: NDArray[np.bool]
    held_out: Floats  # Each label gets this score from a fit that did not see it.


def centred(archive: Archive, embeddings: Floats) -> Floats:
    """Return embeddings at unit length, less the archive's mean."""
    return unit_length(embeddings) - archive.mean


def train(
    archive: Archive,
    examples: Floats,
    ids: Integers,
    is_target: NDArray[np.bool],
    seed: int,
    unseen: ArrayLike = (),
) -> Fit:
    """Train a recogniser, and fold the archive's mean and the threshold into its bias.

    Args:
        archive: Holds the labelled segments, and supplies the weak negatives.
        examples: (examples, dimensions), as the encoder gave them.
        ids: (labels,), the labelled segments.
        is_target: (labels,), true for the positives.
        seed: Decides the random sample.
        unseen: Segments that must not be used even as weak negatives.
    """
    rng = np.random.default_rng(seed)
    sample = np.setdiff1d(archive.sample(_WEAK_NEGATIVES, rng), np.array(unseen, np.int64))
    typical = centred(archive, archive.rows(sample).embeddings())
    weak = typical[~np.isin(sample, ids)]
    ids, is_target = _within_limit(archive, examples, ids, is_target, rng)
    labelled = centred(archive, archive.rows(ids).embeddings())

    # The archive's mean is a weak negative too, so that there are two classes in any archive.
    kinds = labelled, weak, centred(archive, examples), np.zeros_like(examples[:1])
    sizes = [len(kind) for kind in kinds]
    scale = _dimension_scales(typical)
    features = np.ones((sum(sizes), len(scale) + 1), np.float32)  # The last column is the bias.
    np.multiply(np.vstack(kinds), scale, out=features[:, :-1])
    signs = np.repeat(np.array([-1, -1, 1, -1], np.float32), sizes)
    signs[np.flatnonzero(is_target)] = 1
    costs = _COST * np.repeat(np.array([1, _WEAK_WEIGHT, 1, _WEAK_WEIGHT], np.float32), sizes)
    is_weak = np.repeat([False, True, False, False], sizes)

    def fit_to(used: NDArray[np.bool]) -> tuple[Floats, Floats, threshold.Threshold]:
        """Return the weights, the labels' held-out scores and the threshold from these rows."""
        samples = features[used], signs[used], costs[used]
        weights = _linear_svm(*samples)
        held_out = threshold.held_out_scores(*samples, weights)[: len(ids)]
        return weights, held_out, threshold.place(held_out, is_target, features[is_weak] @ weights)

    with one_blas_thread():
        fitted, held_out, placed = fit_to(np.ones(len(signs), bool))
        # Much of a random sample is the call if that is common, so fit again without that part.
        # It is not worth the time once the labels far outweigh the sample.
        is_likely_call = is_weak & (features @ fitted > placed.score)
        if is_likely_call.any() and len(ids) < _WEAK_NEGATIVES:
            fitted, held_out, placed = fit_to(~is_likely_call)
    weights = fitted[:-1] * scale
    return Fit(
        weights=SLOPE * weights,
        bias=SLOPE * float(fitted[-1] - weights @ archive.mean - placed.score),
        is_threshold_placed=placed.is_placed,
        even_odds=SLOPE * (placed.even_odds - placed.score),
        ids=ids,
        is_target=is_target,
        held_out=SLOPE * (held_out - placed.score),
    )


def _linear_svm(features: Floats, signs: Floats, costs: Floats) -> Floats:
    from sklearn.svm import LinearSVC  # It is slow to import, and most commands never train.

    svm = LinearSVC(dual=False, fit_intercept=False, tol=1e-3)
    svm.fit(features, signs, sample_weight=costs)
    return np.asarray(svm.coef_[0], np.float32)


def _dimension_scales(typical: Floats) -> Floats:
    """Return a factor for each dimension, so that the busiest do not drown the rest."""
    spread = np.linalg.norm(typical, axis=0) + 1e-6
    scale = 1 / (spread + spread.mean() / 5)
    return np.asarray(scale * np.linalg.norm(spread) / np.linalg.norm(spread * scale), np.float32)


def _within_limit(
    archive: Archive,
    examples: Floats,
    ids: Integers,
    is_target: NDArray[np.bool],
    rng: np.random.Generator,
) -> tuple[Integers, NDArray[np.bool]]:
    """Return the labels to train on, and which of them are positive.

    If there are too many, it keeps random positives and the negatives that are most like them.
    """
    positives, negatives = ids[is_target], ids[~is_target]
    if len(positives) > _MOST_OF_A_KIND:
        positives = rng.choice(positives, _MOST_OF_A_KIND, replace=False)
    if len(negatives) > _MOST_OF_A_KIND:
        calls = centred(archive, np.vstack([examples, archive.rows(positives).embeddings()]))
        likeness = Scorer.linear([calls.mean(axis=0)], [0])
        parts = np.array_split(negatives, len(negatives) // _MOST_OF_A_KIND)
        merits = np.concatenate([likeness.merits(archive.rows(part))[:, 0] for part in parts])
        negatives = np.sort(negatives[np.argsort(-merits, kind="stable")[:_MOST_OF_A_KIND]])
    kept = np.concatenate([positives, negatives])
    return kept, np.arange(len(kept)) < len(positives)
