"""Fitting a recogniser to examples and labels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callsift.core.concurrency import one_blas_thread
from callsift.core.units import Floats, Integers
from callsift.learning import svm
from callsift.ranking.scorers import Scorer
from callsift.store.archive import Archive
from callsift.store.rows import unit_length

_COST = 3
# Nearly all of an archive is not the target. A faint vote from a random sample of it lets a
# round work before the first hard negative exists.
_WEAK_NEGATIVES = 400
_WEAK_WEIGHT = 0.03
_MOST_OF_A_KIND = 10_000  # an exhaustive import can bring a million negatives

DESCRIPTION = (
    f"A linear support vector machine (squared hinge loss, C = {_COST}) was trained on the "
    "examples and labels, as embeddings of unit length less the archive's mean, with each "
    f"dimension scaled by its spread in {_WEAK_NEGATIVES} random segments. Those also served as "
    f"negatives, at a weight of {_WEAK_WEIGHT}. At most {_MOST_OF_A_KIND:,} labels of a kind were "
    "used: random positives, and the negatives most like them. Confidence is the sigmoid of its "
    "score, and is not a probability."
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
    sample = np.setdiff1d(archive.sample(_WEAK_NEGATIVES, rng), np.array(unseen, np.int64))
    positives, negatives = ids[is_target], ids[~is_target]
    if len(positives) > _MOST_OF_A_KIND:
        positives = rng.choice(positives, _MOST_OF_A_KIND, replace=False)
    calls = centred(archive, np.vstack([examples, archive.rows(positives).embeddings()]))
    if len(negatives) > _MOST_OF_A_KIND:
        negatives = _hardest(archive, negatives, calls.mean(axis=0))
    hard, typical = (
        centred(archive, archive.rows(each).embeddings()) for each in (negatives, sample)
    )
    # The archive's mean is a weak negative too, so that there are two classes in any archive.
    kinds = calls, hard, typical[~np.isin(sample, ids)], np.zeros_like(calls[:1])
    signs, costs = (
        np.repeat(np.array(each, np.float32), list(map(len, kinds)))
        for each in ([1, -1, -1, -1], [1, 1, _WEAK_WEIGHT, _WEAK_WEIGHT])
    )
    scale = _evening_out(typical)
    features = np.ones((len(signs), len(scale) + 1), np.float32)  # the last column is the bias
    np.multiply(np.vstack(kinds), scale, out=features[:, :-1])
    with one_blas_thread():
        fitted = svm.fit(features, signs, _COST * costs)
    weights = fitted[:-1] * scale
    return weights, float(fitted[-1] - weights @ archive.mean)


def _evening_out(typical: Floats) -> Floats:
    """A factor for each dimension, so that the background's busiest do not drown the rest."""
    spread = np.linalg.norm(typical, axis=0) + 1e-6
    scale = 1 / (spread + spread.mean() / 5)
    return np.asarray(scale * np.linalg.norm(spread) / np.linalg.norm(spread * scale), np.float32)


def _hardest(archive: Archive, negatives: Integers, direction: Floats) -> Integers:
    scorer = Scorer.linear([direction], [0])
    parts = np.array_split(negatives, len(negatives) // _MOST_OF_A_KIND)
    merits = np.concatenate([scorer.merits(archive.rows(part))[:, 0] for part in parts])
    return np.sort(negatives[np.argsort(-merits, kind="stable")[:_MOST_OF_A_KIND]])
