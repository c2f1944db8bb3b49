"""The tasks that campaigns have created, or mean to."""

import sqlite3
import uuid
from collections.abc import Iterable

from callsift.core.nouns import Campaign, Question, Segment, Target, Task
from callsift.store.catalogue import Catalogue

_TASKS = "SELECT tasks.*, name FROM tasks JOIN targets ON targets.id = target"
_WAITING = "NOT deleted AND NOT EXISTS (SELECT 1 FROM standing_verdicts WHERE task = key)"


def intend(catalogue: Catalogue, campaign: Campaign, question: Question) -> Task:
    task = Task(uuid.uuid4().hex, question, studio_id=None, opened=False)
    catalogue.rows(
        """INSERT INTO tasks
           (key, campaign, target, recording, start_us, end_us, example, round, confidence)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *(task.key, campaign.id, question.target.id, *question.segment),
        *(question.example, question.round, question.confidence),
    )
    return task


def confirm(catalogue: Catalogue, key: str, studio_id: int) -> None:
    sql = "UPDATE tasks SET studio_id = ?, deleted = 0 WHERE key = ?"
    catalogue.rows(sql, studio_id, key)


def mark_opened(catalogue: Catalogue, key: str) -> None:
    catalogue.rows("UPDATE tasks SET opened = 1 WHERE key = ? AND NOT opened", key)


def mark_deleted(catalogue: Catalogue, keys: Iterable[str]) -> None:
    for key in keys:
        catalogue.rows("UPDATE tasks SET deleted = 1 WHERE key = ?", key)


def find(catalogue: Catalogue, key: str, campaign: Campaign | None = None) -> Task | None:
    rows = catalogue.rows(
        f"{_TASKS} WHERE key = ? AND campaign = coalesce(?, campaign)",
        key,
        campaign and campaign.id,
    )
    return _task(rows[0]) if rows else None


def waiting(catalogue: Catalogue, campaign: Campaign) -> list[Task]:
    """Those with no annotation, oldest first."""
    sql = f"{_TASKS} WHERE campaign = ? AND {_WAITING} ORDER BY tasks.rowid"
    return [_task(row) for row in catalogue.rows(sql, campaign.id)]


def count(catalogue: Catalogue, campaign: Campaign) -> int:
    return int(catalogue.value("SELECT count(*) FROM tasks WHERE campaign = ?", campaign.id))


def queued(catalogue: Catalogue, target: Target) -> int:
    return int(
        catalogue.value(
            f"""SELECT count(*) FROM tasks JOIN campaigns ON campaigns.id = campaign
                WHERE target = ? AND NOT superseded AND studio_id IS NOT NULL AND {_WAITING}""",
            target.id,
        )
    )


def asked(catalogue: Catalogue, target: Target) -> set[Segment]:
    """The segments that have a task in a current campaign."""
    rows = catalogue.rows(
        """SELECT recording, start_us, end_us FROM tasks JOIN campaigns ON campaigns.id = campaign
           WHERE target = ? AND NOT superseded""",
        target.id,
    )
    return {Segment(*row) for row in rows}


def _task(row: sqlite3.Row) -> Task:
    question = Question(
        target=Target(row["target"], row["name"]),
        segment=Segment(row["recording"], row["start_us"], row["end_us"]),
        example=row["example"],
        round=row["round"],
        confidence=row["confidence"],
    )
    return Task(row["key"], question, row["studio_id"], bool(row["opened"]))
