"""Targets, their examples and their matches."""

import dataclasses
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from callsift.cli.terminal import is_for_people, print_records, print_table, say
from callsift.core.text import counted
from callsift.core.units import clock
from callsift.ingest.examples import Excerpt
from callsift.learning.status import Status, TargetStatus

if TYPE_CHECKING:
    from callsift.learning.search import Match


def added(target: str, new: Sequence[Excerpt], given: int) -> None:
    for each in new:
        span = f"{each.start_s:.10g} to {round(each.end_s, 2):.10g} s of {each.source.name}"
        if each.picked:
            say(
                f"Added to '{target}': the strongest call, {span}. To choose another part, write "
                f'where it starts as FILE@SECONDS, like "{each.source.name}@{each.start_s:.10g}".'
            )
        else:
            say(f"Added to '{target}': {span}.")
    if given > len(new):
        say(f"'{target}' already has {counted(given - len(new), 'example')} of those given.")


def matches(found: "Sequence[Match]") -> None:
    from callsift.learning.search import Match

    if not is_for_people():
        print_records(Match, found)
        return
    print_table(
        [">rank", "site", "file", ">at", ">score", ">confidence", "label"],
        [
            (
                *(match.rank, match.site, match.file.name, clock(match.start_s)),
                *(
                    f"{match.score:.3f}",
                    match.confidence and f"{match.confidence:.2f}",
                    match.label,
                ),
            )
            for match in found
        ],
    )


def status(state: Status, as_json: bool) -> None:
    if as_json:
        print(json.dumps(dataclasses.asdict(state), indent=2))
        return
    say(
        f"{state.workspace}: {counted(state.recordings, 'recording')}, {state.hours:,.2f} hours, "
        f"{counted(state.segments, 'segment')}, embedded by {state.encoder}."
    )
    if not state.targets:
        say("There are no targets yet. Add one with: callsift add TARGET EXAMPLE")
    elif is_for_people():
        _, *counts = (field.name for field in dataclasses.fields(TargetStatus))
        print_table(
            ["target", *(f">{name}" for name in counts)], map(dataclasses.astuple, state.targets)
        )
    else:
        print_records(TargetStatus, state.targets)


def tally(target: TargetStatus) -> str:
    counts = counted(target.verdicts, "verdict"), counted(target.positives, "positive")
    return f"{target.name}: {', '.join(counts)}, round {target.round}"
