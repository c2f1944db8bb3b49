"""Bringing the workspace up to date with what annotators did in Label Studio."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from callsift.core.nouns import Answer, Campaign, Target
from callsift.store import tasks, verdicts
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, Json
from callsift.studio.listing import list_tasks
from callsift.studio.media import Media

_LOOK_BACK = timedelta(seconds=10)  # a change can be committed well after it is stamped
_ACTIVE_SECONDS = 300


class Reader:
    """Reading the same thing twice changes nothing, so it errs towards reading again."""

    def __init__(
        self, catalogue: Catalogue, client: Client, campaign: Campaign, media: Media
    ) -> None:
        self._catalogue = catalogue
        self._client = client
        self._campaign = campaign
        self._media = media
        self._newest: datetime | None = None  # by the server's clock
        self._last_heard: dict[str, float] = {}
        # By task id, the data of tasks whose links were made for another address or secret.
        self.outdated: dict[int, Json] = {}

    def start_over(self) -> None:
        """Read every task next time."""
        self._newest = None

    def active_annotators(self) -> int:
        return sum(time.monotonic() - at < _ACTIVE_SECONDS for at in self._last_heard.values())

    def read(self) -> set[Target]:
        """Record what is new, and return the targets that it concerns."""
        return self._read(self._newest and self._newest - _LOOK_BACK, lambda: False)

    def recheck(self, interrupted: Callable[[], bool]) -> set[Target]:
        """The same from every task, which takes seconds in a large project."""
        return self._read(None, interrupted)

    def _read(self, since: datetime | None, interrupted: Callable[[], bool]) -> set[Target]:
        # A deleted task leaves no trace, so those that the queue relies on are asked for by id.
        expected = {
            task.key: task.studio_id
            for task in tasks.waiting(self._catalogue, self._campaign)
            if task.studio_id and not (since and task.opened)
        }
        newest = self._newest
        changed: set[Target] = set()
        for found in list_tasks(self._client, self._campaign.project, since, [*expected.values()]):
            if interrupted():
                return changed
            newest = max(newest or found.updated, found.updated)
            task = tasks.find(self._catalogue, str(found.data.get("key")), self._campaign)
            if not task:
                continue  # someone's own task
            expected.pop(task.key, None)
            if not task.studio_id:
                tasks.confirm(self._catalogue, task.key, found.id)
            if (relinked := found.data | self._media.links(task.key)) != found.data:
                self.outdated[found.id] = relinked
            for news in verdicts.reconcile(self._catalogue, task.key, found.id, found.annotations):
                changed.add(task.question.target)
                if news.answer != Answer.WITHDRAWN:
                    self._last_heard[news.annotator] = time.monotonic()
        tasks.mark_deleted(self._catalogue, expected)
        self._newest = newest
        return changed
