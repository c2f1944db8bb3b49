"""Working through a campaign by script, as the feeder would, but without Label Studio."""

import csv
from collections import deque
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from callsift import Workspace
from callsift.core.nouns import Annotation, Answer, Question, Task
from callsift.core.units import SECOND
from callsift.learning import plans
from callsift.learning.question_queue import QuestionQueue
from callsift.store import campaigns, recordings, tasks, verdicts
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

Judge = Callable[[str, Path, float, float], str]  # target, file, start and end, to a verdict


class Asked(NamedTuple):
    target: str
    site: str
    file: Path
    start_s: float
    verdict: str


@cache
def truth_of(table: Path, label: str) -> Callable[[Path | str, float, float], bool]:
    """A function that says whether a stretch of a file holds the label, by a truth table."""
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
    def judge(target: str, file: Path, start_s: float, end_s: float) -> str:
        return "positive" if truth_of(table, target)(file, start_s, end_s) else "negative"

    return judge


def answer(
    workspace: Workspace,
    name: str,
    judge: Judge,
    *,
    limit: int = 10**6,
    queue: int = 3,
    annotator: str = "script",
) -> list[Asked]:
    asked: list[Asked] = []
    waiting: deque[Task] = deque()
    with closing(Catalogue.open(workspace.path)) as catalogue:
        campaign = campaigns.named(catalogue, name)
        project = campaigns.add_project(catalogue, campaign, 0, "")
        campaigns.use_project(catalogue, campaign, project, None)
        with closing(
            QuestionQueue(plans.for_campaign(catalogue, campaign), Archive(catalogue))
        ) as question_queue:
            question_queue.prepare()
            while len(asked) < limit:
                while len(waiting) < queue and (question := _next(question_queue)):
                    waiting.append(tasks.intend(catalogue, project, question))
                if not waiting:
                    break
                task = waiting.popleft()
                target, (number, start_us, end_us) = task.question.target, task.question.segment
                source = recordings.get(catalogue, number)
                verdict = judge(target.name, source.path, start_us / SECOND, end_us / SECOND)
                given = Annotation(1, annotator, Answer(verdict), "2024-11-11T00:00:00Z", None)
                verdicts.reconcile(
                    catalogue, task.key, 1, [given], overrides=question_queue.plan.overrides
                )
                asked.append(
                    Asked(target.name, source.site.name, source.path, start_us / SECOND, verdict)
                )
                question_queue.rerank([target])
                question_queue.refresh_shortlists()
    return asked


def _next(question_queue: QuestionQueue) -> Question | None:
    for target in question_queue.plan.campaign.targets:
        for _ in range(2):  # the first may only set off a new ranking
            question_queue.wait(None)
            if question := question_queue.take(target):
                return question
    return None
