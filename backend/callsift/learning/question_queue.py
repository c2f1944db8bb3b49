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

from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import Question, Target
from callsift.core.units import Integers
from callsift.learning.plans import Plan
from callsift.learning.state import StoredTargetState, TargetState
from callsift.ranking import scan
from callsift.store import files, recordings, verdicts
from callsift.store.archive import Archive
from callsift.store.pool import Pool

log = logging.getLogger(__name__)

SHORTLIST = 50_000  # A target's shortlist holds about this many segments.
_WORTH_A_SHORTLIST = (
    500_000  # Fewer segments than this are scanned in a few hundredths of a second.
)
_SHORTEST_FOR_A_GROUP = 100


class QuestionQueue:
    """Holds each target's ranked questions, and renews them in the background after verdicts.

    Call `prepare` once. After a verdict, `rerank` starts a round, `wait` gives it time to finish,
    and `take` returns the best question that is ready. Only one thread may call these methods.

    Args:
        plan: Ranks and chooses the questions.
        archive: The segments that may be asked about.
        needs_audio: Leave out the recordings whose files cannot be played.
    """

    def __init__(self, plan: Plan, archive: Archive, *, needs_audio: bool = True) -> None:
        self._needs_audio = needs_audio
        self.plan = plan
        self._catalogue = plan.catalogue
        self._archive = archive
        self._round_thread = ThreadPoolExecutor(1, "rounds")
        self._scan_thread = ThreadPoolExecutor(1, "scans")
        self._pending_rounds: dict[Target, Future[None]] = {}
        self._measurements: dict[Target, Future[None]] = {}
        self._pending_scan: Future[list[Target]] | None = None
        self._states: dict[Target, TargetState] = {}
        self._ranked_questions: dict[Target, list[Question]] = {}
        self._shortlists: dict[Target, Integers] = {}
        self._stale_shortlists: set[Target] = set()
        self._taken_since_ranking: set[Target] = set()
        self._last_verdict_checked: dict[Target, int] = {}
        self._unplayable_recordings: set[int] = set()
        self._closing = False
        self._has_warned = False

    def prepare(self) -> None:
        """Train and rank every target for the first time, and return when that is done."""
        targets = self.plan.campaign.targets
        if self._needs_shortlists():
            self._draw_up_shortlists(
                [self._load_and_train(target) for target in targets], threads=None
            )
        for target in targets:
            self._train_and_rank(target)

    def close(self) -> None:
        """Finish the rounds that are due, and stop the background threads."""
        self._closing = True
        self._round_thread.shutdown()
        self._scan_thread.shutdown()

    def rerank(self, targets: Iterable[Target], *, rescan: bool = True) -> None:
        """Start a round in the background for each target, in place of any that has not begun.

        Args:
            targets: The targets to train and rank again.
            rescan: Also have `refresh_shortlists` draw up their shortlists again.
        """
        for target in targets:
            if earlier := self._pending_rounds.get(target):
                earlier.cancel()
            self._taken_since_ranking.discard(target)
            self._pending_rounds[target] = self._round_thread.submit(self._train_and_rank, target)
            if rescan:
                self._stale_shortlists.add(target)

    def refresh_shortlists(self) -> None:
        """Re-rank after a finished scan, and start the next scan if any shortlist is stale.

        It also notices when a drive of missing recordings is back. Call it regularly.
        """
        if self._pending_scan and self._pending_scan.done():
            self.rerank(self._pending_scan.result(), rescan=False)
            self._pending_scan = None
        if self._stale_shortlists and not self._pending_scan and self._needs_shortlists():
            self._pending_scan = self._scan_thread.submit(
                self._rescan, self._stale_shortlists, list(self._pending_rounds.values())
            )
            self._stale_shortlists = set()
        if self._unplayable_recordings:
            sample = recordings.get(
                self._catalogue, random.choice(list(self._unplayable_recordings))
            )
            if sample.path.exists() and self._is_playable(sample.id):
                self._unplayable_recordings = set()
                self.rerank(self.plan.campaign.targets)

    def wait(self, seconds: float | None) -> None:
        """Wait up to `seconds` for the rounds in training, and raise any background error.

        With None it waits until they have finished, and so have the measurements of progress.
        """
        wait(self._pending_rounds.values(), seconds)
        for target, future in list(self._pending_rounds.items()):
            if future.done():
                self._pending_rounds.pop(target).result()
        for future in list(self._measurements.values()):
            if (future.done() or seconds is None) and not future.cancelled():
                future.result()

    def catch_up(self) -> None:
        """Wait for the rounds and shortlists that are due, so that a simulation is repeatable."""
        self.refresh_shortlists()
        if self._pending_scan:
            wait([self._pending_scan])
            self.refresh_shortlists()
        self.wait(None)

    def take(self, target: Target) -> Question | None:
        """Return the best question that is ready, has no task yet and can be played.

        If there is none but a new ranking might find one, this starts a round.
        """
        unplayable_before = len(self._unplayable_recordings)
        if question := self.plan.choose(target, self._usable_questions(target)):
            self._taken_since_ranking.add(target)
        elif (
            target in self._taken_since_ranking
            or len(self._unplayable_recordings) > unplayable_before
            or self._has_new_verdicts(target)
        ):
            self.rerank([target])
        return question

    @property
    def is_idle(self) -> bool:
        """Whether no round, scan or missing recording may yet give `take` more questions."""
        return (
            not self._pending_rounds and not self._pending_scan and not self._unplayable_recordings
        )

    def _has_new_verdicts(self, target: Target) -> bool:
        """Say whether a target's verdicts have changed since its last round.

        Verdicts in another campaign can give this one more to ask, such as a tie to review.
        """
        latest = verdicts.last_id(self._catalogue)
        if target in self._pending_rounds or self._last_verdict_checked.get(target) == latest:
            return False
        self._last_verdict_checked[target] = latest
        return verdicts.standing(self._catalogue, target) != self._states[target].verdicts

    def _usable_questions(self, target: Target) -> Iterator[Question]:
        """Yield a target's playable questions in order, and drop those that have been asked."""
        ready = self._ranked_questions[target]
        for question in list(ready):
            recording = question.segment.recording
            if self.plan.is_asked(question):
                ready.remove(question)
            elif recording not in self._unplayable_recordings and self._is_playable(recording):
                yield question

    def _load_and_train(self, target: Target) -> TargetState:
        state = StoredTargetState(self._catalogue, self._archive, target)
        if not self.plan.is_frozen:  # A fixed list needs no new rounds.
            state.train()
        self._states[target] = state
        self._archive = state.archive
        return state

    def _train_and_rank(self, target: Target) -> None:
        """Run one round: train, rank the questions, and start to measure progress."""
        pool = self._without_unplayable(self.plan.grouping.pool)
        if target in self._shortlists:
            pool = pool.only(self._shortlists[target])
        state = self._load_and_train(target)
        self._ranked_questions[target] = self.plan.rank(state, pool)
        if earlier := self._measurements.get(target):
            earlier.cancel()
        self._measurements[target] = self._scan_thread.submit(
            self.plan.measure_progress, state, lambda: self._closing and self._needs_shortlists()
        )

    def _without_unplayable(self, pool: Pool) -> Pool:
        first_ids = np.array(list(self._unplayable_recordings), np.int64) * IDS_PER_RECORDING
        return pool.without(first_ids, first_ids + IDS_PER_RECORDING) if len(first_ids) else pool

    def _needs_shortlists(self) -> bool:
        return self.plan.adapts and self._archive.pool.size > _WORTH_A_SHORTLIST

    def _rescan(self, targets: set[Target], rounds: list[Future[None]]) -> list[Target]:
        """Draw up new shortlists, once these rounds have had a few seconds to finish."""
        wait([each for each in rounds if not each.cancelled()], 5)
        # A single thread leaves a core free for the rounds.
        self._draw_up_shortlists([self._states[target] for target in targets], threads=1)
        return list(targets)

    def _draw_up_shortlists(self, states: list[TargetState], threads: int | None) -> None:
        """Scan the campaign's part of the archive once, and keep each target's best segments."""
        grouping = self.plan.grouping
        scorers_by_target = [self.plan.shortlist_scorers(state) for state in states]
        ranking_count = len(grouping.groups) * max(map(len, scorers_by_target))
        length = max(_SHORTEST_FOR_A_GROUP, SHORTLIST // ranking_count)
        length += max(len(state.verdicts) for state in states) // len(grouping.groups)
        pool = self._without_unplayable(grouping.pool)
        all_scorers = list(chain.from_iterable(scorers_by_target))
        rankings = iter(
            scan.best(self._archive, pool, all_scorers, length, threads, lambda: self._closing)
        )
        for state, target_scorers in zip(states, scorers_by_target, strict=True):
            ids = np.unique(np.concatenate([next(rankings).ids for _ in target_scorers]))
            if not self._closing:
                self._shortlists[state.target] = ids

    def _is_playable(self, recording_id: int) -> bool:
        """Say whether a recording can be played, and remember it if it cannot."""
        recording = recordings.get(self._catalogue, recording_id)
        if not self._needs_audio or files.is_playable(self._catalogue, recording):
            return True
        self._unplayable_recordings.add(recording_id)
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                "%s has gone or changed since it was embedded, so it and any like it are left out. "
                "Connect its drive, or run `callsift embed` on the folder where it is now.",
                recording.path,
            )
        return False
