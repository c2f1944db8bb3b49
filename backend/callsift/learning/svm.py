"""A linear SVM: the same problem as scikit-learn's `LinearSVC`, several times as fast.

It minimises `|w|² / 2 + Σ cost · max(0, 1 - y · w @ x)²` by Newton's method on the samples inside
the margin (Keerthi & DeCoste 2005). There is nothing random in it.
"""

import numpy as np

from callsift.core.units import Floats

# On the gradient's length, which bounds the error in the weights. Rounding grows with the costs.
_TOLERANCE, _TOLERANCE_A_COST = 1e-3, 5e-6
_MOST_STEPS = 50


def fit(features: Floats, signs: Floats, costs: Floats) -> Floats:
    """Weights (dimensions,) for features (samples, dimensions) and signs of ±1."""

    def loss(weights: Floats, scores: Floats) -> float:
        shortfall = np.maximum(1 - signs * scores, 0, dtype=np.float64)
        return float(weights @ weights / 2 + costs @ shortfall**2)

    weights: Floats = np.zeros(features.shape[1], np.float32)
    scores: Floats = np.zeros(len(features), np.float32)
    for _ in range(_MOST_STEPS):
        curvature = 2 * costs * (signs * scores < 1)
        gradient = np.asarray(weights + (curvature * (scores - signs)) @ features, np.float32)
        if np.linalg.norm(gradient) < max(_TOLERANCE, _TOLERANCE_A_COST * costs.sum()):
            break
        step = _newton_step(features, curvature, gradient)
        change, before = features @ step, loss(weights, scores)
        shares = (0.5**halvings for halvings in range(10))
        share = next(
            (s for s in shares if loss(weights + s * step, scores + s * change) < before), 0
        )
        if not share:  # single precision can do no better
            break
        weights, scores = weights + share * step, scores + share * change
    return weights


def _newton_step(features: Floats, curvature: Floats, gradient: Floats) -> Floats:
    """By conjugate gradients, and only roughly: the next step corrects it."""
    step, residual = np.zeros_like(gradient), -gradient
    direction, size = residual.copy(), residual @ residual
    enough = size / 100
    for _ in range(len(gradient)):
        image = direction + (curvature * (features @ direction)) @ features
        length = size / (direction @ image)
        step += length * direction
        residual -= length * image
        size, earlier = residual @ residual, size
        if size < enough:
            break
        direction *= size / earlier
        direction += residual
    return step
