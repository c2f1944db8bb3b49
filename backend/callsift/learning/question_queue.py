"""A live campaign's next questions, retrained and re-ranked in the background.

In a large archive, a round re-ranks only each target's shortlist. A slower thread draws up new
shortlists from the whole archive, so a round takes no longer as the archive grows.
"""

import logging
import random
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain

import numpy as np

from callsift.core.framing import IDS_A_RECORDING
from callsift.core.nouns import Question, Target
from callsift.core.units import Integers
from callsift.learning.plans import Plan
from callsift.learning.state import StoredTargetState, TargetState
from callsift.ranking import scan
from callsift.store import files, recordings, verdicts
from callsift.store.archive import Archive
from callsift.store.pool import Pool

log = logging.getLogger(__name__)

SHORTLIST = 50_000
_WORTH_A_SHORTLIST = 500_000  # segments; fewer are scanned in a few hundredths of a second
_SHORTEST_FOR_A_GROUP = 100


class QuestionQueue:
    """Its methods belong to one thread."""

    def __init__(self, plan: Plan, archive: Archive, *, needs_audio: bool = True) -> None:
        self._needs_audio = needs_audio
        self.plan = plan
        self._catalogue = plan.catalogue
        self._archive = archive
        self._rounds, self._scans = ThreadPoolExecutor(1, "rounds"), ThreadPoolExecutor(1, "scans")
        self._coming: dict[Target, Future[None]] = {}
        self._measurements: dict[Target, Future[None]] = {}
        self._scanning: Future[list[Target]] | None = None
        self._states: dict[Target, TargetState] = {}
        self._ready: dict[Target, list[Question]] = {}
        self._shortlists: dict[Target, Integers] = {}
        self._outdated: set[Target] = set()  # their shortlists are
        self._taken: set[Target] = set()  # from since they were last ranked
        self._heard: dict[Target, int] = {}  # the last verdict when `_has_news` last looked
        self._unplayable: set[int] = set()
        self._closing = False
        self._warned = False

    def prepare(self) -> None:
        targets = self.plan.campaign.targets
        if self._needs_shortlists():
            self._shortlist([self._learn(target) for target in targets], threads=None)
        for target in targets:
            self._rank(target)

    def close(self) -> None:
        """Finish the rounds that are due."""
        self._closing = True
        self._rounds.shutdown()
        self._scans.shutdown()

    def rerank(self, targets: Iterable[Target], *, rescan: bool = True) -> None:
        for target in targets:
            if earlier := self._coming.get(target):
                earlier.cancel()
            self._taken.discard(target)
            self._coming[target] = self._rounds.submit(self._rank, target)
            if rescan:
                self._outdated.add(target)

    def refresh_shortlists(self) -> None:
        """Keep the shortlists fresh, and notice a drive that is back."""
        if self._scanning and self._scanning.done():
            self.rerank(self._scanning.result(), rescan=False)
            self._scanning = None
        if self._outdated and not self._scanning and self._needs_shortlists():
            self._scanning = self._scans.submit(
                self._rescan, self._outdated, list(self._coming.values())
            )
            self._outdated = set()
        if self._unplayable:
            sample = recordings.get(self._catalogue, random.choice(list(self._unplayable)))
            if sample.path.exists() and self._is_playable(sample.id):
                self._unplayable = set()
                self.rerank(self.plan.campaign.targets)

    def wait(self, seconds: float | None) -> None:
        """Give the rounds in training this long. Their errors are raised here."""
        wait(self._coming.values(), seconds)
        for target, future in list(self._coming.items()):
            if future.done():
                self._coming.pop(target).result()
        for future in list(self._measurements.values()):
            if (future.done() or seconds is None) and not future.cancelled():
                future.result()

    def catch_up(self) -> None:
        """Wait for the rounds and shortlists that are due, so that a simulation is repeatable."""
        self.refresh_shortlists()
        if self._scanning:
            wait([self._scanning])
            self.refresh_shortlists()
        self.wait(None)

    def take(self, target: Target) -> Question | None:
        """The best question that is ready, has no task yet and can be played."""
        unplayable = len(self._unplayable)
        if question := self.plan.choose(target, self._usable(target)):
            self._taken.add(target)
        elif target in self._taken or len(self._unplayable) > unplayable or self._has_news(target):
            self.rerank([target])  # there may be more below
        return question

    @property
    def is_idle(self) -> bool:
        """Whether an empty `take` is for good, rather than for now."""
        return not self._coming and not self._scanning and not self._unplayable

    def _has_news(self, target: Target) -> bool:
        """Verdicts in another campaign can give this one more to ask, such as a tie to review."""
        latest = verdicts.last_id(self._catalogue)
        if target in self._coming or self._heard.get(target) == latest:
            return False
        self._heard[target] = latest
        return verdicts.standing(self._catalogue, target) != self._states[target].verdicts

    def _usable(self, target: Target) -> Iterator[Question]:
        ready = self._ready[target]
        for question in list(ready):
            recording = question.segment.recording
            if self.plan.is_asked(question):
                ready.remove(question)
            elif recording not in self._unplayable and self._is_playable(recording):
                yield question

    def _learn(self, target: Target) -> TargetState:
        state = StoredTargetState(self._catalogue, self._archive, target)
        if not self.plan.is_frozen:  # A fixed list needs no new rounds.
            state.train()
        self._states[target], self._archive = state, state.archive
        return state

    def _rank(self, target: Target) -> None:
        pool = self._playable(self.plan.grouping.pool)
        if target in self._shortlists:
            pool = pool.only(self._shortlists[target])
        state = self._learn(target)
        self._ready[target] = self.plan.rank(state, pool)
        if earlier := self._measurements.get(target):
            earlier.cancel()
        self._measurements[target] = self._scans.submit(
            self.plan.measure_progress, state, lambda: self._closing and self._needs_shortlists()
        )

    def _playable(self, pool: Pool) -> Pool:
        firsts = np.array(list(self._unplayable), np.int64) * IDS_A_RECORDING
        return pool.without(firsts, firsts + IDS_A_RECORDING) if len(firsts) else pool

    def _needs_shortlists(self) -> bool:
        return self.plan.adapts and self._archive.pool.size > _WORTH_A_SHORTLIST

    def _rescan(self, targets: set[Target], rounds: list[Future[None]]) -> list[Target]:
        wait([each for each in rounds if not each.cancelled()], 5)
        self._shortlist([self._states[target] for target in targets], threads=1)  # leaves a core
        return list(targets)

    def _shortlist(self, states: list[TargetState], threads: int | None) -> None:
        grouping = self.plan.grouping
        scorers = [self.plan.shortlist_scorers(state) for state in states]
        lists = len(grouping.groups) * max(map(len, scorers))
        length = max(_SHORTEST_FOR_A_GROUP, SHORTLIST // lists)
        length += max(len(state.verdicts) for state in states) // len(grouping.groups)
        pool, every = self._playable(grouping.pool), list(chain.from_iterable(scorers))
        rankings = iter(
            scan.best(self._archive, pool, every, length, threads, lambda: self._closing)
        )
        for state, own in zip(states, scorers, strict=True):
            ids = np.unique(np.concatenate([next(rankings).ids for _ in own]))
            if not self._closing:
                self._shortlists[state.target] = ids

    def _is_playable(self, number: int) -> bool:
        recording = recordings.get(self._catalogue, number)
        if not self._needs_audio or files.is_playable(self._catalogue, recording):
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
