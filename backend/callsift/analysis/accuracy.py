"""Precision and recall in the archive at every threshold, from an audit."""

from dataclasses import dataclass

import numpy as np

from callsift.analysis.audits import Audit
from callsift.analysis.estimates import Estimates, Interval, Numbers
from callsift.analysis.tables import DataTable
from callsift.core.campaigns import ALREADY_LABELLED
from callsift.core.errors import MissingDataError
from callsift.core.option_names import option

_MOST_THRESHOLDS = 1000


@dataclass(frozen=True)
class PrecisionRecall:
    """A precision-recall curve. Each array has a value for each threshold, the strictest first."""

    measure: str  # This names what the thresholds measure, such as confidence.
    thresholds: Numbers
    precision: Interval
    recall: Interval

    def table(self) -> DataTable:
        """Return a row for each threshold, with both estimates and their 95% intervals."""
        columns = [
            "precision",
            "precision from",
            "precision to",
            "recall",
            "recall from",
            "recall to",
        ]
        rows = np.column_stack([self.thresholds, *self.precision, *self.recall]).tolist()
        return DataTable([self.measure, *columns], rows)


def curve(audit: Audit, estimates: Estimates) -> PrecisionRecall:
    """Estimate precision and recall at the score of each clip above the floor."""
    is_counted = ~np.isnan(estimates.truth) & (estimates.merits >= estimates.floor)
    if not (estimates.truth[is_counted] == 1).any():
        raise MissingDataError(
            "No clip near the top of the ranking was positive, so there is no precision-recall "
            "curve."
        )
    merits = np.unique(estimates.merits[is_counted])
    step = 1 + len(merits) // _MOST_THRESHOLDS
    merits = merits[::-step]
    return PrecisionRecall(
        measure=audit.measure,
        thresholds=audit.as_measure(audit.scores(merits)),
        precision=estimates.precision(merits),
        recall=estimates.recall(merits),
    )


def floor_caveat(audit: Audit, estimates: Estimates) -> str | None:
    """Say what recall is a share of, if the audit could not reach the whole archive."""
    floor = estimates.floor
    if not np.isfinite(floor):
        return None
    above = sum(stratum.segments for stratum in audit.strata if stratum.lowest >= floor)
    above += sum(clip.group == ALREADY_LABELLED and clip.merit >= floor for clip in audit.clips)
    return (
        f"Recall is of the target segments {audit.describe_threshold(floor)}, among the top "
        f"{above:,}. Past that floor each clip stands for too many segments to estimate the calls "
        "there, so recall in the whole archive may be much lower."
    )


def round_caveat(audit: Audit, current_round: int) -> str | None:
    """Say which round the thresholds hold for, if it is no longer the current one."""
    if audit.round in (0, current_round):
        return None
    return (
        f"The recogniser has since trained on, to round {current_round}. These thresholds hold "
        f"for round {audit.round} only: export with {option('round', audit.round)}."
    )
