"""Go down each group's ranking until its first positive, or give up."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from callsift.core.campaigns import PlanOptions
from callsift.core.errors import CallsiftError
from callsift.core.nouns import VERDICTS, Answer, Question, Segment, Target
from callsift.core.option_names import option
from callsift.core.text import counted
from callsift.core.units import Integers
from callsift.learning.labels import resolve
from callsift.learning.plans.base import Plan, Progress, without_segments
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.groups import Grouping
from callsift.store import tasks, verdicts
from callsift.store.archive import Archive
from callsift.store.pool import Pool

_DEPTH = 20  # questions kept ready for each group


@dataclass(frozen=True)
class GroupProgress:
    """By group."""

    found: NDArray[np.bool]
    checked: Integers  # in this campaign
    queued: Integers
    answered: Integers  # the ids, rather than a count: in any campaign, and skips too


class Presence(Plan):
    takes = ("per", "give_up", "metric")
    origin = "chosen for their high scores at each site"
    method = "Rankings were checked down to their first positive ({options})."
    adapts = True
    _sized: Grouping | None = None

    @classmethod
    def with_defaults(cls, options: PlanOptions) -> PlanOptions:
        if "example" in options.per:
            raise CallsiftError(
                f"{option('per', 'example')} goes with `search` and {option('plan', 'best')}."
            )
        return replace(options, per=options.per or ("site",), give_up=options.give_up or 20)

    def standing(self, target: Target) -> GroupProgress:
        given = verdicts.standing(self.catalogue, target)
        positives = (at for at, label in resolve(given).items() if label == Answer.POSITIVE)
        ours = {v.segment for v in given if v.campaign == self.campaign.id and v.answer in VERDICTS}
        queued = tasks.queued(self.catalogue, target, self.campaign)
        return GroupProgress(
            self._count(positives) > 0,
            self._count(ours),
            self._count(queued),
            np.array([self._framing.id_of(v.segment) for v in given], np.int64),
        )

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        archive = state.archive
        pool = pool.of_groups(np.flatnonzero(self._is_open(self.standing(state.target))))
        asked = np.concatenate([archive.ids(self.asked(state.target)), state.answered])
        pool = without_segments(pool, asked, archive.framing.reach)
        depth = max(2, _DEPTH // len(self.grouping.groups))
        [ranking] = scan.best_without_overlaps(
            archive, pool, [state.scorer(self.options.metric)], depth
        )
        # The likeliest groups first: a positive there improves the ranking at the others.
        return state.questions(
            ranking[np.argsort(-ranking.merits, kind="stable")], self.options.metric
        )

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        """A second clip from one group is a last resort: the first may be positive."""
        standing = self.standing(target)
        is_open, fallback = self._is_open(standing), dict[int, Question]()
        for question in ready:
            if question.group < len(is_open) and is_open[question.group]:
                if not standing.queued[question.group]:
                    return question
                fallback.setdefault(question.group, question)
        return min(fallback.values(), key=lambda each: each.merit, default=None)

    def progress(self) -> Progress:
        standings = [self.standing(target) for target in self.campaign.targets]
        found = sum(int(each.found.sum()) for each in standings)
        given_up = sum(int(self._is_given_up(each).sum()) for each in standings)
        total = len(standings) * len(self.grouping.groups)
        clips = counted(sum(int(each.checked.sum()) for each in standings), "clip")
        left = total - found - given_up
        summary = f"found in {found:,} of {total:,}, given up in {given_up:,}, {left:,} to go"
        summary += f"; {clips} checked"
        return Progress(found + given_up, total, not left, summary)

    def _is_given_up(self, standing: GroupProgress) -> NDArray[np.bool]:
        if self._sized is not self.grouping:
            self._sized, self._stored = (
                self.grouping,
                Archive(self.catalogue).searchable(self.grouping.pool),
            )
        left = without_segments(self._stored, standing.answered, self._framing.reach)
        is_used_up = np.bincount(left.groups, minlength=len(standing.found)) == 0
        is_spent = is_used_up | (standing.checked >= (self.options.give_up or 0))
        return np.asarray(~standing.found & is_spent)

    def _is_open(self, standing: GroupProgress) -> NDArray[np.bool]:
        return ~standing.found & (standing.checked + standing.queued < (self.options.give_up or 0))

    def _count(self, segments: Iterable[Segment]) -> Integers:
        grouping = self.grouping
        groups = grouping.pool.groups_of(np.fromiter(map(self._framing.id_of, segments), np.int64))
        return np.bincount(groups[groups >= 0], minlength=len(grouping.groups))


PLAN = Presence
