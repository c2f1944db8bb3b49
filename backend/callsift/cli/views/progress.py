"""Showing how far the targets, campaigns and annotators have got."""

import dataclasses
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from callsift.cli.terminal import is_for_people, print_records, print_table, say
from callsift.core.text import counted

if TYPE_CHECKING:
    from callsift.learning.plans import Plan
    from callsift.learning.status import AnnotatorStatus, CampaignStatus, Status, TargetStatus
    from callsift.studio.session import Session


def show_status(status: "Status", as_json: bool) -> None:
    """Summarise the workspace, its targets, its campaigns and how well annotators agree."""
    if as_json:
        print(json.dumps(dataclasses.asdict(status), indent=2))
        return
    say(
        f"{status.workspace}: {counted(status.recordings, 'recording')}, "
        f"{status.hours:,.2f} hours, {counted(status.segments, 'segment')}, "
        f"embedded by {status.encoder}."
    )
    show_targets(status.targets)
    for each in status.campaigns:
        say(f"{_title(each)}: {_summary(each)}.")
    if status.agreement.pairs:
        say(
            f"Agreement over {counted(status.agreement.pairs, 'pair')} of verdicts: "
            f"{_percent(status.agreement.positive)} on positives, "
            f"{_percent(status.agreement.negative)} on negatives."
        )


def show_targets(targets: "Sequence[TargetStatus]") -> None:
    """List the targets. On a terminal, most columns are left out if they are empty."""
    from callsift.learning.status import TargetStatus

    if not targets:
        say("There are no targets yet. Add one with: callsift add TARGET EXAMPLE")
    elif is_for_people():
        fields = [field.name for field in dataclasses.fields(TargetStatus)]
        shown = [
            name
            for name in fields
            if name in ("verdicts", "round") or any(getattr(target, name) for target in targets)
        ]
        text_columns = {"name": "target", "taxon": "taxon", "group": "group"}
        columns = [text_columns.get(name, f">{name.replace('_', ' ')}") for name in shown]
        print_table(columns, ([getattr(target, name) for name in shown] for target in targets))
    else:
        print_records(TargetStatus, targets)


def show_campaigns(campaigns: "Sequence[CampaignStatus]") -> None:
    """List the campaigns, as a table on a terminal and as CSV anywhere else."""
    from callsift.learning.status import CampaignStatus

    if not is_for_people():
        print_records(CampaignStatus, campaigns)
        return
    rows = (
        (each.name, each.plan, _subject(each.targets), each.options, _summary(each))
        for each in campaigns
    )
    print_table(["campaign", "plan", "targets", "options", "progress"], rows)


def show_annotators(annotators: "Sequence[AnnotatorStatus]") -> None:
    """List the annotators, as a table on a terminal and as CSV anywhere else."""
    from callsift.learning.status import AnnotatorStatus

    if not is_for_people():
        print_records(AnnotatorStatus, annotators)
        return
    rows = (
        (
            f"{each.name} (left out)" if each.left_out else each.name,
            each.verdicts,
            each.positives,
            each.minutes,
            each.pairs,
            _percent(each.positive_agreement),
            _percent(each.negative_agreement),
        )
        for each in annotators
    )
    counts = [">verdicts", ">positives", ">minutes", ">pairs"]
    print_table(["annotator", *counts, ">agree on yes", ">agree on no"], rows)


def format_introduction(campaign: "CampaignStatus") -> str:
    """Return the message that says where a campaign stands as it is created or resumed."""
    if not _plan_of(campaign).is_frozen:
        return f"{_title(campaign)}: {campaign.summary}."
    total = campaign.total or 0
    return (
        f"{_title(campaign)} is a fixed list of {counted(total, 'clip')}, with "
        f"{total - campaign.done:,} still to check. A new --name would draw up a new list."
    )


def show_directions(session: "Session") -> None:
    """Say where to label, how to log in, how colleagues join and where the reports are."""
    for campaign in session.campaigns:
        if len(session.campaigns) > 1:
            say(f"Label {campaign.name} at {campaign.url}", "bold")
        else:
            say(f"Label at {campaign.url}", "bold")
    if not session.campaigns:
        say(f"Pre-labelling for {session.server}", "bold")
    if session.login:
        say(f"  Email:    {session.login.email}")
        say(f"  Password: {session.login.password}")
    if session.invitation:
        say(f"Colleagues sign up at {session.invitation}", "bold")
        say("  Anyone with that link can join, and can then delete projects in Label Studio.")
    for campaign in session.campaigns:
        say(f"Report on {campaign.name}: {campaign.report_url}")
    say("Leave this running while you label. Ctrl-C stops it; the same command resumes.")


def format_tally(campaign: "CampaignStatus", targets: "Sequence[TargetStatus]") -> str:
    """Return one line with a campaign's progress, and its targets' verdicts and positives."""
    verdicts = sum(each.verdicts for each in targets)
    positives = sum(each.positives for each in targets)
    counts = [counted(verdicts, "verdict"), counted(positives, "positive")]
    if _plan_of(campaign).adapts:
        counts.append(f"round {max(each.round for each in targets)}")
    return (
        f"{_subject(campaign.targets)}: {', '.join(counts)} ({campaign.name}: {_summary(campaign)})"
    )


def _plan_of(campaign: "CampaignStatus") -> "type[Plan]":
    from callsift.learning import plans

    return plans.named(campaign.plan)


def _title(campaign: "CampaignStatus") -> str:
    details = filter(None, [_subject(campaign.targets), campaign.options])
    return f"{campaign.name} ({', '.join(details)})"


def _subject(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else counted(len(names), "target")


def _summary(campaign: "CampaignStatus") -> str:
    if campaign.closed:
        return f"{campaign.summary}; closed"
    if campaign.finished and campaign.total is not None:
        return f"{campaign.summary}; finished"
    return campaign.summary


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
