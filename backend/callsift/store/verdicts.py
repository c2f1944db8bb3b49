"""The append-only record of what annotators answered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from callsift.core.nouns import Annotation, Answer, Segment, Target, Verdict
from callsift.store.catalogue import Catalogue


def standing(catalogue: Catalogue, target: Target) -> list[Verdict]:
    """The answers that have been neither changed nor withdrawn, oldest first."""
    rows = catalogue.rows(
        """SELECT id, recording, start_us, end_us, annotator, answer
           FROM standing_verdicts WHERE target = ? ORDER BY id""",
        target.id,
    )
    return [Verdict(row[0], Segment(*row[1:4]), row[4], Answer(row[5])) for row in rows]


def last_id(catalogue: Catalogue) -> int:
    return int(catalogue.value("SELECT coalesce(max(id), 0) FROM verdicts"))


def reconcile(
    catalogue: Catalogue, task: str, studio_task: int, annotations: Sequence[Annotation]
) -> list[Annotation]:
    """Bring the record in line with all of a task's annotations. Returns what was appended."""
    with catalogue.transaction():
        rows = catalogue.rows(
            """SELECT annotation, annotator, answer FROM standing_verdicts
               WHERE task = ? AND studio_task = ?""",
            task,
            studio_task,
        )
        now = datetime.now(UTC).isoformat()
        known = {row[0]: Annotation(row[0], row[1], Answer(row[2]), now, None) for row in rows}
        news = [a for a in annotations if a.id not in known or known[a.id].answer != a.answer]
        gone = known.keys() - {annotation.id for annotation in annotations}
        news += [replace(known[number], answer=Answer.WITHDRAWN) for number in sorted(gone)]
        for new in news:
            catalogue.rows(
                """INSERT INTO verdicts (target, recording, start_us, end_us, campaign, task,
                       studio_task, annotation, annotator, answer, given_at, seconds_spent)
                   SELECT target, recording, start_us, end_us, campaign, key, ?, ?, ?, ?, ?, ?
                   FROM tasks WHERE key = ?""",
                *(studio_task, new.id, new.annotator, new.answer, new.given_at, new.seconds_spent),
                task,
            )
        return news


def record_imported(
    catalogue: Catalogue,
    target: Target,
    answers: Mapping[tuple[Segment, str], Answer],
    source: Path,
) -> int:
    """Append each answer that is not already its annotator's last word. Returns how many."""
    now = datetime.now(UTC).isoformat()
    with catalogue.transaction():
        last = {(v.segment, v.annotator): v.answer for v in standing(catalogue, target)}
        news = [(key, answer) for key, answer in sorted(answers.items()) if last.get(key) != answer]
        for (segment, annotator), answer in news:
            catalogue.rows(
                """INSERT INTO verdicts
                   (target, recording, start_us, end_us, annotator, answer, given_at, source)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
                *(target.id, *segment, annotator, answer, now, str(source)),
            )
    return len(news)
