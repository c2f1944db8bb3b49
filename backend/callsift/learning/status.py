"""The counts and progress of a workspace, its targets, its campaigns and its annotators."""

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

_MOST_SECONDS_ON_A_CLIP = 120  # Any longer on one clip was a break.


@dataclass(frozen=True)
class TargetStatus:
    """A target's details, and how much is known about it.

    Attributes:
        name: The target's name.
        taxon: Its species, if that was given.
        group: Its group, like "frogs", if that was given.
        examples: The number of its examples.
        verdicts: The number of its positive, negative and unsure verdicts.
        positives: The number of segments whose label is positive.
        negatives: The number of segments whose label is negative.
        unsure: The number of segments whose label is unsure, which includes ties.
        skipped: The number of times that one of its tasks was skipped.
        set_aside: The number of annotations with no verdict, or one that callsift does not know.
        queued: The number of its tasks that wait unanswered in Label Studio.
        round: The number of its latest round, or 0 before the first.
    """

    name: str
    taxon: str | None
    group: str | None
    examples: int
    verdicts: int
    positives: int
    negatives: int
    unsure: int
    skipped: int
    set_aside: int
    queued: int
    round: int


@dataclass(frozen=True)
class CampaignStatus:
    """How far a campaign has come.

    Attributes:
        name: The campaign's name.
        plan: The name of its plan.
        options: The plan's options and the selection, in words.
        targets: The names of its targets.
        done: The number of clips checked. For `presence`, it counts each target's groups in which
            the call was found or the search was given up.
        total: What `done` counts up to, or None if the plan has no fixed end.
        finished: Whether the plan has reached its goal, and no further opinion is due.
        closed: Whether the campaign has been closed.
        summary: Its progress in words, with any advice on what to do next.
    """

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
    """How much one annotator has done, and how well they agree with the others.

    Attributes:
        name: The annotator's name. For someone in Label Studio, it is their email address.
        verdicts: The number of their verdicts.
        positives: How many of those are positive.
        minutes: The time that they spent on them, counting at most two minutes for a clip.
        pairs: The number of pairs of their yes or no with someone else's on the same segment.
        positive_agreement: Given a yes in such a pair, how often the other verdict is a yes too,
            from 0 to 1. It is None if no pair holds a yes.
        negative_agreement: The same, for no.
        left_out: Whether their verdicts are left out of the labels.
    """

    name: str
    verdicts: int
    positives: int
    minutes: float
    pairs: int
    positive_agreement: float | None
    negative_agreement: float | None
    left_out: bool


@dataclass(frozen=True)
class Status:
    """A summary of a whole workspace.

    Attributes:
        workspace: The workspace's folder.
        encoder: The name of its encoder.
        recordings: The number of recordings that can be searched.
        hours: Their total length.
        segments: The number of their segments that are embedded.
        verdicts: The number of verdicts, over all targets.
        queued: The number of tasks that wait unanswered, over all targets.
        targets: The status of each target.
        campaigns: The status of each campaign, open or closed.
        agreement: How far annotators agree, over all targets.
    """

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
    """Count a target's examples, verdicts, labels and waiting tasks."""
    standing = verdicts.standing(catalogue, target)
    answers = Counter(verdict.answer for verdict in standing)
    labels = Counter(resolve(standing).values())
    latest = rounds.latest(catalogue, target)
    return TargetStatus(
        name=target.name,
        taxon=target.taxon,
        group=target.group,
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
    """Return the progress of the campaign that this plan runs."""
    campaign = plan.campaign
    progress = plan.progress()
    short = tasks.short_of_opinions(plan.catalogue, campaign)
    summary = progress.summary
    if short:
        summary += f"; another opinion is due on {counted(short, 'clip')}"
    return CampaignStatus(
        name=campaign.name,
        plan=campaign.options.plan,
        options=str(plan.identifying_options(campaign.options)),
        targets=[target.name for target in campaign.targets],
        done=progress.done,
        total=progress.total,
        finished=progress.finished and not short,
        closed=campaign.closed,
        summary=summary,
    )


def of_annotators(
    catalogue: Catalogue,
    chosen: list[Target],
    as_of: int | None = None,
    left_out: Sequence[str] | None = None,
) -> list[AnnotatorStatus]:
    """Return the status of everyone who gave a verdict, in order of name.

    Args:
        catalogue: Holds the verdicts.
        chosen: The targets whose verdicts are counted.
        as_of: The id of the last verdict to count; by default, the newest.
        left_out: The annotators to mark as left out; by default, those who are left out now.
    """
    by_target = [verdicts.standing(catalogue, target, as_of=as_of, without=()) for target in chosen]
    seconds_spent = {
        verdict_id: details.seconds_spent or 0
        for target in chosen
        for verdict_id, details in verdicts.details(catalogue, target).items()
    }
    every = [verdict for given in by_target for verdict in given if verdict.answer in VERDICTS]
    if left_out is None:
        left_out = verdicts.left_out(catalogue)
    statuses = []
    for name in sorted({verdict.annotator for verdict in every}):
        theirs = [verdict for verdict in every if verdict.annotator == name]
        seconds = sum(min(seconds_spent[verdict.id], _MOST_SECONDS_ON_A_CLIP) for verdict in theirs)
        with_others = agreement(by_target, name)
        statuses.append(
            AnnotatorStatus(
                name=name,
                verdicts=len(theirs),
                positives=sum(verdict.answer == Answer.POSITIVE for verdict in theirs),
                minutes=round(seconds / 60, 1),
                pairs=with_others.pairs,
                positive_agreement=with_others.positive,
                negative_agreement=with_others.negative,
                left_out=name in left_out,
            )
        )
    return statuses


def of_workspace(catalogue: Catalogue) -> Status:
    """Return the workspace's totals, with the status of every target and campaign."""
    count, duration_us, segments = recordings.totals(catalogue)
    every = targets.every(catalogue)
    target_statuses = [of_target(catalogue, target) for target in every]
    return Status(
        workspace=str(catalogue.folder),
        encoder=catalogue.encoder.name,
        recordings=count,
        hours=round(duration_us / HOUR, 4),
        segments=segments,
        verdicts=sum(target.verdicts for target in target_statuses),
        queued=sum(target.queued for target in target_statuses),
        targets=target_statuses,
        campaigns=[_of_stored(catalogue, campaign) for campaign in campaigns.every(catalogue)],
        agreement=agreement(verdicts.standing(catalogue, target) for target in every),
    )


def _of_stored(catalogue: Catalogue, campaign: Campaign) -> CampaignStatus:
    """Return a campaign's status, with the error as its summary if its plan cannot run."""
    try:
        return of_campaign(plans.for_campaign(catalogue, campaign))
    except CallsiftError as error:  # One of its sites may have been renamed, for example.
        options = campaign.options
        return CampaignStatus(
            name=campaign.name,
            plan=options.plan,
            options=str(plans.named(options.plan).identifying_options(options)),
            targets=[target.name for target in campaign.targets],
            done=0,
            total=None,
            finished=False,
            closed=campaign.closed,
            summary=str(error),
        )
