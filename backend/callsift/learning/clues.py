"""What there is to go on about a candidate segment, besides the recogniser's score.

A linear recogniser is one direction in the embeddings. The clues add what lies near the labels,
and what was heard just before and after. They only choose questions, and never change a score.
"""

import numpy as np

from callsift.core.concurrency import one_blas_thread
from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.units import Floats, Integers
from callsift.learning.state import TargetState
from callsift.learning.threshold import SLOPE
from callsift.learning.training import centred
from callsift.store.rows import unit_length

Clues = dict[str, Floats]

_LABELS_OF_A_KIND = 150  # The newest are used, as they lie nearest to what is being asked now.
_NEIGHBOURS = 10


def gather(state: TargetState, candidates: Integers, queued: Integers) -> Clues:
    """Return each clue by name, with a value for each candidate.

    Args:
        state: The target's examples, labels and recogniser.
        candidates: A few hundred segments that could be asked about.
        queued: The segments that have been asked about, and not yet answered.
    """
    with one_blas_thread():
        return _likenesses(state, candidates, queued) | _context(state, candidates, queued)


def adjacent(state: TargetState, ids: Integers) -> Integers:
    """Return the segments just before and after these, as (ids, 2). They need not exist."""
    step = state.archive.framing.reach + 1
    return np.column_stack([ids - step, ids + step])


def _likenesses(state: TargetState, candidates: Integers, queued: Integers) -> Clues:
    """Return the clues that compare candidates with examples, labels and queued clips."""
    archive = state.archive

    def directions(embeddings: Floats) -> Floats:
        return unit_length(centred(archive, embeddings) + 1e-12)

    positives = state.newest_labelled(is_target=True, count=_LABELS_OF_A_KIND)
    negatives = state.newest_labelled(is_target=False, count=_LABELS_OF_A_KIND)
    stored = archive.rows(np.concatenate([positives, negatives, candidates])).embeddings()
    # The rows are the examples, the positives, the negatives and then the candidates.
    vectors = directions(np.vstack([state.example_embeddings, stored]))
    first_negative = len(state.examples) + len(positives)
    first_candidate = len(vectors) - len(candidates)
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    nearest = np.sort(cosines, axis=1)[:, -_NEIGHBOURS:]

    # This is label propagation over the graph of nearest neighbours (Zhou et al. 2004).
    links = np.where(cosines >= nearest[:, :1], np.maximum(cosines, 0) ** 3, 0)
    links = np.maximum(links, links.T)
    degrees = np.sqrt(links.sum(axis=1) + 1e-9)
    links = (links / degrees / degrees[:, None])[first_candidate:]
    spread = (np.arange(len(vectors)) < first_negative).astype(np.float32)
    for _ in range(10):
        spread[first_candidate:] = 0.8 * links @ spread

    queued_vectors = directions(archive.rows(queued[-_LABELS_OF_A_KIND:]).embeddings())
    like_a_negative = cosines[first_candidate:, first_negative:first_candidate].max(
        axis=1, initial=0
    )
    like_a_queued_clip = (vectors[first_candidate:] @ queued_vectors.T).max(axis=1, initial=0)
    return {
        "like an example": cosines[first_candidate:, : len(state.examples)].max(axis=1),
        "like the positives": cosines[first_candidate:, :first_negative].mean(axis=1),
        "like a negative": like_a_negative,
        "like a queued clip": like_a_queued_clip,
        "like a negative or a queued clip": np.maximum(like_a_negative, like_a_queued_clip),
        "linked to positives": spread[first_candidate:],
        "crowded": nearest[first_candidate:].mean(axis=1),  # A common sound is near everything.
    }


def _context(state: TargetState, candidates: Integers, queued: Integers) -> Clues:
    """Return the clues that come from scores, adjacent segments, recordings and sites."""
    archive = state.archive
    beside = adjacent(state, candidates)
    is_embedded = archive.holds(beside.ravel()).reshape(beside.shape)
    # Each row is a candidate and its two neighbours. It stands in for any that is not embedded.
    triples = np.column_stack([candidates, np.where(is_embedded, beside, candidates[:, None])])
    scores = state.scorer().merits(archive.rows(triples.ravel())).reshape(triples.shape)
    scores = (scores - state.fit().even_odds) / SLOPE
    signs = state.signs(beside.ravel()).reshape(beside.shape)
    positives = state.ids[state.is_target]

    def is_in_a_recording_of(ids: Integers) -> Floats:
        return np.isin(candidates // IDS_PER_RECORDING, ids // IDS_PER_RECORDING).astype(np.float32)

    sites = archive.sites(candidates)
    asked_sites = archive.sites(np.append(state.ids, queued))
    return {
        "score": scores[:, 0],
        "adjacent scores": scores[:, 1:].mean(axis=1),
        "adjacent labels": np.sign(signs.sum(axis=1)).astype(np.float32),
        "recording has a positive": is_in_a_recording_of(positives),
        "recording is found or queued": is_in_a_recording_of(np.append(positives, queued)),
        "site's share of the questions": np.asarray(
            np.bincount(asked_sites, minlength=sites.max() + 1)[sites] / len(asked_sites),
            np.float32,
        ),
    }
