"""Targets, their examples and their matches."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from callsift.cli.terminal import is_for_people, print_csv, print_records, print_table, say
from callsift.core.nouns import Answer, Example
from callsift.core.text import counted
from callsift.core.units import SECOND, clock_position
from callsift.embedding.examples import Excerpt

if TYPE_CHECKING:
    from callsift.analysis.simulation import SimulatedVerdict
    from callsift.learning.search import Match


def added(new: Mapping[str, Sequence[Excerpt]]) -> None:
    for target, its in new.items():
        for each in its:
            span = f"{each.start_s:.10g} to {round(each.end_s, 2):.10g} s of {each.source.name}"
            say(f"Added to '{target}': {'the strongest call, ' * each.picked}{span}.")
        if not its:
            say(f"'{target}' already has those examples.")
    if picked := next((each for its in new.values() for each in its if each.picked), None):
        like = f"{picked.source.name}@{picked.start_s:.10g}"
        say(f'To choose another part, write where it starts as FILE@SECONDS, like "{like}".')


def examples(by_target: Mapping[str, Sequence[Example]]) -> None:
    rows = [
        (target, each.id, each.name, str(each.source), each.start_us / SECOND)
        for target, its in by_target.items()
        for each in its
    ]
    (print_table if is_for_people() else print_csv)(
        ["target", "number", "name", "file", "start_s"], rows
    )


def matches(found: "Sequence[Match]") -> None:
    from callsift.learning.search import Match

    if not is_for_people():
        print_records(Match, found, without="group")
        return
    columns: dict[str, Callable[[Match], object]] = {
        "target": lambda match: match.target,
        "group": lambda match: " ".join(part for part in match.group if part != match.site),
        ">rank": lambda match: match.rank,
        "site": lambda match: match.site,
        "file": lambda match: match.file.name,
        ">at": lambda match: clock_position(match.start_s),
        ">score": lambda match: f"{match.score:.3f}",
        ">confidence": lambda match: match.confidence and f"{match.confidence:.2f}",
        "label": lambda match: match.label,
    }
    if len({match.target for match in found}) < 2:
        del columns["target"]
    shown = {name: cell for name, cell in columns.items() if any(map(cell, found))}
    print_table(list(shown), ([cell(match) for cell in shown.values()] for match in found))


def simulated(asked: "Sequence[SimulatedVerdict]") -> None:
    from callsift.analysis.simulation import SimulatedVerdict

    if is_for_people():
        print_table(
            ["file", ">at", "verdict"],
            ((a.file.name, clock_position(a.start_s), a.verdict) for a in asked),
        )
    else:
        print_records(SimulatedVerdict, asked)
    votes: Counter[tuple[Path, float]] = Counter()  # A segment can be asked about again.
    for each in asked:
        votes[each.file, each.start_s] += 1 if each.verdict == Answer.POSITIVE else -1
    found = [file for (file, _), margin in votes.items() if margin > 0]
    say(
        f"{counted(len(found), 'positive')} in {counted(len(asked), 'verdict')}, from "
        f"{counted(len(set(found)), 'recording')}."
    )
