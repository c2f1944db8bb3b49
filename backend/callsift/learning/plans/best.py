"""The best segments of each group by one frozen scorer, as in Allen-Ankins et al. (2025)."""

import random
from collections.abc import Sequence
from dataclasses import replace

from callsift.core.campaigns import Brief
from callsift.core.nouns import Question, Target
from callsift.learning.knowledge import SEED, Knowledge
from callsift.learning.search import find
from callsift.ranking.groups import Grouping


def questions(knowledge: Sequence[Knowledge], grouping: Grouping, brief: Brief) -> list[Question]:
    """Shuffled within each target, so that tiredness and expectation fall on all sites alike."""
    lists: dict[Target, list[Question]] = {known.target: [] for known in knowledge}
    for found in find(knowledge, grouping, brief):
        for question in found.known.questions(found.ranking, brief.metric):
            example = found.example.id if found.example else question.example
            lists[question.target].append(replace(question, example=example))
    for its in lists.values():
        random.Random(SEED).shuffle(its)
    return [question for its in lists.values() for question in its]
