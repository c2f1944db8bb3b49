"""Which labels to ask about again, because people make slips.

Each time that a segment is asked about is a hearing, and every hearing's verdict counts towards
its label. A label that the recogniser disputes gets a second hearing, and a tie gets another.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from callsift.core.nouns import Answer, Segment
from callsift.learning.labels import latest_opinions
from callsift.learning.state import TargetState

# Second hearings take a small share of the questions until they begin to catch slips.
_LEAST_SHARE, _GREATEST_SHARE = 1 / 20, 1 / 3
_EARNED_BY_A_SLIP = 5  # Each slip that is caught allows this many more hearings.

# A label is disputed if its held-out score is this far on the wrong side of the threshold. Most
# slips are a yes to something else, because most clips are something else.
_DISPUTED_POSITIVE, _DISPUTED_NEGATIVE = 0.0, 1.0
_FEWEST_OF_A_KIND = 2  # With fewer labels, held-out scores mean nothing.
_FRESH_IN_MIND = 4  # The clips of this many verdicts are not asked again yet.


@dataclass(frozen=True)
class Hearing:
    """A further hearing that is due on a segment. The first hearing has the number 1."""

    segment: Segment
    number: int
    is_too_soon: bool  # The annotator may still remember the last one.


def due(
    state: TargetState, awaited: Mapping[Segment, int], may_ask: Callable[[Segment], bool]
) -> list[Hearing]:
    """List the ties, and then the most disputed label if there is a question to spare for it.

    Args:
        state: The target's verdicts and recogniser.
        awaited: The segments on which an opinion is already due, each with its hearing.
        may_ask: Says whether the campaign may ask about a segment.
    """
    answers: defaultdict[Segment, list[Answer]] = defaultdict(list)
    for verdict in state.verdicts:
        answers[verdict.segment].append(verdict.answer)
    reviewed = {verdict.segment for verdict in latest_opinions(state.verdicts) if verdict.overrides}
    recent = {verdict.segment for verdict in state.verdicts[-_FRESH_IN_MIND:]}

    def is_open(segment: Segment) -> bool:
        return segment not in awaited and segment not in reviewed and may_ask(segment)

    unsure = (segment for segment, label in state.labels.items() if label == Answer.UNSURE)
    chosen = [segment for segment in unsure if _is_tie(answers[segment]) and is_open(segment)]
    if _has_question_to_spare(state, answers, awaited):
        for segment in _disputed(state):
            if len(answers.get(segment, ())) == 1 and segment not in recent and is_open(segment):
                chosen.append(segment)
                break
    return [Hearing(segment, len(answers[segment]) + 1, segment in recent) for segment in chosen]


def _is_tie(answers: list[Answer]) -> bool:
    """Say whether the answers are half yes and half no, with nothing else among them.

    After a skip or an unsure, the clip is beyond settling here and is left for a review.
    """
    return 2 * answers.count(Answer.POSITIVE) == 2 * answers.count(Answer.NEGATIVE) == len(answers)


def _has_question_to_spare(
    state: TargetState, answers: Mapping[Segment, list[Answer]], awaited: Mapping[Segment, int]
) -> bool:
    """Say whether one more hearing would keep further hearings within their share of questions."""
    in_campaigns = [verdict for verdict in state.verdicts if verdict.campaign]
    repeats = [verdict.segment for verdict in in_campaigns if verdict.hearing > 1]
    slips = sum({Answer.POSITIVE, Answer.NEGATIVE} <= set(answers[each]) for each in set(repeats))
    spent = len(repeats) + sum(hearing > 1 for hearing in awaited.values())
    asked = len(in_campaigns) + len(awaited)
    allowed = min(_LEAST_SHARE * asked + _EARNED_BY_A_SLIP * slips, _GREATEST_SHARE * asked)
    return spent + 1 <= allowed


def _disputed(state: TargetState) -> list[Segment]:
    """List the labels that their held-out scores dispute, the worst first."""
    fit = state.fit()
    if min(fit.is_target.sum(), (~fit.is_target).sum()) < _FEWEST_OF_A_KIND:
        return []
    scores = fit.held_out - fit.even_odds
    doubts = np.where(fit.is_target, -scores - _DISPUTED_POSITIVE, scores - _DISPUTED_NEGATIVE)
    order = np.argsort(-doubts, kind="stable")
    return state.archive.segments(fit.ids[order[doubts[order] > 0]])
