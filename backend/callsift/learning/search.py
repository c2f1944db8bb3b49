"""Finding each target's best segments, overall or in each group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from callsift.core.campaigns import PlanOptions
from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Answer, Example, Target
from callsift.core.option_names import option
from callsift.core.units import SECOND
from callsift.learning.state import StoredTargetState, TargetState
from callsift.ranking import scan
from callsift.ranking.groups import Grouping, divide
from callsift.ranking.scan import Ranking
from callsift.ranking.scorers import Scorer, confidences
from callsift.store import recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class Match:
    """A segment that a search found.

    Attributes:
        target: The target's name.
        rank: The segment's place within its group, from 1.
        file: The recording's file.
        start_s: Where the segment starts, in seconds from the start of the recording.
        end_s: Where it ends.
        site: The name of the recording's site.
        time: When the segment starts, or None if the recording's clock is unknown or was unset.
        score: What it was ranked by. Higher is better, except for a Euclidean distance.
        confidence: The recogniser's score from 0 to 1, or None until the target has labels.
        label: What the verdicts on it resolve to, or None if it has none.
        group: Its value for each key of `per`, such as its site and night. An example comes last.
    """

    target: str
    rank: int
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
class TargetRanking:
    """One target's best segments, with the scorer that ranked them."""

    state: TargetState
    example: Example | None  # It is set if the ranking is by this example alone.
    scorer: Scorer
    ranking: Ranking


def target_states(
    catalogue: Catalogue,
    targets: Sequence[Target],
    round_number: int | None,
    cluster: Cluster | None,
) -> list[StoredTargetState]:
    """Load each target's state as it is now, or as it was at the round with this number."""
    if round_number is not None and len(targets) > 1:
        raise CallsiftError(
            f"Each target numbers its own rounds, so {option('round')} takes one target."
        )
    archive = Archive(catalogue, cluster).require_segments()
    return [StoredTargetState(catalogue, archive, target, round_number) for target in targets]


def train_labelled(states: Iterable[TargetState]) -> None:
    """Train each target that has labels. The others are ranked by their examples."""
    for state in states:
        if state.has_labels:
            state.train()


def scorer_for(state: TargetState, options: PlanOptions) -> Scorer:
    """Return nearness to the examples if the options call for it, or else the state's scorer."""
    by_distance = options.metric or "example" in options.per
    return state.nearness(options.metric) if by_distance else state.scorer()


def find(
    states: Sequence[TargetState], grouping: Grouping, options: PlanOptions
) -> list[TargetRanking]:
    """Rank each target's best segments in each group.

    It takes one pass over the archive, however many targets and examples there are.
    """
    searches: list[tuple[TargetState, Example | None, Scorer]] = []
    for state in states:
        scorer = scorer_for(state, options)
        if "example" in options.per:
            for example, example_scorer in zip(state.examples, scorer.split(), strict=True):
                searches.append((state, example, example_scorer))
        else:
            searches.append((state, None, scorer))
    scorers = [scorer for *_, scorer in searches]
    rankings = scan.best_without_overlaps(
        states[0].archive, grouping.pool, scorers, options.top or 1
    )
    return [
        TargetRanking(state, example, scorer, ranking)
        for (state, example, scorer), ranking in zip(searches, rankings, strict=True)
    ]


def search(
    catalogue: Catalogue, targets: Sequence[Target], options: PlanOptions, cluster: Cluster | None
) -> list[Match]:
    """Train the targets that have labels, and return every target's best matches."""
    states = target_states(catalogue, targets, options.round, cluster)
    grouping = divide(catalogue, options.selection, options.per)
    grouping.announce()
    train_labelled(states)
    found = find(states, grouping, options)
    return [match for each in found for match in _matches(catalogue, each, grouping)]


def _matches(catalogue: Catalogue, found: TargetRanking, grouping: Grouping) -> list[Match]:
    state, ranking = found.state, found.ranking
    segments = state.archive.segments(ranking.ids)
    sources = recordings.by_id(catalogue, (segment.recording for segment in segments))
    match_confidences = (
        confidences(state.round, state.archive.rows(ranking.ids)) if state.has_labels else None
    )
    scores = found.scorer.scores(ranking.merits).tolist()
    ranks = ranking.ranks.tolist()
    example = (found.example.name,) if found.example else ()
    return [
        Match(
            target=state.target.name,
            rank=ranks[index] + 1,
            file=sources[segment.recording].path,
            start_s=segment.start_us / SECOND,
            end_s=segment.end_us / SECOND,
            site=sources[segment.recording].site.name,
            time=sources[segment.recording].time_at(segment.start_us),
            score=round(scores[index], 6),
            confidence=match_confidences[index] if match_confidences else None,
            label=state.label_of(segment),
            group=grouping.groups[ranking.groups[index]] + example,
        )
        for index, segment in enumerate(segments)
    ]
