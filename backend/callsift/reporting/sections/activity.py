"""When calls were detected, by hour and by date."""

from collections.abc import Iterator
from datetime import date

import numpy as np
from matplotlib.axes import Axes

from callsift.analysis import activity
from callsift.analysis.estimates import Numbers
from callsift.core.text import counted
from callsift.learning.detections import threshold_warning
from callsift.learning.state import TargetState
from callsift.ranking.groups import Grouping
from callsift.reporting import drawing
from callsift.reporting.document import Item, Table, Text

_UNRECORDED = "#e2e2e2"


def describe(state: TargetState, grouping: Grouping, threshold: float) -> Iterator[Item]:
    """Yield the figure and table of a target's activity, with what they count."""
    counts = activity.count(state, grouping, threshold)
    rows = counts.hours
    yield Text(
        f"This counts {counted(counts.confirmed + counts.predicted, 'detected segment')}: "
        f"{counts.confirmed:,} that people confirmed, and {counts.predicted:,} that nobody "
        f"rejected and to which round {state.round.number} gives a confidence of at least "
        f"{threshold:g}. Some predictions are false, and calls are missed. Times are local.",
        is_caveat=True,
    )
    if grouping.untimed:
        untimed = counted(grouping.untimed, "recording")
        yield Text(f"Left out for lack of a start time: {untimed}.", is_caveat=True)
    if warning := threshold_warning(state):
        yield Text(warning, is_caveat=True)
    days = np.array([date.fromisoformat(row.date).toordinal() for row in rows])
    # Both grids have a row for each hour of the day, and a column for each date.
    recorded, detected = np.zeros((2, 24, np.ptp(days) + 1))
    for day, row in zip(days - days.min(), rows, strict=True):
        recorded[row.hour, day] = row.hours_recorded
        detected[row.hour, day] = row.detections
    rate_by_hour = _rate(detected.sum(axis=1), recorded.sum(axis=1))

    def by_clock(axes: Axes) -> None:
        axes.bar(np.arange(24) + 0.5, np.nan_to_num(rate_by_hour), 0.9, color=drawing.ACCENT)
        for hour in np.flatnonzero(np.isnan(rate_by_hour)):
            axes.axvspan(hour, hour + 1, color=_UNRECORDED, lw=0)
        axes.set(
            xlabel="hour", ylabel="segments per recorded hour", xlim=(0, 24), xticks=range(0, 25, 6)
        )

    def by_date(axes: Axes) -> None:
        extent = days.min() - 0.5, days.max() + 0.5, 0, 24
        image = axes.imshow(
            _rate(detected, recorded),
            "Greens",
            vmin=0,
            aspect="auto",
            interpolation="none",
            origin="lower",
            extent=extent,
        )
        axes.set(ylabel="hour", yticks=range(0, 25, 6), facecolor=_UNRECORDED)
        ticks = np.unique(np.linspace(days.min(), days.max(), 5).round())
        axes.set_xticks(
            ticks,
            [date.fromordinal(int(tick)).isoformat() for tick in ticks],
            rotation=30,
            ha="right",
        )
        axes.figure.colorbar(image, ax=axes, label="segments per recorded hour")

    caption = "Predicted activity by hour, and by date and hour. Grey was not recorded."
    yield drawing.figure("predicted-activity", caption, by_clock, by_date)
    columns = ["date", "hour", "hours recorded", "detected segments", "per recorded hour"]
    yield Table(
        "predicted-activity", "Predicted activity by date and hour.", columns, rows, shown=False
    )


def _rate(detections: Numbers, hours: Numbers) -> Numbers:
    """Return the detections per recorded hour, or NaN where nothing was recorded."""
    return np.asarray(detections / np.where(hours, hours, np.nan))
