"""A target's best segments, described for people."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Answer, Target
from callsift.core.options import Metric
from callsift.core.selection import Selection
from callsift.core.units import SECOND
from callsift.learning.knowledge import Knowledge
from callsift.ranking import scan
from callsift.ranking.groups import divide
from callsift.ranking.scorers import confidences, recogniser
from callsift.store import recordings, rounds
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class Match:
    target: str
    rank: int
    file: Path
    start_s: float
    end_s: float
    site: str | None
    time: datetime | None
    score: float
    confidence: float | None
    label: Answer | None


def search(
    catalogue: Catalogue,
    target: Target,
    top: int,
    metric: Metric | None,
    round_number: int | None,
    selection: Selection,
) -> list[Match]:
    if top < 1:
        raise CallsiftError("Ask for at least one segment.")
    known = Knowledge(catalogue, Archive(catalogue).require_segments(), target)
    trained = known.round if known.has_labels else None
    if round_number is not None:
        trained = rounds.numbered(catalogue, target, round_number)
    if trained and not metric:
        scorer = recogniser(trained)
    else:
        scorer = known.nearness(metric or Metric.CENTRED)
    grouping = divide(catalogue, selection)
    grouping.announce()
    [ranking] = scan.best_apart(known.archive, grouping.pool, [scorer], top)
    positions, scores = ranking.ids, scorer.scores(ranking.merits)
    sureness = confidences(trained, known.archive.rows(positions)) if trained else None

    segments = known.archive.segments(positions)
    sources = {number: recordings.get(catalogue, number) for number in {s[0] for s in segments}}
    return [
        Match(
            target=target.name,
            rank=index + 1,
            file=sources[segment.recording].path,
            start_s=segment.start_us / SECOND,
            end_s=segment.end_us / SECOND,
            site=sources[segment.recording].site.name,
            time=sources[segment.recording].time_at(segment.start_us),
            score=round(float(scores[index]), 6),
            confidence=sureness[index] if sureness else None,
            label=known.labels.get(segment),
        )
        for index, segment in enumerate(segments)
    ]
