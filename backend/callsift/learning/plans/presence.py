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

_DEPTH = 20  # This many questions are kept ready in all, but at least two for each group.


@dataclass(frozen=True)
class GroupProgress:
    """How far the search for one target has come in each group.

    Attributes:
        found: (groups,), true where a segment is labelled positive.
        checked: (groups,), the number of segments with a verdict in this campaign.
        queued: (groups,), the number of this campaign's tasks that wait unanswered.
        answered: The ids of the segments that were answered or skipped, in any campaign.
    """

    found: NDArray[np.bool]
    checked: Integers
    queued: Integers
    answered: Integers


class Presence(Plan):
    """The plan that finds out in which groups a target occurs. By default they are the sites."""

    takes = ("per", "give_up", "metric")
    origin = "chosen for their high scores at each site"
    method = "Rankings were checked down to their first positive ({options})."
    adapts = True
    _searchable_grouping: Grouping | None = None  # `_searchable_pool` was made from this.

    @classmethod
    def with_defaults(cls, options: PlanOptions) -> PlanOptions:
        if "example" in options.per:
            raise CallsiftError(
                f"{option('per', 'example')} goes with `search` and {option('plan', 'best')}."
            )
        return replace(options, per=options.per or ("site",), give_up=options.give_up or 20)

    def group_progress(self, target: Target) -> GroupProgress:
        """Return how far the search for a target has come in each group."""
        given = verdicts.standing(self.catalogue, target)
        labels = resolve(given)
        positives = (segment for segment, label in labels.items() if label == Answer.POSITIVE)
        checked = {
            verdict.segment
            for verdict in given
            if verdict.campaign == self.campaign.id and verdict.answer in VERDICTS
        }
        queued = tasks.queued(self.catalogue, target, self.campaign)
        return GroupProgress(
            found=self._count_by_group(positives) > 0,
            checked=self._count_by_group(checked),
            queued=self._count_by_group(queued),
            answered=np.array([self._framing.id_of(each.segment) for each in given], np.int64),
        )

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        archive = state.archive
        pool = pool.of_groups(np.flatnonzero(self._is_open(self.group_progress(state.target))))
        asked = np.concatenate([archive.ids(self.asked(state.target)), state.answered])
        pool = without_segments(pool, asked, archive.framing.reach)
        depth = max(2, _DEPTH // len(self.grouping.groups))
        scorer = state.scorer(self.options.metric)
        [ranking] = scan.best_without_overlaps(archive, pool, [scorer], depth)
        # The likeliest groups go first, as a positive there improves the ranking at the others.
        best_first = ranking[np.argsort(-ranking.merits, kind="stable")]
        return state.questions(best_first, self.options.metric)

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        """Pick the best question from an open group that has no task waiting.

        A second clip from one group is a last resort, because the first may be positive. It
        comes from the group that is least likely to have one, where it is least often wasted.
        """
        standing = self.group_progress(target)
        is_open = self._is_open(standing)
        fallback: dict[int, Question] = {}
        for question in ready:
            if question.group < len(is_open) and is_open[question.group]:
                if not standing.queued[question.group]:
                    return question
                fallback.setdefault(question.group, question)
        return min(fallback.values(), key=lambda each: each.merit, default=None)

    def progress(self) -> Progress:
        standings = [self.group_progress(target) for target in self.campaign.targets]
        found = sum(int(each.found.sum()) for each in standings)
        given_up = sum(int(self._is_given_up(each).sum()) for each in standings)
        total = len(standings) * len(self.grouping.groups)
        clips = counted(sum(int(each.checked.sum()) for each in standings), "clip")
        left = total - found - given_up
        summary = f"found in {found:,} of {total:,}, given up in {given_up:,}, {left:,} to go"
        summary += f"; {clips} checked"
        return Progress(done=found + given_up, total=total, finished=not left, summary=summary)

    def _is_given_up(self, standing: GroupProgress) -> NDArray[np.bool]:
        """Say which groups have no positive, and have run out of segments or of tries."""
        if self._searchable_grouping is not self.grouping:
            grouping = self.grouping
            searchable = Archive(self.catalogue).searchable(grouping.pool)
            self._searchable_grouping, self._searchable_pool = grouping, searchable
        left = without_segments(self._searchable_pool, standing.answered, self._framing.reach)
        is_used_up = np.bincount(left.groups, minlength=len(standing.found)) == 0
        is_spent = is_used_up | (standing.checked >= (self.options.give_up or 0))
        return np.asarray(~standing.found & is_spent)

    def _is_open(self, standing: GroupProgress) -> NDArray[np.bool]:
        """Say which groups have no positive yet, and may be given another task."""
        return ~standing.found & (standing.checked + standing.queued < (self.options.give_up or 0))

    def _count_by_group(self, segments: Iterable[Segment]) -> Integers:
        grouping = self.grouping
        groups = grouping.pool.groups_of(np.fromiter(map(self._framing.id_of, segments), np.int64))
        return np.bincount(groups[groups >= 0], minlength=len(grouping.groups))


PLAN = Presence
