"""The rules for what to ask next."""

from callsift.core.nouns import Question
from callsift.core.options import Metric
from callsift.core.units import Integers
from callsift.learning.knowledge import Knowledge
from callsift.ranking import scan
from callsift.ranking.scorers import confidences, recogniser
from callsift.store.pool import Pool


def build(known: Knowledge, metric: Metric, count: int, pool: Pool) -> list[Question]:
    """The unanswered segments most likely to be the target: by distance, then by confidence."""
    archive, nearness = known.archive, known.nearness(metric)
    pool = clear_of(pool, archive.ids(v.segment for v in known.verdicts), archive.framing.reach)
    scorer = recogniser(known.round) if known.has_labels else nearness
    positions = scan.best_apart(archive, pool, [scorer], count)[0].ids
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


def clear_of(pool: Pool, ids: Integers, reach: int) -> Pool:
    return pool.without(ids - reach, ids + reach + 1)
