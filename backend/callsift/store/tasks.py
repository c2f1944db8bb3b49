"""The tasks that campaigns have created, or mean to."""

import sqlite3
import uuid

from callsift.core.campaigns import Campaign, Project
from callsift.core.nouns import Question, Segment, Target, Task
from callsift.core.spans import Span
from callsift.store import targets
from callsift.store.catalogue import Catalogue

_TASKS = "SELECT tasks.*, targets.* FROM tasks JOIN targets ON targets.id = target"
_WITH_PROJECT = "FROM tasks JOIN projects ON projects.id = project"
_WAITING = "answers = 0 AND current AND NOT deleted"
# A task counts while it can still be answered, or once it has been by someone who counts.
_ASKED = f"""{_WITH_PROJECT} WHERE target = ?1 AND campaign = coalesce(?2, campaign) AND (
    {_WAITING} OR answers AND (NOT EXISTS (SELECT 1 FROM annotators_left_out) OR EXISTS (
        SELECT 1 FROM standing_verdicts WHERE task = key AND annotator NOT IN annotators_left_out
    )))"""


def create(catalogue: Catalogue, project: Project, question: Question, opinions: int = 1) -> Task:
    """Record a task for `opinions` annotators to answer, before it is sent to Label Studio."""
    task = Task(
        key=uuid.uuid4().hex,
        project=project.id,
        question=question,
        opinions=opinions,
        studio_id=None,
        opened=False,
    )
    catalogue.rows(
        """INSERT INTO tasks
           (key, project, target, recording, start_us, end_us, example, round, confidence, opinions,
            hearing)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        task.key,
        project.id,
        question.target.id,
        *question.segment,
        question.example,
        question.round,
        question.confidence,
        opinions,
        question.hearing,
    )
    return task


def confirm(catalogue: Catalogue, key: str, studio_id: int) -> None:
    """Record that Label Studio holds a task, under the id `studio_id`."""
    sql = "UPDATE tasks SET studio_id = ?, deleted = 0 WHERE key = ?"
    catalogue.rows(sql, studio_id, key)


def mark_opened(catalogue: Catalogue, key: str) -> None:
    catalogue.rows("UPDATE tasks SET opened = 1 WHERE key = ? AND NOT opened", key)


def mark_deleted(catalogue: Catalogue, key: str) -> None:
    catalogue.rows("UPDATE tasks SET deleted = 1 WHERE key = ?", key)


def reopen(catalogue: Catalogue, task: Task, hearing: int) -> None:
    """Ask for one more opinion on a task that has been answered."""
    sql = "UPDATE tasks SET opinions = ?, hearing = ? WHERE key = ?"
    catalogue.rows(sql, task.answers + 1, hearing, task.key)


def call_off_hearing(catalogue: Catalogue, task: Task) -> None:
    """Stop waiting for the further opinion that `reopen` asked for."""
    catalogue.rows(
        """UPDATE tasks SET opinions = answers,
               hearing = (SELECT max(hearing) FROM verdicts WHERE task = key) WHERE key = ?""",
        task.key,
    )


def find(catalogue: Catalogue, key: str) -> Task | None:
    rows = catalogue.rows(f"{_TASKS} WHERE key = ?", key)
    return _from_row(rows[0]) if rows else None


def waiting(catalogue: Catalogue, project: Project) -> list[Task]:
    """Return a project's tasks that have no answer, oldest first."""
    return _undeleted(catalogue, project, "answers = 0")


def unfinished(catalogue: Catalogue, project: Project) -> list[Task]:
    """Return a project's tasks that have fewer answers than were asked for, oldest first."""
    return _undeleted(catalogue, project, "answers < opinions")


def reopened(catalogue: Catalogue, project: Project) -> list[Task]:
    """Return the tasks that were reopened, and still wait for their further opinion."""
    return _undeleted(catalogue, project, "hearing > 1 AND answers BETWEEN 1 AND opinions - 1")


def answered(catalogue: Catalogue, project: Project, question: Question) -> Task | None:
    """Return a project's newest answered task on the same target and segment, if it has one."""
    rows = catalogue.rows(
        f"""{_TASKS} WHERE target = ? AND recording = ? AND start_us = ? AND end_us = ?
            AND project = ? AND answers AND NOT deleted ORDER BY tasks.rowid DESC LIMIT 1""",
        question.target.id,
        *question.segment,
        project.id,
    )
    return _from_row(rows[0]) if rows else None


def awaited(catalogue: Catalogue, target: Target) -> dict[Segment, int]:
    """Return the segments on which an opinion is still due, each with its hearing."""
    rows = catalogue.rows(
        f"""SELECT recording, start_us, end_us, hearing {_WITH_PROJECT}
            WHERE target = ? AND answers < opinions AND current AND NOT deleted""",
        target.id,
    )
    return {Segment(*row[:3]): row["hearing"] for row in rows}


def count(catalogue: Catalogue, project: Project) -> int:
    """Count all the tasks that a project has had, including deleted ones."""
    return int(catalogue.value("SELECT count(*) FROM tasks WHERE project = ?", project.id))


def spares(catalogue: Catalogue, project: Project) -> int:
    """Count the unanswered tasks that come after the last one to be opened or answered.

    Tasks are served in order, so an earlier one that was passed over is locked in some abandoned
    tab.
    """
    return int(
        catalogue.value(
            """SELECT count(*) FROM tasks WHERE project = ?1 AND answers = 0 AND NOT deleted
               AND rowid > coalesce(
                   (SELECT max(rowid) FROM tasks WHERE project = ?1 AND (opened OR answers)), 0
               )""",
            project.id,
        )
    )


def queued(catalogue: Catalogue, target: Target, campaign: Campaign | None = None) -> list[Segment]:
    """Return a target's segments that wait unanswered in Label Studio, in this or any campaign."""
    rows = catalogue.rows(
        f"""SELECT recording, start_us, end_us {_WITH_PROJECT}
            WHERE target = ? AND campaign = coalesce(?, campaign) AND {_WAITING}""",
        target.id,
        campaign and campaign.id,
    )
    return [Segment(*row) for row in rows]


def short_of_opinions(catalogue: Catalogue, campaign: Campaign) -> int:
    """Count a campaign's tasks that are answered, but by fewer people than were asked."""
    sql = f"""SELECT count(*) {_WITH_PROJECT}
              WHERE campaign = ? AND current AND NOT deleted
              AND answers BETWEEN 1 AND opinions - 1"""
    return int(catalogue.value(sql, campaign.id))


def asked(catalogue: Catalogue, target: Target, campaign: Campaign | None) -> list[Segment]:
    """List the segments asked about in this campaign, or in any, oldest first."""
    sql = f"SELECT recording, start_us, end_us {_ASKED} ORDER BY tasks.rowid"
    return [Segment(*row) for row in catalogue.rows(sql, target.id, campaign and campaign.id)]


def is_asked(
    catalogue: Catalogue, target: Target, campaign: Campaign | None, recording: int, starts: Span
) -> bool:
    """Say whether a segment of a recording has been asked about, in this campaign or in any.

    Args:
        campaign: The campaign to look in, or None for all of them.
        recording: The recording's id.
        starts: The microseconds within which the segment must start.
    """
    sql = f"SELECT 1 {_ASKED} AND recording = ?3 AND start_us >= ?4 AND start_us < ?5"
    return bool(catalogue.value(sql, target.id, campaign and campaign.id, recording, *starts))


def _undeleted(catalogue: Catalogue, project: Project, condition: str) -> list[Task]:
    sql = f"{_TASKS} WHERE project = ? AND {condition} AND NOT deleted ORDER BY tasks.rowid"
    return [_from_row(row) for row in catalogue.rows(sql, project.id)]


def _from_row(row: sqlite3.Row) -> Task:
    question = Question(
        target=targets.from_row(row),
        segment=Segment(row["recording"], row["start_us"], row["end_us"]),
        example=row["example"],
        round=row["round"],
        confidence=row["confidence"],
        hearing=row["hearing"],
    )
    return Task(
        key=row["key"],
        project=row["project"],
        question=question,
        opinions=row["opinions"],
        studio_id=row["studio_id"],
        opened=bool(row["opened"]),
        answers=row["answers"],
    )
