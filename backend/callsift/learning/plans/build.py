"""Build a recogniser: hunt for a few calls, and then ask what most improves its detections."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from callsift.core.campaigns import TableChange
from callsift.core.nouns import Answer, Question, Segment, Target
from callsift.core.option_names import command, option
from callsift.core.text import counted
from callsift.core.units import Floats
from callsift.learning import acquisition, hearings, settling
from callsift.learning.clues import Clues
from callsift.learning.labels import resolve
from callsift.learning.plans.base import Progress
from callsift.learning.plans.open_ended import OpenEndedPlan
from callsift.learning.state import TargetState
from callsift.ranking.scan import Ranking
from callsift.ranking.scorers import Scorer, doubt
from callsift.store import campaigns, table_changes, tasks, verdicts
from callsift.store.pool import Pool

_POSITIVES_TO_HUNT = 3
_DRY_SPELL = 10  # After this many clips with no positive, every second question looks elsewhere.
_MOST_TARGETS_IN_FULL = 3  # With more targets, the summary gives no advice for each.


class Build(OpenEndedPlan):
    """The plan that teaches a recogniser, until its table of detections has settled."""

    origin = "chosen to teach the recogniser"
    method = (
        "Segments near the recogniser's threshold were checked, with retraining after each "
        "verdict. Some labels that it disputed were heard again blind, and ties a third time."
    )

    def candidate_scorer(self, state: TargetState) -> Scorer:
        if _is_hunting(state):
            return super().candidate_scorer(state)
        return doubt(state.round, around=state.fit().even_odds)

    def priorities(self, state: TargetState, candidate_clues: Clues) -> Floats:
        recent = state.answered[-_DRY_SPELL:]
        is_dry = len(recent) == _DRY_SPELL and not (state.signs(recent) > 0).any()
        if is_dry and len(state.verdicts) % 2:
            return acquisition.searching(candidate_clues)
        if _is_hunting(state):
            return super().priorities(state, candidate_clues)
        return acquisition.teaching(candidate_clues)

    def shortlist_scorers(self, state: TargetState) -> list[Scorer]:
        near_threshold = [] if _is_hunting(state) else [self.candidate_scorer(state)]
        return near_threshold + super().shortlist_scorers(state)

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        """Put the further hearings that are due first, or last if their clips are fresh in mind."""
        awaited = tasks.awaited(self.catalogue, state.target)
        due = hearings.due(state, awaited, self._may_ask_again(state))
        first = [self._question(state, each) for each in due if not each.is_too_soon]
        last = [self._question(state, each) for each in due if each.is_too_soon]
        return first + super().rank(state, pool) + last

    def is_asked(self, question: Question) -> bool:
        if question.hearing == 1:
            return super().is_asked(question)
        target, segment = question.target, question.segment
        is_answered = (
            len(verdicts.annotators_of(self.catalogue, target, segment)) >= question.hearing
        )
        return is_answered or segment in tasks.awaited(self.catalogue, target)

    def measure_progress(self, state: TargetState, abandoned: Callable[[], bool]) -> None:
        settling.record(self.catalogue, self.campaign, state, self.grouping.pool, abandoned)

    def progress(self) -> Progress:
        targets = self.campaign.targets
        changes = [table_changes.get(self.catalogue, self.campaign, each) for each in targets]
        done = sum(len(self.checked(target)) for target in targets)
        settled = sum(change is not None and change.is_settled for change in changes)
        if not done:
            summary = "not begun"
        elif len(targets) == 1:
            summary = self._advice(targets[0], changes[0])
        elif len(targets) <= _MOST_TARGETS_IN_FULL:
            pairs = zip(targets, changes, strict=True)
            summary = "; ".join(
                f"for {target.name}, {self._advice(target, change)}" for target, change in pairs
            )
        else:
            summary = f"the tables of {settled} of {len(targets)} targets have settled"
            if settled == len(targets):
                summary += f", so an audit is next, with {option('plan', 'audit')}"
            elif shares := [change.share for change in changes if change]:
                summary += (
                    f"; the most that one changed over its last {settling.WINDOW} verdicts is "
                    f"{max(shares):.0%}"
                )
        return Progress(done, total=None, finished=settled == len(targets), summary=summary)

    def _advice(self, target: Target, change: TableChange | None) -> str:
        """Say how much one target's table is still changing, and what to do next."""
        if change is None:
            return f"after {settling.WINDOW} verdicts this will say how much the table is changing"
        labels = list(resolve(verdicts.standing(self.catalogue, target)).values())
        if (positives := labels.count(Answer.POSITIVE)) < _POSITIVES_TO_HUNT:
            return f"{counted(positives, 'call')} found so far, so another example may help"
        news = (
            f"the table of {counted(change.detections, 'detection')} changed by "
            f"{change.share:.0%} over the last {settling.WINDOW} verdicts"
        )
        if not change.is_settled:
            return f"{news}{self._what_is_left(target, change)}"
        if campaigns.audited(self.catalogue, target):
            return f"{news}, and has settled"
        audit = command("label", target.name, plan="audit")
        return f"{news}, and has settled, so an audit is next: {audit}"

    def _what_is_left(self, target: Target, change: TableChange) -> str:
        """End the news of a table that has not settled, with what it would take."""
        goal, window = f"{settling.STEADY_SHARE:.0%}", change.long_window
        if max(change.share, change.long_share) < settling.STEADY_SHARE:
            return "; go on, as it has too few labels near its threshold to settle"
        if len(self.checked(target)) < window:
            return f"; go on until it changes by under {goal} over {window}"
        return (
            f", and by {change.long_share:.0%} over the last {window}; go on until both are under "
            f"{goal}"
        )

    def _may_ask_again(self, state: TargetState) -> Callable[[Segment], bool]:
        """Return a function that says whether a segment may have a further hearing."""
        # Checking only those of an audit's verdicts that it disputes would flatter the recogniser.
        audits = campaigns.audited(self.catalogue, state.target)
        audited = {verdict.segment for verdict in state.verdicts if verdict.campaign in audits}
        archive = state.archive

        def may_ask(segment: Segment) -> bool:
            ids = archive.ids([segment])
            pools = archive.pool, self.grouping.pool
            is_in_reach = all(pool.groups_of(ids)[0] >= 0 for pool in pools)
            # A verdict from before a change of encoder can be on a segment that was cut otherwise.
            return is_in_reach and segment not in audited and archive.segments(ids) == [segment]

        return may_ask

    def _question(self, state: TargetState, hearing: hearings.Hearing) -> Question:
        ids = state.archive.ids([hearing.segment])
        ranking = Ranking(ids, merits=np.zeros(1, np.float32), groups=np.zeros_like(ids))
        [question] = state.questions(ranking, self.options.metric)
        return replace(question, hearing=hearing.number)


PLAN = Build


def _is_hunting(state: TargetState) -> bool:
    """Say whether the target has too few positives yet to ask near its threshold."""
    return bool(state.is_target.sum() < _POSITIVES_TO_HUNT)
