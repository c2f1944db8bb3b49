"""The exact best segments of an archive, in memory that does not grow with it."""

import numpy as np

from callsift.core.units import Floats, Integers
from callsift.ranking.scorers import Scorer
from callsift.store.archive import Archive


def best(
    archive: Archive, scorer: Scorer, top: int, without: Integers | None = None
) -> tuple[Integers, Floats]:
    """Positions and scores, best first. Ties go to the earlier position."""
    positions: Integers = np.empty(0, np.int64)
    merits: Floats = np.empty(0, np.float32)
    for block in archive.blocks():
        found = scorer.merits(block.rows).max(axis=1)
        floor = merits[-1] if len(merits) == top else -np.inf
        keep = np.flatnonzero((found >= floor) & (block.positions >= 0))
        if without is not None:
            keep = keep[~np.isin(block.positions[keep], without)]
        positions = np.concatenate([positions, block.positions[keep]])
        merits = np.concatenate([merits, found[keep]])
        order = np.lexsort((positions, -merits))[:top]
        positions, merits = positions[order], merits[order]
    return positions, scorer.scores(merits)
