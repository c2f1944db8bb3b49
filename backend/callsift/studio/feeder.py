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

_PATIENCE_SECONDS = 0.3  # A round in training gets this long, but only while spares are in hand.
_POLL_SECONDS = 1
_IDLE_POLL_SECONDS = 3
_INSPECT_SECONDS = 30  # The project's screen and members are checked this often.
_STUCK_SECONDS = 30  # If no clip is opened or answered for this long, every spare may be locked.
_QUIET_SECONDS = 300  # After this long without a verdict, every task is read again.


class Feeder:
    """Keeps one campaign's project supplied with tasks, and brings its verdicts back.

    Call `prepare`, and then `run` in a thread of its own. Any thread may call `wake` and `stop`.

    Args:
        client: Talks to the Label Studio that holds the project.
        project: The campaign's project.
        media: Gives each task its data and links.
        queue: Supplies the campaign's questions.
    """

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
        self._supply = TaskSupply(
            queue, project, publish=self._publish, set_opinions=self._set_opinions
        )
        self._reader = VerdictReader(self._catalogue, client, self._campaign, project, media)
        self._woken = threading.Event()
        self._stopping = False
        self._data_version = self._catalogue.data_version()
        self._last_activity_at = self._last_checked_at = self._last_inspected_at = time.monotonic()
        self._screen_works = True
        self._member_count = 1

    def wake(self) -> None:
        """Make `run` look for verdicts now, instead of at its next poll."""
        self._last_activity_at = time.monotonic()
        self._woken.set()

    def stop(self) -> None:
        """Ask `run` to finish, without waiting for it."""
        self._stopping = True
        self.wake()

    def prepare(self) -> None:
        """Catch up with verdicts given while callsift was stopped, and create the first tasks."""
        self._reader.read()
        self._inspect_project()
        self._queue.prepare()
        self._update_waiting_tasks()
        self._top_up()

    def run(self) -> None:
        """Read verdicts and add tasks until `stop` is called, retrying if Label Studio fails.

        It reads once more before it returns, so that the last verdicts are in the workspace.
        """
        last_error = None
        while not self._stopping:
            is_idle = time.monotonic() > self._last_activity_at + _QUIET_SECONDS
            self._woken.wait(_IDLE_POLL_SECONDS if is_idle else _POLL_SECONDS)
            self._woken.clear()
            try:
                self._step(recovering=bool(last_error))
            except StudioError as error:
                self._reader.start_over()
                if error.status == 404:
                    self._raise_if_project_deleted()
                hint = ""
                if error.status == 400:
                    hint = f" If its screen was edited, use {option('restore_screen', True)}."
                if str(error) != last_error:
                    last_error = str(error)
                    log.warning("%s%s callsift keeps trying.", last_error, hint)
            else:
                if last_error:
                    log.info("Label Studio is answering again.")
                last_error = None
        if not last_error:
            self._queue.rerank(self._reader.read(thoroughly=True))

    def _step(self, recovering: bool) -> None:
        """Read the new verdicts, retrain their targets, and replace the tasks that were used.

        Args:
            recovering: The last step ended in an error from Label Studio.
        """
        # Low spares are replaced first, except after an error. Then a task's creation may have
        # been cut off, and only a reading can show whether the task arrived.
        if not recovering and self._supply.is_low(self._wanted_spares()):
            self._top_up()

        set_aside_before = self._reader.set_aside
        changed_targets = self._reader.read()
        data_version = self._catalogue.data_version()
        if data_version != self._data_version:
            # Another process wrote to the workspace, perhaps new examples or recordings.
            self._data_version = data_version
            self.plan.regroup()
            changed_targets = set(self._campaign.targets)
        self._queue.rerank(changed_targets & set(self._campaign.targets))

        now = time.monotonic()
        if (
            self._reader.set_aside > set_aside_before
            or not self._screen_works
            or now > self._last_inspected_at + _INSPECT_SECONDS
        ):
            self._inspect_project()
        self._top_up()

        # The rest is upkeep, which no annotator is waiting for.
        if changed_targets:
            self._last_checked_at = self._last_activity_at = now
        elif now > self._last_checked_at + _QUIET_SECONDS:
            self._last_checked_at = now
            missed_targets = self._reader.recheck(interrupted=self._woken.is_set)
            self._queue.rerank(missed_targets & set(self._campaign.targets))
        self._queue.refresh_shortlists()
        for studio_id in list(self._reader.outdated)[-10:]:
            if not self._woken.is_set():
                self._update_task(studio_id)

    def _wanted_spares(self) -> int:
        # Each member may have a tab that locked a task unseen, as it never fetched the picture.
        is_stuck = time.monotonic() > self._last_activity_at + _STUCK_SECONDS
        unseen_locks = min(self._member_count, SPARES_OF_A_LIST) if is_stuck else 0
        return self._supply.wanted(len(self._reader.active_annotators()), at_least=unseen_locks)

    def _top_up(self) -> None:
        """Create tasks until there are enough spares, unless the screen cannot record verdicts."""
        if not self._screen_works:
            return
        for task in tasks.waiting(self._catalogue, self.project):
            if not task.studio_id:  # Its creation was cut off, and the reader has not found it.
                self._publish(task)
        self._supply.top_up(
            self._wanted_spares(), self._reader.active_annotators(), _PATIENCE_SECONDS
        )

    def _publish(self, task: Task) -> None:
        """Create a task in Label Studio, and store the id that it gets there."""
        # The import API is avoided, as it stalls for seconds when Label Studio's database is busy.
        data = self._media.data(task, blind=self.plan.is_blind)
        body = {"project": self.project.studio_id, "data": data, "overlap": task.opinions}
        created = self._client.send("POST", "tasks/", body)
        tasks.confirm(self._catalogue, task.key, created["id"])

    def _set_opinions(self, task: Task, opinions: int) -> None:
        """Tell Label Studio how many people are to answer a task."""
        # Label Studio works out `is_labeled` only when an annotation is saved.
        body = {"overlap": opinions, "is_labeled": opinions <= task.answers}
        try:
            self._client.send("PATCH", f"tasks/{task.studio_id}/", body)
        except StudioError as error:
            if error.status != 404:  # If the task was deleted, the reader will notice.
                raise

    def _update_waiting_tasks(self) -> None:
        for task in tasks.waiting(self._catalogue, self.project):
            if task.studio_id in self._reader.outdated:
                self._update_task(task.studio_id)

    def _update_task(self, studio_id: int) -> None:
        """Send Label Studio the current data of a task that the reader found out of date."""
        data = self._reader.outdated.pop(studio_id)
        self._client.send("PATCH", f"tasks/{studio_id}/", {"data": data})

    def _inspect_project(self) -> None:
        """Check that the project's screen still records verdicts, and count its members.

        Nobody should listen to clips on a screen that cannot record their verdicts.
        """
        self._last_inspected_at = time.monotonic()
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
            self._member_count = members(self._client, settings)

    def _raise_if_project_deleted(self) -> None:
        try:
            self._client.check()  # A proxy answers 404 for a server that is merely away.
        except StudioError:
            return
        if not settings_of(self._client, self.project):
            raise CallsiftError(
                f"The project of {self._campaign.name} was deleted from Label Studio. Its verdicts "
                "are safe in the workspace: run the same command again to go on in a new project."
            )
