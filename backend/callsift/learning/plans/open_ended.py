"""What `build` and `find` share: seeds, then a few hundred candidates put in order each round."""

from itertools import islice

import numpy as np

from callsift.core.nouns import Question, Segment, Target
from callsift.core.units import Floats, Integers
from callsift.learning import acquisition, clues
from callsift.learning.clues import Clues
from callsift.learning.example_shares import ExampleShares
from callsift.learning.labels import latest_opinions
from callsift.learning.plans.base import Plan, without_segments
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.scan import Ranking
from callsift.ranking.scorers import Scorer
from callsift.store import verdicts
from callsift.store.pool import Pool

_CANDIDATES = 300
_CANDIDATES_PER_EXAMPLE = 60
_POSITIVES_TO_LOOK_BESIDE = 75
_QUESTIONS = 100  # These are enough to feed a team while a slow round trains.


class OpenEndedPlan(Plan):
    """Starts from the segments nearest the examples, and then hunts for the likeliest calls."""

    takes = ("metric",)
    adapts = True
    seeds = 5
    tasks_per_turn = 20

    def candidate_scorer(self, state: TargetState) -> Scorer:
        """Return the scorer whose best few hundred segments are the candidates."""
        return state.scorer(self.options.metric)

    def priorities(self, state: TargetState, candidate_clues: Clues) -> Floats:
        """Return a priority for each candidate, given its clues."""
        if state.is_target.any():
            return acquisition.finding(candidate_clues)
        return acquisition.searching(candidate_clues)

    def shortlist_scorers(self, state: TargetState) -> list[Scorer]:
        shares = ExampleShares(state, self._asked_ids(state), self.options.metric)
        return [state.scorer(self.options.metric), *shares.scorers()]

    def rank(self, state: TargetState, pool: Pool) -> list[Question]:
        """Gather candidates, order them by their clues, and give each example its share."""
        archive = state.archive
        reach = archive.framing.reach
        asked = self._asked_ids(state)
        pool = without_segments(pool, np.concatenate([asked, state.answered]), reach)
        shares = ExampleShares(state, asked, self.options.metric)
        ids = self._candidates(state, pool, shares)
        if not len(ids):
            return []

        if state.has_labels:
            queued = np.setdiff1d(asked, state.answered)
            candidate_clues = clues.gather(state, ids, queued[archive.holds(queued)])
            priorities = self.priorities(state, candidate_clues)
            search_priorities = acquisition.searching(candidate_clues)
        else:
            nearness = state.nearness(self.options.metric).merits(archive.rows(ids)).max(axis=1)
            priorities = search_priorities = nearness

        # This many are enough even if each question rules out every segment that overlaps it.
        enough = _QUESTIONS * (2 * reach + 1)
        order = islice(shares.order(ids, priorities, search_priorities), enough)
        ranking = Ranking(ids, priorities, groups=np.zeros_like(ids))[np.fromiter(order, np.int64)]
        ranking = scan.without_overlaps(ranking, reach, _QUESTIONS)
        return state.questions(ranking, self.options.metric)

    def checked(self, target: Target) -> list[Segment]:
        """List the segments that have a verdict in this campaign, oldest first."""
        given = latest_opinions(verdicts.standing(self.catalogue, target))
        segments = (verdict.segment for verdict in given if verdict.campaign == self.campaign.id)
        return list(dict.fromkeys(segments))

    def _asked_ids(self, state: TargetState) -> Integers:
        return state.archive.ids(self.asked(state.target))

    def _candidates(self, state: TargetState, pool: Pool, shares: ExampleShares) -> Integers:
        """Gather the scorer's best, the examples' nearest, and what lies beside the positives."""
        archive = state.archive
        scorers = [self.candidate_scorer(state), *shares.scorers()]
        best, *nearest = scan.best_without_overlaps(archive, pool, scorers, _CANDIDATES)
        positives = state.newest_labelled(is_target=True, count=_POSITIVES_TO_LOOK_BESIDE)
        beside = clues.adjacent(state, positives).ravel()
        may_ask = (pool.groups_of(beside) >= 0) & (archive.pool.groups_of(beside) >= 0)
        of_examples = (each.ids[:_CANDIDATES_PER_EXAMPLE] for each in nearest)
        return np.union1d(np.concatenate([best.ids, *of_examples]), beside[may_ask])

    @property
    def _scope(self) -> None:
        """The scope is None, because these plans avoid the tasks of every campaign."""
        return None
