"""How many segments were detected in each local hour of each date."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.option_names import command
from callsift.learning.detections import is_detected
from callsift.learning.state import TargetState
from callsift.ranking import scan
from callsift.ranking.groups import Grouping, by_hour
from callsift.ranking.scorers import recogniser
from callsift.store.catalogue import Catalogue


class HourCount(NamedTuple):
    """The detections in one local hour of one date."""

    date: str
    hour: int
    hours_recorded: float
    detections: int
    per_recorded_hour: float


@dataclass(frozen=True)
class Activity:
    """A count for each hour that was recorded, and the totals of the two kinds of detection."""

    hours: list[HourCount]
    confirmed: int
    predicted: int


def hours_of(catalogue: Catalogue) -> Grouping:
    """Divide the archive by local date and hour."""
    try:
        grouping = by_hour(catalogue)
    except CallsiftError:
        lack = "Activity needs local times, and some recordings are stamped only in UTC."
        raise MissingDataError(lack, command("embed", "FOLDER", timezone="ZONE")) from None
    if not grouping.groups:
        lack = "Activity needs start times, and no recording has one."
        raise MissingDataError(lack, command("recordings"))
    return grouping


def count(state: TargetState, grouping: Grouping, threshold: float) -> Activity:
    """Count a trained target's detections in each local hour. This scans the archive.

    Args:
        state: The target, with its labels and its recogniser.
        grouping: The result of `hours_of`.
        threshold: The least confidence of a predicted detection.
    """
    if not state.has_labels:
        lack = "Predictions need a recogniser."
        raise MissingDataError(lack, command("label", state.target.name))
    archive = state.archive
    counts = np.zeros(len(grouping.groups), np.int64)
    pool = archive.searchable(grouping.pool)
    for block, scores in scan.scored(archive, pool, recogniser(state.round)):
        groups = np.repeat(block.groups, block.counts)
        np.add.at(counts, groups[is_detected(state, block.ids, scores[:, 0], threshold)], 1)
    confirmed = int(np.sum(pool.groups_of(state.ids[state.is_target]) >= 0))
    recorded = archive.hours(pool, len(counts)).tolist()
    hours = [
        HourCount(
            date=day,
            hour=int(hour),
            hours_recorded=hours_recorded,
            detections=detections,
            per_recorded_hour=detections / hours_recorded,
        )
        for (day, hour), hours_recorded, detections in zip(
            grouping.groups, recorded, counts.tolist(), strict=True
        )
        if hours_recorded
    ]
    return Activity(hours, confirmed=confirmed, predicted=int(counts.sum()) - confirmed)
