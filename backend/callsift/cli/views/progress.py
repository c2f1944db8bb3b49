"""How far the work is."""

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


def status(state: "Status", as_json: bool) -> None:
    if as_json:
        print(json.dumps(dataclasses.asdict(state), indent=2))
        return
    say(
        f"{state.workspace}: {counted(state.recordings, 'recording')}, {state.hours:,.2f} hours, "
        f"{counted(state.segments, 'segment')}, embedded by {state.encoder}."
    )
    targets(state.targets)
    for each in state.campaigns:
        say(f"{_title(each)}: {_summary(each)}.")
    if state.agreement.pairs:
        say(
            f"Agreement over {counted(state.agreement.pairs, 'pair')} of verdicts: "
            f"{_percent(state.agreement.positive)} on positives, "
            f"{_percent(state.agreement.negative)} on negatives."
        )


def targets(every: "Sequence[TargetStatus]") -> None:
    from callsift.learning.status import TargetStatus

    if not every:
        say("There are no targets yet. Add one with: callsift add TARGET EXAMPLE")
    elif is_for_people():
        fields = [f.name for f in dataclasses.fields(TargetStatus)]
        shown = [
            n for n in fields if n in ("verdicts", "round") or any(getattr(t, n) for t in every)
        ]
        texts = {"name": "target", "taxon": "taxon", "group": "group"}
        columns = [texts.get(name, f">{name.replace('_', ' ')}") for name in shown]
        print_table(columns, ([getattr(target, name) for name in shown] for target in every))
    else:
        print_records(TargetStatus, every)


def campaigns(every: "Sequence[CampaignStatus]") -> None:
    from callsift.learning.status import CampaignStatus

    if not is_for_people():
        print_records(CampaignStatus, every)
        return
    rows = (
        (each.name, each.plan, _subject(each.targets), each.options, _summary(each))
        for each in every
    )
    print_table(["campaign", "plan", "targets", "options", "progress"], rows)


def annotators(every: "Sequence[AnnotatorStatus]") -> None:
    from callsift.learning.status import AnnotatorStatus

    if not is_for_people():
        print_records(AnnotatorStatus, every)
        return
    rows = (
        (
            each.name + " (left out)" * each.left_out,
            *(each.verdicts, each.positives, each.minutes, each.pairs),
            *(_percent(each.positive_agreement), _percent(each.negative_agreement)),
        )
        for each in every
    )
    counts = [">verdicts", ">positives", ">minutes", ">pairs"]
    print_table(["annotator", *counts, ">agree on yes", ">agree on no"], rows)


def introduction(campaign: "CampaignStatus") -> str:
    if not _plan_of(campaign).is_frozen:
        return f"{_title(campaign)}: {campaign.summary}."
    total = campaign.total or 0
    return (
        f"{_title(campaign)} is a fixed list of {counted(total, 'clip')}, with "
        f"{total - campaign.done:,} still to check. A new --name would draw up a new list."
    )


def directions(session: "Session") -> None:
    for live in session.campaigns:
        say(f"Label {f'{live.name} ' * (len(session.campaigns) > 1)}at {live.url}", "bold")
    if not session.campaigns:
        say(f"Pre-labelling for {session.server}", "bold")
    if session.login:
        say(f"  Email:    {session.login.email}")
        say(f"  Password: {session.login.password}")
    if session.invitation:
        say(f"Colleagues sign up at {session.invitation}", "bold")
        say("  Anyone with that link can join, and can then delete projects in Label Studio.")
    for live in session.campaigns:
        say(f"Report on {live.name}: {live.report_url}")
    say("Leave this running while you label. Ctrl-C stops it; the same command resumes.")


def tally(campaign: "CampaignStatus", its: "Sequence[TargetStatus]") -> str:
    verdicts, positives = sum(each.verdicts for each in its), sum(each.positives for each in its)
    counts = [counted(verdicts, "verdict"), counted(positives, "positive")]
    if _plan_of(campaign).adapts:
        counts.append(f"round {max(each.round for each in its)}")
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
    is_over = campaign.finished and campaign.total is not None
    return campaign.summary + ("; closed" if campaign.closed else "; finished" * is_over)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"
