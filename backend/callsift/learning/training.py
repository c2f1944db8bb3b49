"""Fitting a recogniser to examples and labels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callsift.core.concurrency import one_blas_thread
from callsift.core.units import Floats, Integers
from callsift.learning import svm
from callsift.ranking.scorers import Scorer
from callsift.store.archive import Archive
from callsift.store.rows import unit_length

# Nearly all of an archive is not the target. A faint vote from a random sample of it lets a
# round work before the first hard negative exists.
_WEAK_NEGATIVES = 200
_WEAK_WEIGHT = 0.1
_MOST_OF_A_KIND = 10_000  # an exhaustive import can bring a million negatives

DESCRIPTION = (
    "A linear support vector machine was trained on the examples and labels, as embeddings of unit "
    f"length less the archive's mean, with {_WEAK_NEGATIVES} random segments as negatives "
    f"at a weight of {_WEAK_WEIGHT}. Confidence is the sigmoid of its score, and is not a "
    "probability."
)


def centred(archive: Archive, embeddings: Floats) -> Floats:
    return unit_length(embeddings) - archive.mean


def train(
    archive: Archive,
    examples: Floats,
    ids: Integers,
    is_target: NDArray[np.bool],
    seed: int,
    unseen: ArrayLike = (),
) -> tuple[Floats, float]:
    """Weights and bias for embeddings of unit length, with the archive's mean folded in."""
    rng = np.random.default_rng(seed)
    weak = np.setdiff1d(
        archive.sample(_WEAK_NEGATIVES, rng), np.append(ids, np.array(unseen, np.int64))
    )
    positives, negatives = ids[is_target], ids[~is_target]
    if len(positives) > _MOST_OF_A_KIND:
        positives = rng.choice(positives, _MOST_OF_A_KIND, replace=False)
    calls = np.vstack([examples, archive.rows(positives).embeddings()])
    if len(negatives) > _MOST_OF_A_KIND:
        negatives = _hardest(archive, negatives, unit_length(calls).mean(axis=0) - archive.mean)

    # The last row is the archive's mean, so that there are two classes in any archive. The last
    # column carries the bias.
    counts = [len(calls), len(negatives), len(weak) + 1]
    features = np.zeros((sum(counts), len(archive.mean) + 1), np.float32)
    features[: len(calls), :-1] = centred(archive, calls)
    features[len(calls) : -1, :-1] = centred(
        archive, archive.rows(np.append(negatives, weak)).embeddings()
    )
    features[:, -1] = 1
    signs, costs = (
        np.repeat(np.array(each, np.float32), counts)
        for each in ([1, -1, -1], [1, 1, _WEAK_WEIGHT])
    )
    with one_blas_thread():
        fitted = svm.fit(features, signs, costs)
    weights = fitted[:-1]
    return weights, float(fitted[-1] - weights @ archive.mean)


def _hardest(archive: Archive, negatives: Integers, direction: Floats) -> Integers:
    scorer, parts = (
        Scorer.linear([direction], [0]),
        np.array_split(negatives, len(negatives) // _MOST_OF_A_KIND),
    )
    merits = np.concatenate([scorer.merits(archive.rows(part))[:, 0] for part in parts])
    return np.sort(negatives[np.argsort(-merits, kind="stable")[:_MOST_OF_A_KIND]])
