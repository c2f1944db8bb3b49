"""Showing targets' examples, their matches and simulations."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from callsift.cli.terminal import is_for_people, print_records, print_table, print_table_or_csv, say
from callsift.core.nouns import Answer, Example
from callsift.core.text import counted
from callsift.core.units import SECOND, clock_position
from callsift.embedding.examples import Excerpt

if TYPE_CHECKING:
    from callsift.analysis.simulation import SimulatedVerdict
    from callsift.learning.search import Match


def show_added_examples(by_target: Mapping[str, Sequence[Excerpt]]) -> None:
    """Say which part of each file became an example, and how to choose another part."""
    for target, excerpts in by_target.items():
        for each in excerpts:
            span = f"{each.start_s:.10g} to {round(each.end_s, 2):.10g} s of {each.source.name}"
            part = f"the strongest call, {span}" if each.picked else span
            say(f"Added to '{target}': {part}.")
        if not excerpts:
            say(f"'{target}' already has those examples.")
    picked = [each for excerpts in by_target.values() for each in excerpts if each.picked]
    if picked:
        like = f"{picked[0].source.name}@{picked[0].start_s:.10g}"
        say(f'To choose another part, write where it starts as FILE@SECONDS, like "{like}".')


def show_examples(by_target: Mapping[str, Sequence[Example]]) -> None:
    """List each target's examples, as a table on a terminal and as CSV anywhere else."""
    rows = [
        (target, each.id, each.name, str(each.source), each.start_us / SECOND)
        for target, examples in by_target.items()
        for each in examples
    ]
    print_table_or_csv(["target", "number", "name", "file", "start_s"], rows)


def show_matches(matches: "Sequence[Match]") -> None:
    """List a search's matches. On a terminal, columns that would say nothing are left out."""
    from callsift.learning.search import Match

    if not is_for_people():
        print_records(Match, matches, without="group")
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
    if len({match.target for match in matches}) < 2:
        del columns["target"]
    shown = {name: cell for name, cell in columns.items() if any(map(cell, matches))}
    print_table(list(shown), ([cell(match) for cell in shown.values()] for match in matches))


def show_simulation(verdicts: "Sequence[SimulatedVerdict]") -> None:
    """List a simulation's verdicts, then count the segments that ended up positive."""
    from callsift.analysis.simulation import SimulatedVerdict

    if is_for_people():
        print_table(
            ["file", ">at", "verdict"],
            ((each.file.name, clock_position(each.start_s), each.verdict) for each in verdicts),
        )
    else:
        print_records(SimulatedVerdict, verdicts)
    votes: Counter[tuple[Path, float]] = Counter()  # A segment can be asked about again.
    for each in verdicts:
        votes[each.file, each.start_s] += 1 if each.verdict == Answer.POSITIVE else -1
    positive_files = [file for (file, _), margin in votes.items() if margin > 0]
    say(
        f"{counted(len(positive_files), 'positive')} in {counted(len(verdicts), 'verdict')}, from "
        f"{counted(len(set(positive_files)), 'recording')}."
    )
