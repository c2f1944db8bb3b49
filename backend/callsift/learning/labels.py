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
    """The majority of the reviewers if there are any, and else of all. A tie is `unsure`."""
    margins: dict[bool, Counter[Segment]] = {False: Counter(), True: Counter()}
    for verdict in latest_opinions(verdicts):
        margins[verdict.overrides][verdict.segment] += _VOTES[verdict.answer]
    return {
        segment: Answer.POSITIVE if margin > 0 else Answer.NEGATIVE if margin else Answer.UNSURE
        for segment, margin in {**margins[False], **margins[True]}.items()
    }


@dataclass(frozen=True)
class Agreement:
    """Given that one person said yes (or no), how often another did (Cicchetti & Feinstein 1990).

    The two are kept apart because, with a rare call, overall agreement is high whatever people do.
    """

    pairs: int
    positive: float | None
    negative: float | None


def agreement(
    verdicts_by_target: Iterable[list[Verdict]], annotator: str | None = None
) -> Agreement:
    """Over all pairs of yes-or-no verdicts on a segment, or the pairs with this annotator."""
    pairs: Counter[int] = Counter()  # by how many of the two are positive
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

    def specific(both: int) -> float | None:
        return round(2 * both / (2 * both + pairs[1]), 4) if both or pairs[1] else None

    return Agreement(pairs.total(), specific(pairs[2]), specific(pairs[0]))
