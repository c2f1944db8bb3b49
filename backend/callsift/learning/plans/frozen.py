"""Working through a list that was fixed when its campaign was created."""

from collections.abc import Iterator
from functools import cache

from callsift.core.campaigns import ALREADY_LABELLED, Campaign
from callsift.core.nouns import Answer, Question, Segment, Target
from callsift.core.text import counted
from callsift.learning.labels import Labels, resolve
from callsift.learning.plans.base import Plan, Progress
from callsift.learning.state import TargetState
from callsift.store import campaigns, verdicts
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool


class FrozenPlan(Plan):
    """The part that all plans with a fixed list share. Each supplies its own `freeze`."""

    is_frozen = True

    def __init__(self, catalogue: Catalogue, campaign: Campaign) -> None:
        super().__init__(catalogue, campaign)
        self._questions_of = cache(self._read_questions)

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        settled = state.labels.keys() | set(self.asked(state.target))
        return [
            each
            for segment, each in self._questions_of(state.target).items()
            if segment not in settled
        ]

    def choose(self, target: Target, ready: Iterator[Question]) -> Question | None:
        return next((each for each in ready if not self._is_labelled(each)), None)

    def progress(self) -> Progress:
        total, done, found, passed_over = 0, 0, 0, 0
        for target in self.campaign.targets:
            given = verdicts.standing(self.catalogue, target)
            listed = self._questions_of(target).keys()
            labels: Labels = resolve(given)
            answered_here = {
                verdict.segment for verdict in given if verdict.campaign == self.campaign.id
            }
            total += len(listed)
            done += len(listed & labels.keys())
            found += sum(labels.get(segment) == Answer.POSITIVE for segment in listed)
            passed_over += len(answered_here - labels.keys())
        summary = f"{done:,} of {counted(total, 'clip')} checked, {found:,} positive"
        if passed_over:
            summary += f", {passed_over:,} skipped or set aside"
        return Progress(done, total, finished=done + passed_over == total, summary=summary)

    def _read_questions(self, target: Target) -> dict[Segment, Question]:
        """Read a target's fixed list. A segment that is the best of two examples is asked once."""
        listed = campaigns.questions(self.catalogue, self.campaign, target)
        return {each.segment: each for each in listed if each.group != ALREADY_LABELLED}

    def _is_labelled(self, question: Question) -> bool:
        return verdicts.is_labelled(self.catalogue, question.target, question.segment)
