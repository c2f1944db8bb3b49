"""Where things stand."""

from dataclasses import dataclass

from callsift.core.nouns import VERDICTS, Answer, Target
from callsift.core.units import SECOND
from callsift.learning.labels import resolve
from callsift.store import recordings, rounds, targets, tasks, verdicts
from callsift.store.catalogue import Catalogue


@dataclass(frozen=True)
class TargetStatus:
    name: str
    examples: int
    verdicts: int
    positives: int  # this and the next two count labelled segments
    negatives: int
    unsure: int
    skipped: int
    queued: int
    round: int


@dataclass(frozen=True)
class Status:
    workspace: str
    encoder: str
    recordings: int
    hours: float
    segments: int
    verdicts: int
    queued: int
    targets: list[TargetStatus]


def of_target(catalogue: Catalogue, target: Target) -> TargetStatus:
    standing = verdicts.standing(catalogue, target)
    labels = list(resolve(standing).values())
    latest = rounds.latest(catalogue, target)
    return TargetStatus(
        name=target.name,
        examples=len(targets.examples(catalogue, target)),
        verdicts=sum(verdict.answer in VERDICTS for verdict in standing),
        positives=labels.count(Answer.POSITIVE),
        negatives=labels.count(Answer.NEGATIVE),
        unsure=labels.count(Answer.UNSURE),
        skipped=sum(verdict.answer == Answer.SKIPPED for verdict in standing),
        queued=tasks.queued(catalogue, target),
        round=latest.number if latest else 0,
    )


def of_workspace(catalogue: Catalogue) -> Status:
    count, duration_us, segments = recordings.totals(catalogue)
    each = [of_target(catalogue, target) for target in targets.every(catalogue)]
    return Status(
        workspace=str(catalogue.folder),
        encoder=catalogue.encoder.name,
        recordings=count,
        hours=round(duration_us / SECOND / 3600, 4),
        segments=segments,
        verdicts=sum(target.verdicts for target in each),
        queued=sum(target.queued for target in each),
        targets=each,
    )
