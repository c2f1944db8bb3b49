"""The columns and rows of detections and labels, whether they go to a file or a DataFrame."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from callsift.core.nouns import Recording, RecordingRole, Segment
from callsift.core.units import SECOND
from callsift.exporting.detections import Detection
from callsift.exporting.request import Query
from callsift.formats.label_rows import LabelRow, VerdictHistory
from callsift.formats.parquet import Columns, Timestamps
from callsift.learning.labels import latest_opinions
from callsift.store import recordings, verdicts
from callsift.store.catalogue import Catalogue

Place = tuple[str, float, float, str, datetime | None]


def place_columns(zone: tzinfo | None) -> Columns:
    """Return the columns that say where and when a segment is, with its time in this zone."""
    return {"file": str, "start_s": float, "end_s": float, "site": str, "time": Timestamps(zone)}


def place(recording: Recording, segment: Segment) -> Place:
    """Return a segment's values for `place_columns`."""
    start_s, end_s = segment.start_us / SECOND, segment.end_us / SECOND
    time = recording.time_at(segment.start_us)
    return str(recording.path), start_s, end_s, recording.site.name, time


def detection_columns(zone: tzinfo | None) -> Columns:
    """Return the columns of a table of detections, with its times in this zone."""
    scores = {"score": float, "confidence": float}
    return {"target": str, **place_columns(zone), **scores, "label": str}


def detection_rows(detections: Iterable[Detection]) -> Iterator[tuple[object, ...]]:
    """Yield each detection's values for `detection_columns`."""
    for each in detections:
        where = place(each.recording, each.segment)
        label = each.label and each.label.value
        yield each.target.name, *where, each.score, each.confidence, label


def label_rows(query: Query) -> Iterator[LabelRow]:
    """Yield every opinion on the query's targets, those of annotators who are left out too."""
    catalogue = query.catalogue
    for state in query.states:
        details = verdicts.details(catalogue, state.target)
        standing = verdicts.standing(catalogue, state.target, as_of=state.last_verdict, without=())
        given = latest_opinions(standing)
        given.sort(key=lambda each: (each.segment, each.overrides, each.hearing, each.annotator))
        sources = recordings.by_id(catalogue, (verdict.segment.recording for verdict in given))
        for verdict in given:
            recording, detail = sources[verdict.segment.recording], details[verdict.id]
            history = VerdictHistory(
                given_at=detail.given_at,
                seconds_spent=detail.seconds_spent,
                note=detail.note,
                overrides=verdict.overrides,
                left_out=verdict.annotator in state.left_out,
                hearing=verdict.hearing,
            )
            yield LabelRow(
                source=Path(),
                line=0,
                recording=str(recording.path),
                start_s=verdict.segment.start_us / SECOND,
                end_s=verdict.segment.end_us / SECOND,
                names=(state.target.name,),
                answer=verdict.answer,
                annotator=verdict.annotator,
                fingerprint=recording.fingerprint,
                history=history,
            )


def common_zone(catalogue: Catalogue) -> tzinfo | None:
    """Choose a zone for a column of times, which can have only one.

    It is the archive's own, or UTC if there are several. If any recording's zone is unknown, there
    is none, and every time is as its own clock read.
    """
    starts = (each.time_at(0) for each in recordings.every(catalogue, RecordingRole.ARCHIVE))
    zones = {start.tzinfo for start in starts if start}
    if not zones or None in zones:
        return None
    return zones.pop() if len(zones) == 1 else UTC
