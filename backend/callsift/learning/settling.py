"""When to stop: how much a target's table of detections changed over the latest verdicts."""

from collections.abc import Callable

import numpy as np

from callsift.core.campaigns import Campaign, TableChange
from callsift.core.nouns import VERDICTS
from callsift.learning.detections import is_detected
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.scorers import Scorer, recogniser
from callsift.store import rounds, table_changes
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool

WINDOW = 25
"""The number of verdicts over which a change is shown."""

STEADY_SHARE = 0.04
"""A table is steady while it changes by less than this."""


def verdicts_to_settle(detections: int) -> int:
    """Return the number of verdicts for which a table of this size must stay steady.

    A small table needs longer. Its last calls turn up seldom, and each is a large share of it.
    """
    return WINDOW * int(np.clip(round(120 / max(detections, 1)), 2, 5))


def record(
    catalogue: Catalogue,
    campaign: Campaign,
    state: TargetState,
    pool: Pool,
    abandoned: Callable[[], bool],
) -> None:
    """Measure the change in a target's table, and store it for `status`. This scans the pool.

    The change between two tables is the share of the segments in either that are not in both.

    Args:
        catalogue: Holds the earlier rounds, and takes the result.
        campaign: Only its verdicts are counted.
        state: The target as it is now.
        pool: The part of the archive that the campaign covers.
        abandoned: Says whether to give up, as callsift is stopping.
    """
    verdict_ids = [
        verdict.id
        for verdict in state.verdicts
        if verdict.campaign == campaign.id and verdict.answer in VERDICTS
    ]
    if len(verdict_ids) < WINDOW:
        return
    round_number = state.round.number
    last_verdict = state.verdicts[-1].id
    stored = table_changes.get(catalogue, campaign, state.target)
    if stored and (stored.round, stored.last_verdict) == (round_number, last_verdict):
        return
    to_settle = verdicts_to_settle(stored.detections if stored else 0)
    earlier = [_before(catalogue, state, verdict_ids[-count:][0]) for count in (WINDOW, to_settle)]
    states = [state, *(earlier_state for earlier_state, _ in earlier)]
    scorers = [recogniser(state.round), *(scorer for _, scorer in earlier)]

    detections = 0
    changed, in_either = np.zeros(2), np.zeros(2)  # Each has a count for each earlier table.
    pool = state.archive.searchable(pool)
    for block, scores in scan.scored(state.archive, pool, Scorer.joined(scorers), threads=1):
        if abandoned():
            return
        ids = block.ids
        tables = np.array(
            [is_detected(each, ids, scores[:, column]) for column, each in enumerate(states)]
        )
        detections += int(tables[0].sum())
        changed += (tables[0] ^ tables[1:]).sum(axis=1)
        in_either += (tables[0] | tables[1:]).sum(axis=1)
    recent_share, longer_share = (changed / np.maximum(in_either, 1)).tolist()
    is_steady = len(verdict_ids) >= to_settle and max(recent_share, longer_share) < STEADY_SHARE
    is_settled = is_steady and state.round.is_threshold_placed
    change = TableChange(
        round=round_number,
        last_verdict=last_verdict,
        detections=detections,
        share=recent_share,
        long_window=to_settle,
        long_share=longer_share,
        is_settled=is_settled,
    )
    table_changes.put(catalogue, campaign, state.target, change)


def _before(catalogue: Catalogue, state: TargetState, verdict: int) -> tuple[TargetState, Scorer]:
    """Return the labels and the recogniser that there were before the verdict with this id."""
    given = [each for each in state.verdicts if each.id < verdict]
    trained = rounds.before(catalogue, state.target, verdict)
    predicts_nothing = Scorer.linear([np.zeros_like(state.round.weights)], [-1])
    return (
        TargetState(state.archive, state.target, state.examples, given),
        recogniser(trained) if trained else predicts_nothing,
    )
