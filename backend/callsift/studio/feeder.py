"""Keeping a few spare tasks in Label Studio, each from the newest round."""

import logging
import threading
import time

from callsift.core.campaigns import Project
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Task
from callsift.core.option_names import option
from callsift.learning.question_queue import QuestionQueue
from callsift.learning.task_supply import SPARES_OF_A_LIST, TaskSupply
from callsift.store import tasks
from callsift.studio.client import Client, StudioError
from callsift.studio.media import Media
from callsift.studio.project import members, settings_of, takes_verdicts
from callsift.studio.reader import VerdictReader

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 0.3  # for a round in training, and only while a spare is in hand
_POLL_SECONDS, _IDLE_POLL_SECONDS = 1, 3
_INSPECT_SECONDS = 30
_STUCK_SECONDS = 30  # with no clip opened or answered, before the spares may all be locked
_QUIET_SECONDS = 300  # without a verdict, before everything is checked again


class Feeder:
    def __init__(
        self, client: Client, project: Project, media: Media, queue: QuestionQueue
    ) -> None:
        self.project = project
        self.plan = queue.plan
        self._campaign = queue.plan.campaign
        self._catalogue = queue.plan.catalogue
        self._client = client
        self._media = media
        self._queue = queue
        self._supply = TaskSupply(queue, project, self._create, self._set_opinions)
        self._reader = VerdictReader(self._catalogue, client, self._campaign, project, media)
        self._woken = threading.Event()
        self._stopping = False
        self._data_version = self._catalogue.data_version()
        self._active = self._checked = self._inspected = time.monotonic()
        self._screen_works = True
        self._members = 1

    def wake(self) -> None:
        self._active = time.monotonic()
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def prepare(self) -> None:
        """Catch up with verdicts given while we were away, and fill the queue."""
        self._reader.read()
        self._inspect()
        self._queue.prepare()
        self._update_waiting()
        self._top_up()

    def run(self) -> None:
        """Until `stop`, and then once more, so that the last verdicts are in the workspace."""
        trouble = None
        while not self._stopping:
            is_idle = time.monotonic() > self._active + _QUIET_SECONDS
            self._woken.wait(_IDLE_POLL_SECONDS if is_idle else _POLL_SECONDS)
            self._woken.clear()
            try:
                self._step(recovering=bool(trouble))
            except StudioError as error:
                self._reader.start_over()
                if error.status == 404:
                    self._check_project()
                hint = f" If its screen was edited, use {option('restore_screen', True)}." * (
                    error.status == 400
                )
                if str(error) != trouble:
                    log.warning("%s%s callsift keeps trying.", trouble := str(error), hint)
            else:
                if trouble:
                    log.info("Label Studio is answering again.")
                trouble = None
        if not trouble:
            self._queue.rerank(self._reader.read(thoroughly=True))

    def _step(self, recovering: bool) -> None:
        # Only a reading can show whether a creation that was cut off arrived, so that comes first.
        if not recovering and self._supply.is_low(self._wanted()):
            self._top_up()
        set_aside, changed = self._reader.set_aside, self._reader.read()
        if (writes := self._catalogue.data_version()) != self._data_version:
            self._data_version = writes  # such as new examples or recordings
            self.plan.regroup()
            changed = set(self._campaign.targets)
        self._queue.rerank(changed & set(self._campaign.targets))
        now = time.monotonic()
        if (
            self._reader.set_aside > set_aside
            or not self._screen_works
            or now > self._inspected + _INSPECT_SECONDS
        ):
            self._inspect()
        self._top_up()
        if changed:
            self._checked = self._active = now
        elif now > self._checked + _QUIET_SECONDS:
            self._checked = now
            self._queue.rerank(
                self._reader.recheck(self._woken.is_set) & set(self._campaign.targets)
            )
        self._queue.refresh_shortlists()
        for studio_id in list(self._reader.outdated)[-10:]:
            if not self._woken.is_set():
                self._update(studio_id)

    def _wanted(self) -> int:
        # A tab that never fetched its picture holds a lock that we cannot see, one for each person.
        is_stuck = time.monotonic() > self._active + _STUCK_SECONDS
        unseen_locks = min(self._members, SPARES_OF_A_LIST) if is_stuck else 0
        return self._supply.wanted(len(self._reader.active_annotators()), at_least=unseen_locks)

    def _top_up(self) -> None:
        if not self._screen_works:
            return
        for task in tasks.waiting(self._catalogue, self.project):
            if not task.studio_id:  # Its creation was cut off, and the reader has not found it.
                self._create(task)
        self._supply.top_up(self._wanted(), self._reader.active_annotators(), _PATIENCE_SECONDS)

    def _create(self, task: Task) -> None:
        # Not by import, which stalls for seconds when Label Studio's database is busy.
        data = self._media.data(task, blind=self.plan.is_blind)
        body = {"project": self.project.studio_id, "data": data, "overlap": task.opinions}
        tasks.confirm(self._catalogue, task.key, self._client.send("POST", "tasks/", body)["id"])

    def _set_opinions(self, task: Task, opinions: int) -> None:
        # Label Studio works out `is_labeled` only when an annotation is saved.
        body = {"overlap": opinions, "is_labeled": opinions <= task.answers}
        try:
            self._client.send("PATCH", f"tasks/{task.studio_id}/", body)
        except StudioError as error:
            if error.status != 404:  # If the task was deleted, the reader will notice.
                raise

    def _update_waiting(self) -> None:
        for task in tasks.waiting(self._catalogue, self.project):
            if task.studio_id in self._reader.outdated:
                self._update(task.studio_id)

    def _update(self, studio_id: int) -> None:
        data = self._reader.outdated.pop(studio_id)
        self._client.send("PATCH", f"tasks/{studio_id}/", {"data": data})

    def _inspect(self) -> None:
        """Nobody should listen to clips on a screen that cannot record their verdicts."""
        self._inspected = time.monotonic()
        settings = settings_of(self._client, self.project)
        works = not settings or takes_verdicts(settings)
        if self._screen_works and not works:
            log.warning(
                "The screen of %s was edited, and no longer gives the verdicts positive and "
                "negative, so no more clips are added. Undo the edit, or run this command again "
                f"with {option('restore_screen', True)}.",
                self._campaign.name,
            )
        self._screen_works = works
        if settings:
            self._members = members(self._client, settings)

    def _check_project(self) -> None:
        try:
            self._client.check()  # a proxy answers 404 for a server that is merely away
        except StudioError:
            return
        if not settings_of(self._client, self.project):
            raise CallsiftError(
                f"The project of {self._campaign.name} was deleted from Label Studio. Its verdicts "
                "are safe in the workspace: run the same command again to go on in a new project."
            )
