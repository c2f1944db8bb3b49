"""The best segments of each group by one frozen scorer, as in Allen-Ankins et al. (2025)."""

import random
from collections.abc import Sequence
from dataclasses import replace

from callsift.core.campaigns import PlanOptions
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Question, Target
from callsift.core.option_names import option
from callsift.learning.plans.base import FrozenList
from callsift.learning.plans.frozen import FrozenPlan
from callsift.learning.search import find
from callsift.learning.state import SEED, TargetState
from callsift.ranking.groups import Grouping


class Best(FrozenPlan):
    """The plan that checks a fixed number of the best segments in every group."""

    takes = ("per", "top", "round", "metric")
    origin = "chosen as the best of their groups"
    method = "The best segments of a frozen ranking ({options}) were checked in shuffled order."
    is_survey = True

    @classmethod
    def with_defaults(cls, options: PlanOptions) -> PlanOptions:
        if "example" in options.per and options.round:
            raise CallsiftError(
                f"{option('per', 'example')} ranks by distance, so it takes no {option('round')}."
            )
        return replace(options, top=options.top or (1 if options.per else 100))

    @classmethod
    def freeze(
        cls, states: Sequence[TargetState], grouping: Grouping, options: PlanOptions
    ) -> FrozenList:
        """List each group's best segments, and shuffle each target's list.

        The shuffle makes tiredness and expectation fall on all sites alike.
        """
        lists: dict[Target, list[Question]] = {state.target: [] for state in states}
        for found in find(states, grouping, options):
            for question in found.state.questions(found.ranking, options.metric):
                example = found.example.id if found.example else question.example
                lists[question.target].append(replace(question, example=example))
        for questions in lists.values():
            random.Random(SEED).shuffle(questions)
        return FrozenList([question for questions in lists.values() for question in questions])


PLAN = Best
