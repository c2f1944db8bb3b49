"""What verdicts resolve to, and how far annotators agree."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

from callsift.core.nouns import VERDICTS, Answer, Segment, Verdict

Labels = dict[Segment, Answer]

_VOTES = {Answer.POSITIVE: 1, Answer.NEGATIVE: -1, Answer.UNSURE: 0}


def latest_opinions(verdicts: Iterable[Verdict]) -> list[Verdict]:
    """Return the latest verdict of each opinion. Skips are left out."""
    last = {verdict.opinion: verdict for verdict in verdicts if verdict.answer in VERDICTS}
    return list(last.values())


def resolve(verdicts: Iterable[Verdict]) -> Labels:
    """Return the label of each segment that has a verdict.

    It is the majority of the reviewers if there are any, and else of everyone. A tie is `unsure`.
    """
    # The key says whether the votes are from a review.
    margins: dict[bool, Counter[Segment]] = {False: Counter(), True: Counter()}
    for verdict in latest_opinions(verdicts):
        margins[verdict.overrides][verdict.segment] += _VOTES[verdict.answer]
    return {
        segment: Answer.POSITIVE if margin > 0 else Answer.NEGATIVE if margin else Answer.UNSURE
        for segment, margin in {**margins[False], **margins[True]}.items()
    }


@dataclass(frozen=True)
class Agreement:
    """How often a second person gave the same yes, or the same no (Cicchetti & Feinstein 1990).

    The two are kept apart because, with a rare call, overall agreement is high whatever people do.

    Attributes:
        pairs: The number of pairs of yes-or-no verdicts on the same target and segment.
        positive: Given that one person said yes, how often the other did, from 0 to 1. It is None
            if no pair holds a yes.
        negative: The same, for no.
    """

    pairs: int
    positive: float | None
    negative: float | None


def agreement(
    verdicts_by_target: Iterable[list[Verdict]], annotator: str | None = None
) -> Agreement:
    """Measure agreement over the pairs of yes-or-no verdicts that are on the same segment.

    Args:
        verdicts_by_target: A list of verdicts for each target.
        annotator: Count only the pairs that include this person.
    """
    pairs: Counter[int] = Counter()  # The key is how many of the two are positive.
    for verdicts in verdicts_by_target:
        by_segment = defaultdict(list)
        for verdict in latest_opinions(verdicts):
            # Reviews and later hearings are of doubtful clips, so they would understate it.
            if not verdict.overrides and verdict.hearing == 1 and verdict.answer != Answer.UNSURE:
                by_segment[verdict.segment].append(verdict)
        pairs.update(
            sum(verdict.answer == Answer.POSITIVE for verdict in pair)
            for given in by_segment.values()
            for pair in combinations(given, 2)
            if annotator in (None, pair[0].annotator, pair[1].annotator)
        )

    def specific_agreement(agreeing: int) -> float | None:
        return round(2 * agreeing / (2 * agreeing + pairs[1]), 4) if agreeing or pairs[1] else None

    return Agreement(
        pairs=pairs.total(),
        positive=specific_agreement(pairs[2]),
        negative=specific_agreement(pairs[0]),
    )
