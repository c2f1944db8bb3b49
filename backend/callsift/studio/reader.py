"""Bringing the workspace up to date with what annotators did in Label Studio."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from callsift.core.campaigns import Campaign, Project
from callsift.core.nouns import Answer, Target
from callsift.learning import plans
from callsift.store import tasks, verdicts
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, Json
from callsift.studio.listing import StudioTask, has_task, list_tasks
from callsift.studio.media import Media

log = logging.getLogger(__name__)

# A change can be committed well after it is stamped. Looking that far back every time would keep
# a busy server busier, so most readings only glance.
_LOOK_BACK, _GLANCE_BACK = timedelta(seconds=10), timedelta(seconds=0.3)
_SECONDS_BETWEEN_LOOKS = 3
_ACTIVE_SECONDS = 300


class VerdictReader:
    """Reading the same thing twice changes nothing, so it errs towards reading again."""

    def __init__(
        self,
        catalogue: Catalogue,
        client: Client,
        campaign: Campaign,
        project: Project,
        media: Media,
    ) -> None:
        self._catalogue = catalogue
        self._client = client
        self._project = project
        self._media = media
        self._overrides = plans.named(campaign.options.plan).overrides
        self._newest: datetime | None = None  # this and the next are by the server's clock
        self._newest_at_look: datetime | None = None
        self._looked = 0.0
        self._last_heard: dict[str, float] = {}
        self._changed: set[Target] = set()
        self.set_aside = 0  # annotations read that hold no verdict
        # By task id, the new data of tasks whose links, name or instructions are out of date.
        self.outdated: dict[int, Json] = {}

    def start_over(self) -> None:
        """Read every task next time."""
        self._newest = None

    def active_annotators(self) -> set[str]:
        since = time.monotonic() - _ACTIVE_SECONDS
        return {name for name, heard in self._last_heard.items() if heard > since}

    def read(self, *, thoroughly: bool = False) -> set[Target]:
        """Record what is new, and return the targets that it concerns."""
        if not (self._newest and self._newest_at_look):
            return self._look(None)
        if thoroughly or time.monotonic() > self._looked + _SECONDS_BETWEEN_LOOKS:
            return self._look(self._newest_at_look - _LOOK_BACK)
        for found in list_tasks(self._client, self._project.studio_id, self._newest - _GLANCE_BACK):
            self._note(found)
        return self._news()

    def recheck(self, interrupted: Callable[[], bool]) -> set[Target]:
        """The same from every task, which takes seconds in a large project."""
        return self._look(None, interrupted)

    def _look(self, since: datetime | None, interrupted: Callable[[], bool] = bool) -> set[Target]:
        # A deleted task leaves no trace, so those that the queue relies on are asked for by id.
        waiting = [t for t in tasks.unfinished(self._catalogue, self._project) if t.studio_id]
        expected = {task.key: task.studio_id or 0 for task in waiting[-50 if since else 0 :]}
        for found in list_tasks(self._client, self._project.studio_id, since, [*expected.values()]):
            if interrupted():
                return self._news()
            self._note(found)
            expected.pop(str(found.data.get("key")), None)
        for key, studio_id in expected.items():
            if not has_task(self._client, studio_id, key):  # a deletion shifts the pages
                tasks.mark_deleted(self._catalogue, key)
                self._changed.update(task.question.target for task in waiting if task.key == key)
        self._newest_at_look, self._looked = self._newest, time.monotonic()
        return self._news()

    def _note(self, found: StudioTask) -> None:
        self._newest = max(self._newest or found.updated, found.updated)
        task = tasks.find(self._catalogue, str(found.data.get("key")))
        if not task or task.project != self._project.id:
            return  # someone's own task
        if not task.studio_id:
            tasks.confirm(self._catalogue, task.key, found.id)
        if (current := found.data | self._media.changeable(task)) != found.data:
            self.outdated[found.id] = current
        for news in verdicts.reconcile(
            self._catalogue, task.key, found.id, found.annotations, overrides=self._overrides
        ):
            self._changed.add(task.question.target)
            if news.answer != Answer.WITHDRAWN:
                self._last_heard[news.annotator] = time.monotonic()
            if news.answer == Answer.INVALID:
                self.set_aside += 1
                log.warning(
                    "Task %d has an annotation without a verdict. It is set aside.", found.id
                )

    def _news(self) -> set[Target]:
        """They are kept until now, so that a reading that fails half way loses none."""
        changed, self._changed = self._changed, set()
        return changed
