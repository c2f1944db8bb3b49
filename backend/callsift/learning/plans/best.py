"""The best segments of each group by one frozen scorer, as in Allen-Ankins et al. (2025)."""

import random
from collections.abc import Sequence
from dataclasses import replace

from callsift.core.campaigns import PlanOptions
from callsift.core.nouns import Question, Target
from callsift.learning.search import find
from callsift.learning.state import SEED, TargetState
from callsift.ranking.groups import Grouping


def questions(
    states: Sequence[TargetState], grouping: Grouping, options: PlanOptions
) -> list[Question]:
    """Shuffled within each target, so that tiredness and expectation fall on all sites alike."""
    lists: dict[Target, list[Question]] = {state.target: [] for state in states}
    for found in find(states, grouping, options):
        for question in found.state.questions(found.ranking, options.metric):
            example = found.example.id if found.example else question.example
            lists[question.target].append(replace(question, example=example))
    for its in lists.values():
        random.Random(SEED).shuffle(its)
    return [question for its in lists.values() for question in its]
