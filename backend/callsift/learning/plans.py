"""The rules for what to ask next."""

import numpy as np

from callsift.core.nouns import Question
from callsift.core.options import Metric
from callsift.core.units import Integers
from callsift.learning.knowledge import Knowledge
from callsift.ranking import scan
from callsift.ranking.scorers import confidences, recogniser


def build(known: Knowledge, metric: Metric, count: int, without: Integers) -> list[Question]:
    """The unanswered segments most likely to be the target: by distance, then by confidence."""
    archive, nearness = known.archive, known.nearness(metric)
    answered = archive.positions([verdict.segment for verdict in known.verdicts])
    scorer = recogniser(known.round) if known.has_labels else nearness
    positions, _ = scan.best(archive, scorer, count, np.concatenate([answered, without]))
    rows = archive.rows(positions)
    return [
        Question(known.target, segment, known.examples[nearest].id, known.round.number, confidence)
        for segment, nearest, confidence in zip(
            archive.segments(positions),
            nearness.merits(rows).argmax(axis=1),
            confidences(known.round, rows),
            strict=True,
        )
    ]
