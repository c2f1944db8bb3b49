"""Finding a query's detections, recording by recording, in one part of the archive at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from callsift.core.nouns import Answer, Recording, Segment, Target
from callsift.core.spans import merged_with_scores
from callsift.core.text import counted
from callsift.core.units import SECOND
from callsift.exporting.request import Query
from callsift.learning.detections import THRESHOLD, is_detected
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.scorers import confidence_of
from callsift.store import recordings
from callsift.store.pool import Pool

_SCORES_AT_ONCE = 200_000


class Detection(NamedTuple):
    """A segment, or a merged run of them, that is confirmed or predicted to hold a target."""

    target: Target
    recording: Recording
    segment: Segment
    score: float
    confidence: float
    label: Answer | None  # It is positive if confirmed, and otherwise None or unsure.

    @property
    def times_s(self) -> tuple[float, float]:
        """Its start and its end within the recording, in seconds."""
        return self.segment.start_us / SECOND, self.segment.end_us / SECOND


class Detections:
    """The detections that a query asks for. They are found, and counted, as they are read."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._scorer = query.scorer()
        self._pool = query.pool()
        self._threshold = THRESHOLD if query.threshold is None else query.threshold
        self._counts: Counter[tuple[Target, bool]] = Counter()  # The flag means confirmed.
        if query.confirmed:
            positives = [state.ids[state.is_target] for state in query.states]
            self._pool = self._pool.only(np.concatenate(positives))
        else:
            query.warn_of_guessed_thresholds()

    def __iter__(self) -> Iterator[Detection]:
        self._counts.clear()
        states = self._query.states
        for part in states[0].archive.by_recordings(self._pool, _SCORES_AT_ONCE // len(states) + 1):
            for detection in self._within(part):
                self._counts[detection.target, detection.label == Answer.POSITIVE] += 1
                yield detection

    def summary(self) -> str:
        """Say, for each target, what has been read and which round and threshold gave it."""
        return " ".join(map(self._summary_of, self._query.states))

    def _summary_of(self, state: TargetState) -> str:
        confirmed, predicted = (self._counts[state.target, flag] for flag in (True, False))
        name, number = state.target.name, state.round.number
        if self._query.confirmed:
            return f"'{name}' has {counted(confirmed, 'confirmed row')}, scored by round {number}."
        return (
            f"'{name}' has {confirmed:,} confirmed and {predicted:,} predicted, by round {number} "
            f"at a threshold of {self._threshold:g}."
        )

    def _within(self, part: Pool) -> Iterator[Detection]:
        """Yield the detections in a part of the archive, by recording, then target, then time."""
        states = self._query.states
        archive = states[0].archive
        found: list[tuple[Segment, int, float]] = []
        for block, scores in scan.scored(archive, part, self._scorer):
            ids = block.ids
            for column, state in enumerate(states):
                keep = is_detected(state, ids, scores[:, column], self._threshold)
                pairs = zip(archive.segments(ids[keep]), scores[keep, column].tolist(), strict=True)
                found += [(segment, column, score) for segment, score in pairs]
        found.sort(key=lambda each: (each[0].recording, each[1], each[0].start_us))
        for (recording_id, column), rows in groupby(
            found, lambda each: (each[0].recording, each[1])
        ):
            recording = recordings.get(self._query.catalogue, recording_id)
            scored = ((segment, score) for segment, _, score in rows)
            yield from self._of_recording(states[column], recording, scored)

    def _of_recording(
        self, state: TargetState, recording: Recording, scored: Iterable[tuple[Segment, float]]
    ) -> Iterator[Detection]:
        """Yield one target's detections in one recording, merged if the query asks for that."""
        query = self._query
        if query.confirmed:
            scored = (
                (segment, score)
                for segment, score in scored
                if state.label_of(segment) == Answer.POSITIVE
            )
        # Only segments with one label are joined, so that a confirmed stretch has no unheard part.
        for label, alike in groupby(scored, lambda each: state.label_of(each[0])):
            spans = ((segment.start_us, segment.end_us, score) for segment, score in alike)
            stretches = merged_with_scores(spans) if query.merge else spans
            for start_us, end_us, score in stretches:
                yield Detection(
                    target=state.target,
                    recording=recording,
                    segment=Segment(recording.id, start_us, end_us),
                    score=round(score, 6),
                    confidence=float(confidence_of(score)),
                    label=label,
                )
