"""Keeping a few spare tasks in Label Studio, each from the newest round."""

import logging
import threading
import time

from callsift.core.campaigns import Project
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Question, Task
from callsift.learning.plans.build import SPARES
from callsift.learning.question_queue import QuestionQueue
from callsift.store import tasks
from callsift.studio.client import Client, StudioError
from callsift.studio.media import Media
from callsift.studio.project import members, settings_of, takes_verdicts
from callsift.studio.reader import Reader

log = logging.getLogger(__name__)

_SPARES_OF_A_LIST = 10  # they cost nothing if verdicts do not change the ranking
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
        self._reader = Reader(self._catalogue, client, self._campaign, project, media)
        self._woken = threading.Event()
        self._stopping = False
        self._others_writes = self._catalogue.others_writes()
        self._active = self._checked = self._inspected = time.monotonic()
        self._screen_works = True
        self._members = 1
        self._exhausted = False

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
                hint = " If its screen was edited, use --restore-screen." * (error.status == 400)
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
        if not recovering and 2 * tasks.spares(self._catalogue, self.project) < self._wanted():
            self._top_up()
        set_aside, changed = self._reader.set_aside, self._reader.read()
        if (writes := self._catalogue.others_writes()) != self._others_writes:
            self._others_writes = writes  # such as new examples or recordings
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
        """Every spare task was chosen without the verdicts before it, so as few as is safe."""
        people = max(self._reader.active_annotators(), self._campaign.team.annotators)
        fewest = 0 if self.plan.adapts else _SPARES_OF_A_LIST
        if time.monotonic() > self._active + _STUCK_SECONDS:
            # A tab that never fetched its picture holds a lock that we cannot see: one a person.
            fewest = max(fewest, min(self._members, _SPARES_OF_A_LIST))
        return max(SPARES * people, fewest)

    def _top_up(self) -> None:
        if not self._screen_works:
            return
        waiting = tasks.waiting(self._catalogue, self.project)
        for task in waiting:
            if not task.studio_id:  # interrupted last time, and the reader has not found it since
                self._create(task)
        created = tasks.count(self._catalogue, self.project)
        spares = tasks.spares(self._catalogue, self.project)
        is_new = created == len(waiting)
        missing = max(self._wanted(), self.plan.seeds if is_new else 0) - spares
        can_wait = missing > 0 and self.plan.adapts and 2 * spares >= self._wanted()
        self._queue.wait(_PATIENCE_SECONDS if can_wait else 0)
        for number in range(created, created + missing):
            if not (question := self._next_question(number)):
                return
            opinions = self._campaign.team.opinions(number)
            self._create(tasks.intend(self._catalogue, self.project, question, opinions))

    def _next_question(self, number: int) -> Question | None:
        targets = self._campaign.targets
        first = number // self.plan.turn if self.plan.turn else 0
        for offset in range(len(targets)):
            if question := self._queue.take(targets[(first + offset) % len(targets)]):
                return question
        if self._queue.is_settled and not self._exhausted:
            self._exhausted = True
            log.info("All that %s has to ask for now is in Label Studio.", self._campaign.name)
        return None

    def _create(self, task: Task) -> None:
        # Not by import, which stalls for seconds when Label Studio's database is busy.
        data = self._media.data(task, blind=self.plan.is_blind)
        body = {"project": self.project.studio_id, "data": data, "overlap": task.opinions}
        tasks.confirm(self._catalogue, task.key, self._client.send("POST", "tasks/", body)["id"])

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
                "with --restore-screen.",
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
