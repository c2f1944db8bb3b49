"""An audit's strata and clips, from which anyone can work its figures out again."""

from collections.abc import Iterator

import numpy as np

from callsift.analysis.audits import Audit
from callsift.analysis.estimates import Estimates
from callsift.core.campaigns import ALREADY_LABELLED, Stratum
from callsift.core.nouns import Answer
from callsift.reporting.document import PLACE, Item, Table, place


def describe(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    """Yield a table of the strata, and one of the clips for download."""
    limit = f"as far as {audit.measure}"
    columns = ["stratum", limit, "segments", "inclusion probability", "labelled", "positive"]
    strata = [_stratum_row(audit, each) for each in audit.strata]
    yield Table("audit-design", "The sample's design.", columns, strata)

    ranked = sorted(zip(audit.clips, audit.labels, strict=True), key=lambda pair: -pair[0].merit)
    scores, weights = audit.scores(estimates.merits).tolist(), estimates.weights.tolist()
    rows = [
        [*place(clip.segment, audit.sources), _stratum_name(clip.group), score, weight, label]
        for (clip, label), score, weight in zip(ranked, scores, weights, strict=True)
    ]
    columns = [*PLACE, "stratum", "score", "weight", "label"]
    caption = "Each clip of the sample, and its weight."
    yield Table("audit-clips", caption, columns, rows, shown=False)


def _stratum_row(audit: Audit, stratum: Stratum) -> list[object]:
    pairs = zip(audit.clips, audit.labels, strict=True)
    labels = [label for clip, label in pairs if clip.group == stratum.number]
    limit = audit.threshold(stratum.lowest) if np.isfinite(stratum.lowest) else None
    return [
        _stratum_name(stratum.number),
        limit,
        stratum.segments,
        stratum.probability,
        len(labels),
        labels.count(Answer.POSITIVE),
    ]


def _stratum_name(number: int) -> str | int:
    return "already labelled" if number == ALREADY_LABELLED else number + 1
