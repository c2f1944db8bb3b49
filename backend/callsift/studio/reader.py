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

# A change can be committed well after it is stamped, so each reading overlaps the last. A long
# overlap every time would keep a busy server busier, so most readings use a short one.
_THOROUGH_OVERLAP = timedelta(seconds=10)
_QUICK_OVERLAP = timedelta(seconds=0.3)
_SECONDS_BETWEEN_THOROUGH_READS = 3
_ACTIVE_SECONDS = 300  # An annotator counts as at work for this long after an answer.


class VerdictReader:
    """Copies the annotations of one project into the workspace, as verdicts.

    Reading the same thing twice changes nothing, so it errs towards reading again.

    Attributes:
        set_aside: The number of annotations read so far that hold no verdict.
        outdated: The new data of each task whose links, target name or instructions are out of
            date, by its id in Label Studio. The feeder sends and removes them.
    """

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
        # These two times are by the server's clock.
        self._newest_change: datetime | None = None
        self._newest_change_at_thorough_read: datetime | None = None
        self._last_thorough_read_at = 0.0
        self._last_answered_at: dict[str, float] = {}
        self._changed_targets: set[Target] = set()
        self.set_aside = 0
        self.outdated: dict[int, Json] = {}

    def start_over(self) -> None:
        """Make the next `read` fetch every task."""
        self._newest_change = None

    def active_annotators(self) -> set[str]:
        """Return the annotators whose answers arrived in the last few minutes."""
        since = time.monotonic() - _ACTIVE_SECONDS
        return {name for name, answered_at in self._last_answered_at.items() if answered_at > since}

    def read(self, *, thoroughly: bool = False) -> set[Target]:
        """Record what is new in Label Studio, and return the targets that it concerns.

        Args:
            thoroughly: Look further back, and check for deleted tasks. Without it, that is still
                done every few seconds.
        """
        if not (self._newest_change and self._newest_change_at_thorough_read):
            return self._read_thoroughly(since=None)
        if (
            thoroughly
            or time.monotonic() > self._last_thorough_read_at + _SECONDS_BETWEEN_THOROUGH_READS
        ):
            return self._read_thoroughly(self._newest_change_at_thorough_read - _THOROUGH_OVERLAP)
        since = self._newest_change - _QUICK_OVERLAP
        for studio_task in list_tasks(self._client, self._project.studio_id, since):
            self._record(studio_task)
        return self._take_changed_targets()

    def recheck(self, interrupted: Callable[[], bool]) -> set[Target]:
        """Read every task again, and return the targets that changed.

        Args:
            interrupted: Says whether to stop early, as a large project takes seconds to read.
        """
        return self._read_thoroughly(since=None, interrupted=interrupted)

    def _read_thoroughly(
        self, since: datetime | None, interrupted: Callable[[], bool] = lambda: False
    ) -> set[Target]:
        """Read the tasks that changed `since` a time, or all tasks, and notice deleted ones."""
        # A deleted task leaves no trace, so those that the queue relies on are asked for by id.
        unfinished = [
            task for task in tasks.unfinished(self._catalogue, self._project) if task.studio_id
        ]
        watched = unfinished[-50:] if since else unfinished
        unseen = {task.key: task.studio_id or 0 for task in watched}
        listed = list_tasks(self._client, self._project.studio_id, since, also=[*unseen.values()])
        for studio_task in listed:
            if interrupted():
                return self._take_changed_targets()
            self._record(studio_task)
            unseen.pop(str(studio_task.data.get("key")), None)
        for key, studio_id in unseen.items():
            # A deletion shifts the pages, so the listing can miss a task that still exists.
            if not has_task(self._client, studio_id, key):
                tasks.mark_deleted(self._catalogue, key)
                self._changed_targets.update(
                    task.question.target for task in unfinished if task.key == key
                )
        self._newest_change_at_thorough_read = self._newest_change
        self._last_thorough_read_at = time.monotonic()
        return self._take_changed_targets()

    def _record(self, studio_task: StudioTask) -> None:
        """Store one task's new, changed and withdrawn annotations, and note outdated data."""
        self._newest_change = max(self._newest_change or studio_task.updated, studio_task.updated)
        task = tasks.find(self._catalogue, str(studio_task.data.get("key")))
        if not task or task.project != self._project.id:
            return  # Someone added this task themselves.
        if not task.studio_id:
            tasks.confirm(self._catalogue, task.key, studio_task.id)
        current_data = studio_task.data | self._media.changeable(task)
        if current_data != studio_task.data:
            self.outdated[studio_task.id] = current_data
        new_annotations = verdicts.reconcile(
            self._catalogue,
            task.key,
            studio_task.id,
            studio_task.annotations,
            overrides=self._overrides,
        )
        for annotation in new_annotations:
            self._changed_targets.add(task.question.target)
            if annotation.answer != Answer.WITHDRAWN:
                self._last_answered_at[annotation.annotator] = time.monotonic()
            if annotation.answer == Answer.INVALID:
                self.set_aside += 1
                log.warning(
                    "Task %d has an annotation without a verdict. It is set aside.", studio_task.id
                )

    def _take_changed_targets(self) -> set[Target]:
        """Return the targets that have changed, and forget them.

        They are kept until a reading ends, so that one that fails half way loses none.
        """
        changed, self._changed_targets = self._changed_targets, set()
        return changed
