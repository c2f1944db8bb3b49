"""Fitting a linear SVM to examples and labels."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callsift.core.units import Floats, Integers
from callsift.store.archive import Archive
from callsift.store.rows import unit_length

# Nearly all of an archive is not the target. A faint vote from a random sample of it lets a
# round work before the first hard negative exists.
_WEAK_NEGATIVES = 200
_WEAK_WEIGHT = 0.1

DESCRIPTION = (
    "A linear support vector machine was trained on the examples and labels, as embeddings of unit "
    f"length less the archive's mean, with {_WEAK_NEGATIVES} random segments as negatives at a "
    f"weight of {_WEAK_WEIGHT}. Confidence is the sigmoid of its score, and is not a probability."
)


def train(
    archive: Archive,
    examples: Floats,
    ids: Integers,
    is_target: NDArray[np.bool],
    seed: int,
    unseen: ArrayLike = (),
) -> tuple[Floats, float]:
    """Weights and bias for embeddings of unit length, with the archive's mean folded in."""
    from sklearn.svm import LinearSVC  # a second to import, which a plain search can do without

    rng, size = np.random.default_rng(seed), archive.pool.size
    weak = np.setdiff1d(
        archive.pool.at(rng.choice(size, min(size, _WEAK_NEGATIVES), False)),
        np.append(ids, np.array(unseen, np.int64)),
    )

    stored = archive.rows(np.concatenate([ids, weak])).embeddings()
    # The mean itself is one more weak negative, so there are two classes in any archive.
    features = np.vstack([unit_length(np.vstack([examples, stored])), archive.mean]) - archive.mean
    sure = [True] * len(examples) + is_target.tolist()
    is_positive = sure + [False] * (len(weak) + 1)
    emphasis = [1.0] * len(sure) + [_WEAK_WEIGHT] * (len(weak) + 1)

    svm = LinearSVC(dual=True, max_iter=10_000, random_state=seed)
    svm.fit(features, is_positive, sample_weight=emphasis)
    weights = svm.coef_[0].astype(np.float32)
    return weights, float(svm.intercept_[0] - weights @ archive.mean)
