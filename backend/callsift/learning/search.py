"""Targets' best segments, overall or in each group."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from callsift.core.campaigns import Brief
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Answer, Example, Target
from callsift.core.options import Key
from callsift.core.units import SECOND
from callsift.learning.knowledge import Knowledge, Recorded
from callsift.ranking import scan
from callsift.ranking.groups import Grouping, divide
from callsift.ranking.scan import Ranking
from callsift.ranking.scorers import Scorer, confidences
from callsift.store import recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class Match:
    target: str
    rank: int  # within its group
    file: Path
    start_s: float
    end_s: float
    site: str
    time: datetime | None
    score: float
    confidence: float | None
    label: Answer | None
    group: tuple[str, ...]


@dataclass(frozen=True)
class Found:
    known: Knowledge
    example: Example | None  # if the ranking is by that one alone
    scorer: Scorer
    ranking: Ranking


def knowledge_for(
    catalogue: Catalogue, targets: Sequence[Target], round_number: int | None
) -> list[Recorded]:
    if round_number is not None and len(targets) > 1:
        raise CallsiftError("Each target numbers its own rounds, so --round takes one target.")
    archive = Archive(catalogue).require_segments()
    return [Recorded(catalogue, archive, target, round_number) for target in targets]


def scorer_for(known: Knowledge, brief: Brief) -> Scorer:
    by_distance = brief.metric or Key.EXAMPLE in brief.per
    return known.nearness(brief.metric) if by_distance else known.scorer()


def find(knowledge: Sequence[Knowledge], grouping: Grouping, brief: Brief) -> list[Found]:
    """In one pass over the archive, however many targets and examples there are."""
    lists: list[tuple[Knowledge, Example | None, Scorer]] = []
    for known in knowledge:
        scorer = scorer_for(known, brief)
        if Key.EXAMPLE in brief.per:
            lists += [(known, *pair) for pair in zip(known.examples, scorer.split(), strict=True)]
        else:
            lists.append((known, None, scorer))
    scorers = [scorer for *_, scorer in lists]
    rankings = scan.best_apart(knowledge[0].archive, grouping.pool, scorers, brief.top or 1)
    return [Found(*each, ranking) for each, ranking in zip(lists, rankings, strict=True)]


def search(catalogue: Catalogue, targets: Sequence[Target], brief: Brief) -> list[Match]:
    knowledge = knowledge_for(catalogue, targets, brief.round)
    grouping = divide(catalogue, brief.selection, brief.per)
    grouping.announce()
    found = find(knowledge, grouping, brief)
    return [match for each in found for match in _matches(catalogue, each, grouping)]


def _matches(catalogue: Catalogue, found: Found, grouping: Grouping) -> list[Match]:
    known, ranking = found.known, found.ranking
    segments = known.archive.segments(ranking.ids)
    sources = recordings.some(catalogue, (segment.recording for segment in segments))
    sureness = (
        confidences(known.round, known.archive.rows(ranking.ids)) if known.has_labels else None
    )
    scores, ranks = found.scorer.scores(ranking.merits).tolist(), ranking.ranks.tolist()
    example = (found.example.name,) if found.example else ()
    return [
        Match(
            target=known.target.name,
            rank=ranks[index] + 1,
            file=sources[segment.recording].path,
            start_s=segment.start_us / SECOND,
            end_s=segment.end_us / SECOND,
            site=sources[segment.recording].site.name,
            time=sources[segment.recording].time_at(segment.start_us),
            score=round(scores[index], 6),
            confidence=sureness[index] if sureness else None,
            label=known.label_of(segment),
            group=grouping.groups[ranking.groups[index]] + example,
        )
        for index, segment in enumerate(segments)
    ]
