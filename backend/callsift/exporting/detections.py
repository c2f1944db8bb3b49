"""Segments over a threshold, in the order of recording and time, a part of the archive at once."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from callsift.core.nouns import Answer, Recording, Segment, Target
from callsift.core.spans import joined
from callsift.core.units import SECOND
from callsift.exporting.request import Request
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.scorers import Scorer, confidence_of, recogniser
from callsift.store import recordings
from callsift.store.pool import Pool

THRESHOLD = 0.5  # where the SVM's own boundary lies


class Detection(NamedTuple):
    target: Target
    recording: Recording
    segment: Segment
    score: float
    confidence: float
    label: Answer | None  # None if it is only predicted

    @property
    def times_s(self) -> tuple[float, float]:
        return self.segment.start_us / SECOND, self.segment.end_us / SECOND


def find(request: Request) -> Iterator[Detection]:
    scorer, pool = Scorer.joined(list(map(recogniser, request.rounds()))), request.pool()
    return _found(request, scorer, pool)


def _found(request: Request, scorer: Scorer, pool: Pool) -> Iterator[Detection]:
    states, archive = request.states, request.states[0].archive
    threshold = THRESHOLD if request.threshold is None else request.threshold
    if request.confirmed:
        pool = pool.only(np.concatenate([state.ids[state.is_target] for state in states]))
        threshold = request.threshold or 0
    for part in archive.by_recordings(pool, 200_000 // len(states) + 1):
        found: list[tuple[Segment, int, float]] = []
        for block, merits in scan.scored(archive, part, scorer):
            rows, columns = np.nonzero(confidence_of(merits) >= threshold)
            segments = archive.segments(block.ids[rows])
            found += zip(segments, columns.tolist(), merits[rows, columns].tolist(), strict=True)
        found.sort(key=lambda each: (each[0].recording, each[1], each[0].start_us))
        for (number, column), its in groupby(found, lambda each: (each[0].recording, each[1])):
            source = recordings.get(request.catalogue, number)
            yield from _of_one(request, states[column], source, ((s, score) for s, _, score in its))


def _of_one(
    request: Request, state: TargetState, source: Recording, scored: Iterable[tuple[Segment, float]]
) -> Iterator[Detection]:
    # Only like joins like, so that a confirmed stretch has no unheard part.
    for label, its in groupby(scored, lambda each: state.label_of(each[0])):
        if label == Answer.POSITIVE or not request.confirmed:
            spans = ((segment.start_us, segment.end_us, score) for segment, score in its)
            for start_us, end_us, score in joined(spans) if request.merge else spans:
                segment, sureness = (
                    Segment(source.id, start_us, end_us),
                    float(confidence_of(score)),
                )
                yield Detection(state.target, source, segment, round(score, 6), sureness, label)
