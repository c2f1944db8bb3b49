"""Each target's next questions, retrained and re-ranked in the background."""

import logging
import random
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from callsift.core.nouns import Campaign, Question, Target
from callsift.core.selection import Selection
from callsift.learning import plans
from callsift.learning.knowledge import Knowledge
from callsift.ranking.groups import divide
from callsift.store import files, recordings, tasks
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

log = logging.getLogger(__name__)

_LENGTH = 100  # enough to feed a team while a slow round trains


class Shortlists:
    """`knowledge` may be called from any thread; the rest belongs to the feeder's."""

    def __init__(
        self, catalogue: Catalogue, archive: Archive, campaign: Campaign, selection: Selection
    ) -> None:
        self._selection = selection
        self._catalogue = catalogue
        self._archive = archive
        self._campaign = campaign
        self._worker = ThreadPoolExecutor(1, "rounds")
        self._coming: dict[Target, Future[None]] = {}
        self._ready: dict[Target, list[Question]] = {}
        self._known: dict[Target, Knowledge] = {}
        self._unplayable: set[int] = set()
        self._warned = False

    def close(self) -> None:
        """Finish the rounds that are due."""
        self._worker.shutdown()

    def knowledge(self, target: Target) -> Knowledge:
        """As of the latest ranking."""
        return self._known[target]

    def rerank(self, targets: Iterable[Target]) -> None:
        for target in targets:
            if earlier := self._coming.get(target):
                earlier.cancel()
            self._coming[target] = self._worker.submit(self._rank, target)

    def reconsider(self) -> None:
        """If a file that was away is back, try them all again."""
        if self._unplayable:
            sample = recordings.get(self._catalogue, random.choice(list(self._unplayable)))
            if sample.path.exists() and self._is_playable(sample.id):
                self._unplayable = set()
                self.rerank(self._campaign.targets)

    def wait(self, seconds: float | None) -> None:
        """Give the rounds in training this long. Their errors are raised here."""
        wait(self._coming.values(), seconds)
        for target, future in list(self._coming.items()):
            if future.done():
                self._coming.pop(target).result()

    def take(self, target: Target) -> Question | None:
        """The best question that is ready, has no task yet and can be played."""
        asked = tasks.asked(self._catalogue, target)
        ready = self._ready[target]
        for question in ready:
            recording = question.segment.recording
            if question.segment in asked or recording in self._unplayable:
                continue
            if self._is_playable(recording):
                return question
        if len(ready) == _LENGTH and target not in self._coming:
            self.rerank([target])
        return None

    def is_exhausted(self) -> bool:
        """Whether `take` came back empty for good, rather than for now."""
        return not self._coming and not self._unplayable

    def _rank(self, target: Target) -> None:
        known = Knowledge(self._catalogue, self._archive, target)
        archive = self._archive = known.archive
        pool = divide(self._catalogue, self._selection).pool
        asked = archive.ids(tasks.asked(self._catalogue, target))
        pool = plans.clear_of(pool, asked, archive.framing.reach)
        pool = plans.clear_of(pool, archive.of_recordings(list(self._unplayable)), 0)
        self._ready[target] = plans.build(known, self._campaign.metric, _LENGTH, pool)
        self._known[target] = known

    def _is_playable(self, number: int) -> bool:
        recording = recordings.get(self._catalogue, number)
        if files.is_playable(self._catalogue, recording):
            return True
        self._unplayable.add(number)
        if not self._warned:
            self._warned = True
            log.warning(
                "%s has gone or changed since it was embedded, so it and any like it are left out. "
                "Connect its drive, or run `callsift embed` on the folder where it is now.",
                recording.path,
            )
        return False
