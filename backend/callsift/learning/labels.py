"""What verdicts resolve to."""

from collections import Counter
from collections.abc import Iterable

from callsift.core.nouns import VERDICTS, Answer, Segment, Verdict

_VOTES = {Answer.POSITIVE: 1, Answer.NEGATIVE: -1, Answer.UNSURE: 0}


def resolve(verdicts: Iterable[Verdict]) -> dict[Segment, Answer]:
    """The majority of each annotator's last word. A tie is `unsure`, and a skip is nothing."""
    last = {(v.segment, v.annotator): v.answer for v in verdicts if v.answer in VERDICTS}
    margins: Counter[Segment] = Counter()
    for (segment, _), answer in last.items():
        margins[segment] += _VOTES[answer]
    return {
        segment: Answer.POSITIVE if margin > 0 else Answer.NEGATIVE if margin else Answer.UNSURE
        for segment, margin in margins.items()
    }
