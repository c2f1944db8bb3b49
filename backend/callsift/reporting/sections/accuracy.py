"""The headline figures: precision and recall in the archive, from an audit."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from callsift.analysis import accuracy
from callsift.analysis.audits import Audit
from callsift.analysis.estimates import Estimates
from callsift.core.campaigns import ALREADY_LABELLED
from callsift.core.errors import MissingDataError
from callsift.core.nouns import Answer
from callsift.core.text import counted
from callsift.reporting import drawing
from callsift.reporting.document import WITH_INTERVAL, Item, Table, Text
from callsift.reporting.sections import probability, sample


def describe(audit: Audit, current_round: int, precisions: Sequence[float]) -> Iterator[Item]:
    """Yield the audit's design, its estimates and its sample.

    Args:
        audit: The audit to report.
        current_round: The recogniser's round now, which may be later than the audited one.
        precisions: The precisions, from 0 to 1, to find thresholds for.
    """
    estimates = audit.estimates()
    yield from _design(audit, current_round)
    try:
        curve = accuracy.curve(audit, estimates)
    except MissingDataError as missing:
        yield Text(missing.lack, is_caveat=True)
        yield _totals_table(audit, estimates, with_curve=False)
    else:
        if caveat := accuracy.floor_caveat(audit, estimates):
            yield Text(caveat, is_caveat=True)
        yield _totals_table(audit, estimates, with_curve=True)
        yield _thresholds_table(audit, estimates, precisions)
        yield from _curve(curve, estimates)
        yield from probability.describe(audit, estimates)
        yield from _effect_of_unsure(audit, estimates)
    yield from sample.describe(audit, estimates)


def _design(audit: Audit, current_round: int) -> Iterator[Item]:
    """Yield paragraphs on what the audit judges, and on how far its figures apply."""
    options = audit.campaign.options
    answered = sum(clip.group != ALREADY_LABELLED for clip in audit.clips)
    judged = (
        f"round {audit.round} of the recogniser"
        if audit.round
        else f"{options.metric or 'centred'} distance"
    )
    within = f" ({options.selection})" if str(options.selection) else ""
    segments = sum(stratum.segments for stratum in audit.strata)
    yield Text(
        f"{audit.campaign.name} judges {judged}, on {segments:,} "
        f"segments{within}. {answered:,} of its {counted(audit.drawn, 'random clip')} have been "
        f"labelled blind, and {len(audit.clips) - answered:,} segments had labels already. Every "
        "figure counts segments, and is weighted by the sample's design."
    )
    if audit.round and len(audit.clips) > answered:
        yield Text(
            "The figures include segments that the recogniser trained on, so they describe this "
            "archive. On other recordings it may do worse."
        )
    if caveat := accuracy.round_caveat(audit, current_round):
        yield Text(caveat, is_caveat=True)


def _totals_table(audit: Audit, estimates: Estimates, *, with_curve: bool) -> Table:
    has_floor = np.isfinite(estimates.floor)
    where = audit.describe_threshold(estimates.floor) if has_floor else "in all"
    count = estimates.count(estimates.floor)
    rows: list[list[object]] = [[f"target segments {where}", *(round(each[0]) for each in count)]]
    if has_floor:
        _, low, high = estimates.count(-np.inf)
        rows.append(["target segments in all", None, round(low[0]), round(high[0])])
    if with_curve:
        name = f"average precision {where}".removesuffix(" in all")
        rows.append([name, *map(float, estimates.average_precision())])
    caption = "Totals for the archive."
    if has_floor:
        caption += " The count in all has only bounds."
    return Table("audit-totals", caption, ["", *WITH_INTERVAL], rows)


def _thresholds_table(audit: Audit, estimates: Estimates, precisions: Sequence[float]) -> Table:
    rows = []
    for wanted in precisions:
        value, boldest, safe = map(float, estimates.threshold_for(wanted))
        recall = (
            [None] * 3 if np.isnan(value) else [float(each[0]) for each in estimates.recall(value)]
        )
        limits = (
            None if np.isnan(merit) else audit.threshold(merit) for merit in (value, boldest, safe)
        )
        rows.append([f"{100 * wanted:g}%", *limits, *recall])
    return Table(
        "audit-thresholds",
        f"The {audit.measure} threshold for a wanted precision. At the safe one, the whole 95% "
        "interval reaches it, and at the boldest only its upper end. The last three columns are "
        f"{_recall_name(estimates)} at the threshold. A blank is a precision that the sample "
        "does not show anywhere.",
        ["precision", "threshold", "boldest", "safe", "recall there", "95% from", "to"],
        rows,
    )


def _curve(curve: accuracy.PrecisionRecall, estimates: Estimates) -> Iterator[Item]:
    """Yield the precision-recall figure, and its table for download."""
    thresholds, precision, recall = curve.thresholds, curve.precision, curve.recall

    def by_recall(axes: Axes) -> None:
        axes.fill_between(
            recall.value,
            precision.low,
            precision.high,
            step="pre",
            color=drawing.POSITIVE,
            alpha=0.2,
            lw=0,
        )
        axes.step(recall.value, precision.value, where="pre", color=drawing.POSITIVE)
        drawing.unit_square(axes, _recall_name(estimates), "precision")

    def by_threshold(axes: Axes) -> None:
        for name, interval, colour in (
            ("precision", precision, drawing.POSITIVE),
            (_recall_name(estimates), recall, drawing.ACCENT),
        ):
            axes.fill_between(
                thresholds, interval.low, interval.high, color=colour, alpha=0.2, lw=0
            )
            axes.plot(thresholds, interval.value, color=colour, label=name)
        axes.set(xlabel=f"{curve.measure} threshold", ylim=(-0.02, 1.02))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    caption = (
        "Precision and recall in the archive, with 95% intervals at each threshold. The band on "
        "the left is for precision alone."
    )
    yield drawing.figure("audit-precision-recall", caption, by_recall, by_threshold)
    caption = f"Precision and {_recall_name(estimates)} at every threshold."
    yield Table.of("audit-precision-recall", caption, curve.table(), shown=False)


def _recall_name(estimates: Estimates) -> str:
    return "recall above the floor" if np.isfinite(estimates.floor) else "recall"


def _effect_of_unsure(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    """Yield a table of the estimates with unsure clips left out, negative and positive."""
    if not (count := audit.labels.count(Answer.UNSURE)):
        yield Text("No clip was unsure, so it makes no difference how those are counted.")
        return
    threshold = float(estimates.threshold_for(0.8).value)
    if np.isnan(threshold):
        threshold = estimates.merits[estimates.truth == 1].min()
    rows = []
    for name, value in (("left out, as above", np.nan), ("as negative", 0), ("as positive", 1)):
        variant = audit.estimates(value)
        variant.floor = estimates.floor
        shares = (
            variant.precision(threshold).value[0],
            variant.recall(threshold).value[0],
            variant.average_precision().value,
        )
        rows.append([name, round(variant.count(variant.floor).value[0]), *map(float, shares)])
    yield Table(
        "audit-unsure",
        f"What counting the {counted(count, 'unsure clip')} either way does. Precision and recall "
        f"are for segments {audit.describe_threshold(threshold)}.",
        ["unsure clips", "target segments", "precision", "recall", "average precision"],
        rows,
    )
