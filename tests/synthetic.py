"""Workspaces of given vectors, and verdicts on them, without audio or Label Studio."""

from itertools import count
from pathlib import Path

import numpy as np

from callsift.core.nouns import Annotation, Answer, Question, Segment
from callsift.core.options import Plan
from callsift.core.units import SECOND
from callsift.store import campaigns, recordings, targets, tasks, verdicts
from callsift.store.shards import Progress, ShardWriter

_numbers = count(1)


def store(catalogue, name, pieces):
    """`pieces` lists a recording's (first segment, vectors). Each goes in a shard of its own."""
    seen = recordings.Sighting(Path(name), recordings.Stamp(0, 0), name, 48_000, None, None)
    recording = recordings.register(catalogue, seen).id
    writer, stored = ShardWriter(catalogue), []
    for first, vectors in pieces:
        starts = range(3 * first, 3 * (first + len(vectors)), 3)
        segments = [Segment(recording, s * SECOND, (s + 3) * SECOND) for s in starts]
        writer.add(segments, np.float32(vectors), Progress(recording, segments[-1].end_us, False))
        writer.flush()
        stored += segments
    return stored


def answer(catalogue, target, segment, verdict, annotator="ann"):
    """Record a verdict the way a campaign does. Returns its task's key."""
    campaign = campaigns.create(catalogue, Plan.BUILD, [target], 0, "")
    example = targets.examples(catalogue, target)[0].id
    key = tasks.intend(catalogue, campaign, Question(target, segment, example, 0, 0.5)).key
    given = Annotation(next(_numbers), annotator, Answer(verdict), "2026-01-01T00:00:00Z", 1)
    verdicts.reconcile(catalogue, key, 1, [given])
    return key
