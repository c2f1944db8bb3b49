"""Which of the recogniser's best few hundred segments to ask about first.

A linear recogniser is one direction in the embeddings. Around its top there is more to go on:
what lies near the labels, and what was heard just before and after. docs/learning.md says what
each clue is worth.
"""

import numpy as np
from numpy.typing import NDArray

from callsift.core.concurrency import one_blas_thread
from callsift.core.framing import IDS_A_RECORDING
from callsift.core.units import Floats, Integers
from callsift.learning.state import TargetState
from callsift.learning.training import centred
from callsift.store.rows import unit_length

CANDIDATES = 300
_LABELS_OF_A_KIND = 150  # the newest, which lie nearest to what is being asked now
_NEIGHBOURS = 10

WEIGHTS = {
    "score": 2,
    "like the positives": 4,
    "like a negative": -3,
    "linked to positives": 4,
    "crowded": -2,
    "adjacent scores": 1.5,
    "adjacent labels": 0.7,
    "recording already found": -0.7,
}
# Before the first positive, spread out from the examples rather than go deeper into one mistake.
WEIGHTS_WHEN_LOST = {
    "like an example": 1,
    "like a negative": -0.5,
    "crowded": -0.25,
    "adjacent scores": 0.1,
}


def adjacent(state: TargetState, ids: Integers) -> Integers:
    """(ids, 2): the segments just before and after, which need not exist."""
    step = state.archive.framing.reach + 1
    return np.column_stack([ids - step, ids + step])


def priorities(state: TargetState, candidates: Integers, queued: Integers) -> NDArray[np.float64]:
    """Higher is better. `queued` have been asked and not yet answered."""
    positives, negatives = (state.newest(kind, _LABELS_OF_A_KIND) for kind in (True, False))
    weights = WEIGHTS if len(positives) else WEIGHTS_WHEN_LOST
    if not len(positives):
        negatives = np.append(negatives, queued[-_LABELS_OF_A_KIND:])  # as they most likely are
    with one_blas_thread():
        clues = _likenesses(state, candidates, positives, negatives) | _context(
            state, candidates, queued
        )
    return np.asarray(np.dot(list(weights.values()), [clues[name] for name in weights]))


def _likenesses(
    state: TargetState, candidates: Integers, positives: Integers, negatives: Integers
) -> dict[str, Floats]:
    stored = state.archive.rows(np.concatenate([positives, negatives, candidates])).embeddings()
    units = unit_length(
        centred(state.archive, np.vstack([state.example_embeddings, stored])) + 1e-12
    )
    calls, first = len(state.examples) + len(positives), len(units) - len(candidates)
    cosines = units @ units.T
    np.fill_diagonal(cosines, -1)
    nearest = np.sort(cosines, axis=1)[:, -_NEIGHBOURS:]

    # Label propagation over the graph of nearest neighbours (Zhou et al. 2004).
    links = np.where(cosines >= nearest[:, :1], np.maximum(cosines, 0) ** 3, 0)
    links = np.maximum(links, links.T)
    degrees = np.sqrt(links.sum(axis=1) + 1e-9)
    links = (links / degrees / degrees[:, None])[first:]
    spread = (np.arange(len(units)) < calls).astype(np.float32)
    for _ in range(10):
        spread[first:] = 0.8 * links @ spread
    return {
        "like an example": cosines[first:, : len(state.examples)].max(axis=1),
        "like the positives": cosines[first:, :calls].mean(axis=1),
        "like a negative": cosines[first:, calls:first].max(axis=1, initial=0),
        "linked to positives": spread[first:],
        "crowded": nearest[first:].mean(axis=1),  # a common sound is near everything
    }


def _context(state: TargetState, candidates: Integers, queued: Integers) -> dict[str, Floats]:
    archive, beside = state.archive, adjacent(state, candidates)
    held = archive.holds(beside.ravel()).reshape(beside.shape)
    trio = np.column_stack([candidates, np.where(held, beside, candidates[:, None])])
    scores = state.scorer().merits(archive.rows(trio.ravel())).reshape(trio.shape)
    positives, negatives = state.ids[state.is_target], state.ids[~state.is_target]
    is_by_positive, is_by_negative = (
        np.isin(beside, ids).any(axis=1) for ids in (positives, negatives)
    )
    found = np.append(positives, queued) // IDS_A_RECORDING
    return {
        "score": scores[:, 0],
        "adjacent scores": scores[:, 1:].mean(axis=1),
        "adjacent labels": np.subtract(is_by_positive, is_by_negative, dtype=np.float32),
        "recording already found": np.isin(candidates // IDS_A_RECORDING, found).astype(np.float32),
    }
