"""How much each candidate is worth asking about, by a weighted sum of its clues.

Each function takes the clues of `clues.gather`, and returns a priority for each candidate. Higher
is asked sooner.
"""

from collections.abc import Mapping

import numpy as np

from callsift.core.units import Floats
from callsift.learning.clues import Clues

_SEARCHING = {
    "like an example": 1,
    "like a negative or a queued clip": -0.5,
    "crowded": -0.25,
    "adjacent scores": 0.1,
}
_FINDING = {
    "score": 2,
    "like the positives": 4,
    "like a negative": -3,
    "linked to positives": 4,
    "crowded": -2,
    "adjacent scores": 1.5,
    "adjacent labels": 0.7,
    "recording is found or queued": -0.7,
}
_SIGNS_OF_A_CALL = {
    "like the positives": 2,
    "like a negative": -2,
    "linked to positives": 2,
    "crowded": -2,
    "adjacent scores": 1.5,
    "adjacent labels": 1,
    "recording has a positive": 0.8,
}
_VARIETY = {"like a queued clip": -3, "site's share of the questions": -0.5}
_NEARNESS_TO_THE_THRESHOLD = 10


def searching(clues: Clues) -> Floats:
    """Return priorities that spread out from the examples, and not deeper into one mistake."""
    return _weighted(clues, _SEARCHING)


def finding(clues: Clues) -> Floats:
    """Return priorities that favour likely calls, in recordings that have no positive yet."""
    return _weighted(clues, _FINDING)


def teaching(clues: Clues) -> Floats:
    """Return priorities that favour scores near the threshold which other clues contradict."""
    scores, signs_of_a_call = clues["score"], _weighted(clues, _SIGNS_OF_A_CALL)
    contradiction = np.where(scores < 0, signs_of_a_call, -signs_of_a_call)
    nearness = -_NEARNESS_TO_THE_THRESHOLD * np.abs(scores)
    return np.asarray(nearness + contradiction + _weighted(clues, _VARIETY), np.float32)


def _weighted(clues: Clues, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * clues[name] for name, weight in weights.items()), np.float32)
