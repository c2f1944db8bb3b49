"""Keeping a few spare tasks in Label Studio, each from the newest round."""

import logging
import threading
import time

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Campaign, Question, Task
from callsift.store import tasks
from callsift.store.catalogue import Catalogue
from callsift.studio.client import Client, StudioError
from callsift.studio.media import Media
from callsift.studio.project import is_here
from callsift.studio.reader import Reader
from callsift.studio.shortlists import Shortlists

log = logging.getLogger(__name__)

# Every spare task was chosen without the verdicts before it, so there are as few as is safe.
_SPARES = 2
_SEEDS = 5
_TASKS_A_TURN = 20  # of one target, when there are several
_PATIENCE_SECONDS = 0.3  # for a round in training, and only while a spare is in hand
_POLL_SECONDS = 1
_QUIET_SECONDS = 300  # without a verdict, before everything is checked again


class Feeder:
    def __init__(
        self,
        catalogue: Catalogue,
        client: Client,
        campaign: Campaign,
        media: Media,
        shortlists: Shortlists,
    ) -> None:
        self._catalogue = catalogue
        self._client = client
        self._campaign = campaign
        self._media = media
        self._shortlists = shortlists
        self._reader = Reader(catalogue, client, campaign, media)
        self._woken = threading.Event()
        self._stopping = False
        self._others_writes = catalogue.others_writes()
        self._checked = time.monotonic()
        self._exhausted = False

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self.wake()

    def prepare(self) -> None:
        """Catch up with verdicts given while we were away, and fill the queue."""
        self._reader.read()
        self._shortlists.rerank(self._campaign.targets)
        self._shortlists.wait(None)
        for task in tasks.waiting(self._catalogue, self._campaign):
            if task.studio_id in self._reader.outdated:
                self._relink(task.studio_id)
        self._top_up()

    def run(self) -> None:
        """Until `stop`, and then once more, so that the last verdicts are in the workspace."""
        trouble = None
        while not self._stopping:
            self._woken.wait(_POLL_SECONDS)
            self._woken.clear()
            try:
                self._step()
            except StudioError as error:
                self._reader.start_over()
                if error.status == 404:
                    self._check_project()
                if str(error) != trouble:
                    log.warning("%s callsift keeps trying.", trouble := str(error))
            else:
                if trouble:
                    log.info("Label Studio is answering again.")
                trouble = None
        if not trouble:
            self._shortlists.rerank(self._reader.read())

    def _step(self) -> None:
        changed = self._reader.read()
        if (writes := self._catalogue.others_writes()) != self._others_writes:
            self._others_writes = writes  # such as new examples or recordings
            changed = set(self._campaign.targets)
        self._shortlists.rerank(changed)
        self._top_up()
        if changed:
            self._checked = time.monotonic()
        elif time.monotonic() > self._checked + _QUIET_SECONDS:
            self._checked = time.monotonic()
            self._shortlists.rerank(self._reader.recheck(interrupted=self._woken.is_set))
        self._shortlists.reconsider()
        for studio_id in list(self._reader.outdated)[-10:]:
            if not self._woken.is_set():
                self._relink(studio_id)

    def _top_up(self) -> None:
        waiting = tasks.waiting(self._catalogue, self._campaign)
        for task in waiting:
            if not task.studio_id:  # interrupted last time, and the reader has not found it since
                self._create(task)
        created = tasks.count(self._catalogue, self._campaign)
        spares = sum(not task.opened for task in waiting)
        wanted = _SEEDS if created == len(waiting) else _SPARES
        missing = max(wanted, self._reader.active_annotators()) - spares
        self._shortlists.wait(_PATIENCE_SECONDS if missing > 0 and spares else 0)
        for number in range(created, created + missing):
            if not (question := self._next_question(number // _TASKS_A_TURN)):
                return
            self._create(tasks.intend(self._catalogue, self._campaign, question))

    def _next_question(self, turn: int) -> Question | None:
        targets = self._campaign.targets
        for offset in range(len(targets)):
            if question := self._shortlists.take(targets[(turn + offset) % len(targets)]):
                self._exhausted = False
                return question
        if self._shortlists.is_exhausted() and not self._exhausted:
            self._exhausted = True
            log.info("Every segment has now been offered. Embed more recordings to go on.")
        return None

    def _create(self, task: Task) -> None:
        # Not by import, which stalls for seconds when Label Studio's database is busy.
        body = {"project": self._campaign.project, "data": self._media.data(task)}
        tasks.confirm(self._catalogue, task.key, self._client.send("POST", "tasks/", body)["id"])

    def _relink(self, studio_id: int) -> None:
        data = self._reader.outdated.pop(studio_id)
        self._client.send("PATCH", f"tasks/{studio_id}/", {"data": data})

    def _check_project(self) -> None:
        try:
            self._client.check()  # a proxy answers 404 for a server that is merely away
        except StudioError:
            return
        if not is_here(self._client, self._campaign):
            raise CallsiftError(
                "The project was deleted from Label Studio. Its verdicts are safe in the "
                "workspace: run the same command again to go on in a new project."
            )
