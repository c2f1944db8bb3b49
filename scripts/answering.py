"""Working through a campaign by script, as the feeder would, but without Label Studio."""

import csv
from collections.abc import Callable
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from callsift import Workspace
from callsift.core.nouns import Answer, Question
from callsift.core.units import SECOND
from callsift.learning import plans
from callsift.learning.simulation import simulate
from callsift.store import campaigns, recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

# A judge takes a target's name, a file, and a start and an end in seconds, and returns a verdict.
Judge = Callable[[str, Path, float, float], str]


class Asked(NamedTuple):
    """A segment that a campaign asked about, and the verdict that it was given."""

    target: str
    site: str
    file: Path
    start_s: float
    verdict: str


@cache
def truth_of(table: Path, label: str) -> Callable[[Path | str, float, float], bool]:
    """Return a function that says whether a stretch of a file holds a label, by a truth table.

    A stretch holds an event if they overlap by half a second, or by half of a shorter event.
    """
    events: dict[str, list[tuple[float, float]]] = {}
    for row in csv.DictReader(table.read_text("utf-8").splitlines()):
        if row["label"] == label:
            span = float(row["start_s"]), float(row["end_s"])
            events.setdefault(str(table.parent / row["file"]), []).append(span)

    def holds(file: Path | str, start_s: float, end_s: float) -> bool:
        return any(
            min(end_s, end) - max(start_s, start) >= min(0.5, (end - start) / 2)
            for start, end in events.get(str(file), [])
        )

    return holds


def by_truth(table: Path) -> Judge:
    """Return a judge that answers from a truth table, and is never wrong or unsure."""

    def judge(target: str, file: Path, start_s: float, end_s: float) -> str:
        return "positive" if truth_of(table, target)(file, start_s, end_s) else "negative"

    return judge


def answer(
    workspace: Workspace,
    name: str,
    judge: Judge,
    *,
    limit: int | None = None,
    annotator: str = "script",
) -> list[Asked]:
    """Give a campaign up to `limit` verdicts, and return what it asked."""
    asked: list[Asked] = []
    with closing(Catalogue.open(workspace.path)) as catalogue:

        def listen(question: Question) -> Answer:
            target = question.target.name
            recording, start_us, end_us = question.segment
            source = recordings.get(catalogue, recording)
            start_s = start_us / SECOND
            verdict = judge(target, source.path, start_s, end_us / SECOND)
            asked.append(Asked(target, source.site.name, source.path, start_s, verdict))
            return Answer(verdict)

        plan = plans.for_campaign(catalogue, campaigns.named(catalogue, name))
        with closing(simulate(plan, Archive(catalogue), listen, annotator)) as steps:
            list(islice(steps, limit))
    return asked
