"""An audit's strata and clips, from which anyone can work its figures out again."""

from collections.abc import Iterator

import numpy as np

from callsift.analysis.audits import Audit
from callsift.analysis.estimates import Estimates
from callsift.core.campaigns import ALREADY_LABELLED, Stratum
from callsift.core.nouns import Answer
from callsift.reporting.document import PLACE, Item, Table, place


def describe(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    limit, counts = f"as far as {audit.measure}", ("labelled", "positive")
    columns = ["stratum", limit, "segments", "inclusion probability", *counts]
    strata = [_stratum(audit, each) for each in audit.strata]
    yield Table("audit-design", "The sample's design.", columns, strata)

    ranked = sorted(zip(audit.clips, audit.labels, strict=True), key=lambda pair: -pair[0].merit)
    scores, weights = audit.scores(estimates.merits).tolist(), estimates.weights.tolist()
    rows = [
        [*place(clip.segment, audit.sources), _name(clip.group), score, weight, label]
        for (clip, label), score, weight in zip(ranked, scores, weights, strict=True)
    ]
    columns = [*PLACE, "stratum", "score", "weight", "label"]
    caption = "Each clip of the sample, and its weight."
    yield Table("audit-clips", caption, columns, rows, shown=False)


def _stratum(audit: Audit, stratum: Stratum) -> list[object]:
    pairs = zip(audit.clips, audit.labels, strict=True)
    labels = [label for clip, label in pairs if clip.group == stratum.number]
    limit = audit.threshold(stratum.lowest) if np.isfinite(stratum.lowest) else None
    counts = len(labels), labels.count(Answer.POSITIVE)
    return [_name(stratum.number), limit, stratum.segments, stratum.probability, *counts]


def _name(number: int) -> str | int:
    return "already labelled" if number == ALREADY_LABELLED else number + 1
