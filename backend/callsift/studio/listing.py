"""Reading a project's tasks and annotations from Label Studio."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count

from callsift.core.nouns import VERDICTS, Annotation, Answer
from callsift.studio.client import Client, Json, StudioError

_PAGE = 200
# Label Studio applies this to the annotations' fields too.
_FIELDS = (
    "id,data,updated_at,annotations,result,was_cancelled,completed_by,created_username,lead_time,"
    "created_at,updated_by"
)
_SAME_SAVE = timedelta(seconds=1)


@dataclass(frozen=True)
class StudioTask:
    """A task as Label Studio holds it, with its annotations in order of id."""

    id: int
    data: Json
    updated: datetime
    annotations: list[Annotation]


def list_tasks(
    client: Client, project: int, since: datetime | None = None, also: Sequence[int] = ()
) -> Iterator[StudioTask]:
    """Yield a project's tasks in order of id, fetching a page at a time.

    Args:
        client: Talks to Label Studio.
        project: The project's id there.
        since: Yield only the tasks that changed at or after this time, which is in UTC.
        also: The ids of tasks to yield even if they have not changed since then.
    """
    filters = []
    if since:
        moment = since.strftime("%Y-%m-%dT%H:%M:%S.%fZ")  # Any other format causes error 500.
        filters.append(_filter("updated_at", "greater_or_equal", "Datetime", moment))
        filters += [_filter("id", "equal", "Number", number) for number in also]
    query = {"filters": {"conjunction": "or", "items": filters}, "ordering": ["tasks:id"]}
    for page in count(1):
        reply = client.get(
            "tasks/",
            project=project,
            query=json.dumps(query),
            fields="all",
            include=_FIELDS,
            resolve_uri="false",
            page=page,
            page_size=_PAGE,
        )
        for task in reply["tasks"]:
            annotations = [_annotation(client, each) for each in task["annotations"]]
            annotations.sort(key=lambda each: each.id)
            updated = datetime.fromisoformat(task["updated_at"])
            yield StudioTask(task["id"], task["data"], updated, annotations)
        if page * _PAGE >= reply["total"]:
            return


def _annotation(client: Client, annotation: Json) -> Annotation:
    return Annotation(
        id=annotation["id"],
        annotator=_annotator(client, annotation),
        answer=_answer(annotation),
        given_at=annotation["updated_at"],
        seconds_spent=annotation.get("lead_time"),
        note=_note(annotation),
    )


def _annotator(client: Client, annotation: Json) -> str:
    """Return the name of whoever last saved an annotation.

    Anyone can change a colleague's annotation, which Label Studio keeps in the colleague's name.
    """
    author, editor = annotation.get("completed_by"), annotation.get("updated_by")
    created = datetime.fromisoformat(annotation["created_at"])
    updated = datetime.fromisoformat(annotation["updated_at"])
    # A program that enters an annotation on someone's behalf has not edited it.
    if editor in (None, author) or updated - created < _SAME_SAVE:
        # The field reads like "First Last address, 7", and the email address is wanted.
        name = (annotation.get("created_username") or "").rpartition(",")[0].split()
        return name[-1] if name else f"user {author}"
    try:
        return str(client.get(f"users/{editor}/")["email"])
    except StudioError as error:
        if error.status in (403, 404):  # They have left, or this token may not see who they are.
            return f"user {editor}"
        raise


def _answer(annotation: Json) -> Answer:
    if annotation["was_cancelled"]:
        return Answer.SKIPPED  # A skip keeps whatever choice was selected, so that is ignored.
    chosen = []
    for result in annotation["result"] or []:
        match result:
            case {"from_name": "verdict", "value": {"choices": list(choices)}}:
                chosen += choices
    return Answer(chosen[0]) if len(chosen) == 1 and chosen[0] in VERDICTS else Answer.INVALID


def _note(annotation: Json) -> str | None:
    for result in annotation["result"] or []:
        match result:
            case {"from_name": "note", "value": {"text": list(lines)}}:
                return "\n".join(map(str, lines)).strip().encode(errors="replace").decode() or None
    return None


def has_task(client: Client, studio_id: int, key: str) -> bool:
    """Say whether Label Studio still has a task with this id and this key."""
    try:
        return bool(client.get(f"tasks/{studio_id}/")["data"].get("key") == key)
    except StudioError as error:
        if error.status == 404:
            return False
        raise


def _filter(field: str, operator: str, kind: str, value: str | int) -> Json:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}
