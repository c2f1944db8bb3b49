"""Where things stand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from callsift.core.campaigns import Campaign
from callsift.core.errors import CallsiftError
from callsift.core.nouns import VERDICTS, Answer, Target
from callsift.core.text import counted
from callsift.core.units import HOUR
from callsift.learning import plans
from callsift.learning.labels import Agreement, agreement, resolve
from callsift.store import campaigns, examples, recordings, rounds, targets, tasks, verdicts
from callsift.store.catalogue import Catalogue

_LONGEST_LOOK = 120  # seconds; any more on one clip was a break


@dataclass(frozen=True)
class TargetStatus:
    name: str
    taxon: str | None
    group: str | None
    examples: int
    verdicts: int
    positives: int  # this and the next two count labelled segments
    negatives: int
    unsure: int
    skipped: int
    set_aside: int  # annotations with no verdict, or one that is not ours
    queued: int
    round: int


@dataclass(frozen=True)
class CampaignStatus:
    name: str
    plan: str
    options: str
    targets: list[str]
    done: int
    total: int | None
    finished: bool
    closed: bool
    summary: str


@dataclass(frozen=True)
class AnnotatorStatus:
    name: str
    verdicts: int
    positives: int
    minutes: float
    pairs: int  # this and the next two compare with all the others
    positive_agreement: float | None
    negative_agreement: float | None
    left_out: bool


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
    campaigns: list[CampaignStatus]
    agreement: Agreement


def of_target(catalogue: Catalogue, target: Target) -> TargetStatus:
    standing = verdicts.standing(catalogue, target)
    answers = Counter(verdict.answer for verdict in standing)
    labels = Counter(resolve(standing).values())
    latest = rounds.latest(catalogue, target)
    return TargetStatus(
        *(target.name, target.taxon, target.group),
        examples=len(examples.of(catalogue, target)),
        verdicts=sum(answers[answer] for answer in VERDICTS),
        positives=labels[Answer.POSITIVE],
        negatives=labels[Answer.NEGATIVE],
        unsure=labels[Answer.UNSURE],
        skipped=answers[Answer.SKIPPED],
        set_aside=answers[Answer.INVALID],
        queued=len(tasks.queued(catalogue, target)),
        round=latest.number if latest else 0,
    )


def of_campaign(plan: plans.Plan) -> CampaignStatus:
    campaign, progress = plan.campaign, plan.progress()
    short = tasks.short_of_opinions(plan.catalogue, campaign)
    return CampaignStatus(
        name=campaign.name,
        plan=campaign.options.plan,
        options=str(plan.defining(campaign.options)),
        targets=[target.name for target in campaign.targets],
        done=progress.done,
        total=progress.total,
        finished=progress.finished and not short,
        closed=campaign.closed,
        summary=progress.summary
        + f"; another opinion is due on {counted(short, 'clip')}" * bool(short),
    )


def of_annotators(
    catalogue: Catalogue,
    chosen: list[Target],
    as_of: int | None = None,
    left_out: Sequence[str] | None = None,
) -> list[AnnotatorStatus]:
    given = [verdicts.standing(catalogue, target, as_of=as_of, without=()) for target in chosen]
    spent = {
        n: d.seconds_spent or 0 for t in chosen for n, d in verdicts.details(catalogue, t).items()
    }
    every = [verdict for its in given for verdict in its if verdict.answer in VERDICTS]
    left_out, listed = verdicts.left_out(catalogue) if left_out is None else left_out, []
    for name in sorted({verdict.annotator for verdict in every}):
        theirs, shared = [v for v in every if v.annotator == name], agreement(given, name)
        listed.append(
            AnnotatorStatus(
                name=name,
                verdicts=len(theirs),
                positives=sum(verdict.answer == Answer.POSITIVE for verdict in theirs),
                minutes=round(
                    sum(min(spent[verdict.id], _LONGEST_LOOK) for verdict in theirs) / 60, 1
                ),
                pairs=shared.pairs,
                positive_agreement=shared.positive,
                negative_agreement=shared.negative,
                left_out=name in left_out,
            )
        )
    return listed


def of_workspace(catalogue: Catalogue) -> Status:
    count, duration_us, segments = recordings.totals(catalogue)
    every = targets.every(catalogue)
    each = [of_target(catalogue, target) for target in every]
    return Status(
        workspace=str(catalogue.folder),
        encoder=catalogue.encoder.name,
        recordings=count,
        hours=round(duration_us / HOUR, 4),
        segments=segments,
        verdicts=sum(target.verdicts for target in each),
        queued=sum(target.queued for target in each),
        targets=each,
        campaigns=[_of_stored(catalogue, campaign) for campaign in campaigns.every(catalogue)],
        agreement=agreement(verdicts.standing(catalogue, target) for target in every),
    )


def _of_stored(catalogue: Catalogue, campaign: Campaign) -> CampaignStatus:
    try:
        return of_campaign(plans.for_campaign(catalogue, campaign))
    except CallsiftError as error:  # such as a site that has since been renamed
        names, options = [target.name for target in campaign.targets], campaign.options
        return CampaignStatus(
            campaign.name,
            options.plan,
            str(plans.named(options.plan).defining(options)),
            names,
            0,
            None,
            False,
            campaign.closed,
            str(error),
        )
