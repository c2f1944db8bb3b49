"""The headline figures: precision and recall in the archive, from an audit."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from callsift.core.campaigns import ALREADY_LABELLED
from callsift.core.nouns import Answer
from callsift.core.text import counted
from callsift.core.units import SECOND
from callsift.reporting import drawing
from callsift.reporting.audits import Audit
from callsift.reporting.document import Item, Table, Text
from callsift.reporting.estimates import Estimates, Interval, Logistic

_WITH_INTERVAL = ("estimate", "95% from", "to")
_PROBABILITIES = (0.8, 0.9, 0.95)
_MOST_THRESHOLDS = 1000


def describe(audit: Audit, current_round: int, precisions: Sequence[float]) -> Iterator[Item]:
    estimates = audit.estimates()
    yield from _design(audit, current_round)
    if not (estimates.truth[estimates.merits >= estimates.floor] == 1).any():
        yield Text(
            "No clip near the top of the ranking was positive, so there is no "
            "precision-recall curve.",
            is_caveat=True,
        )
        yield _totals(audit, estimates, with_curve=False)
    else:
        yield from _floor(audit, estimates)
        yield _totals(audit, estimates, with_curve=True)
        yield _wanted(audit, estimates, precisions)
        yield from _curve(audit, estimates)
        yield from _logistic(audit, estimates)
        yield from _unsure(audit, estimates)
    yield from _sample(audit, estimates)


def _design(audit: Audit, current_round: int) -> Iterator[Item]:
    brief = audit.campaign.brief
    answered = sum(clip.group != ALREADY_LABELLED for clip in audit.clips)
    judged = (
        f"round {audit.round} of the recogniser"
        if audit.round
        else f"{brief.metric or 'centred'} distance"
    )
    within = f" ({brief.selection})" if str(brief.selection) else ""
    yield Text(
        f"{audit.campaign.name} judges {judged}, on {sum(s.segments for s in audit.strata):,} "
        f"segments{within}. {answered:,} of its {counted(audit.drawn, 'random clip')} have been "
        f"labelled blind, and {len(audit.clips) - answered:,} segments had labels already. Every "
        "figure counts segments, and is weighted by the sample's design."
    )
    if audit.round and audit.round != current_round:
        yield Text(
            f"The recogniser has since trained on, to round {current_round}. These thresholds hold "
            f"for round {audit.round} only: export with --round {audit.round}.",
            is_caveat=True,
        )


def _floor(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    if np.isfinite(estimates.floor):
        above = sum(s.segments for s in audit.strata if s.lowest >= estimates.floor)
        above += sum(
            c.group == ALREADY_LABELLED and c.merit >= estimates.floor for c in audit.clips
        )
        yield Text(
            f"Recall is of the calls {_beyond(audit, estimates.floor)}, the top {above:,} "
            "segments. "
            "Past that floor each clip stands for too many segments for the calls there to be "
            "bounded, so recall in the whole archive may be much lower.",
            is_caveat=True,
        )


def _totals(audit: Audit, estimates: Estimates, *, with_curve: bool) -> Table:
    has_floor = np.isfinite(estimates.floor)
    where = _beyond(audit, estimates.floor) if has_floor else "in all"
    rows = [
        [f"target segments {where}", *(round(each[0]) for each in estimates.count(estimates.floor))]
    ]
    if has_floor:
        _, low, high = estimates.count(-np.inf)
        rows.append(["target segments in all", None, round(low[0]), round(high[0])])
    if with_curve:
        rows.append(
            [
                f"average precision {where}".removesuffix(" in all"),
                *map(float, estimates.average_precision()),
            ]
        )
    return Table("audit-totals", "How many there are.", ["", *_WITH_INTERVAL], rows)


def _wanted(audit: Audit, estimates: Estimates, precisions: Sequence[float]) -> Table:
    rows = []
    for wanted in precisions:
        value, boldest, safe = map(float, estimates.threshold_for(wanted))
        recall = (
            [None] * 3 if np.isnan(value) else [float(each[0]) for each in estimates.recall(value)]
        )
        limits = (
            None if np.isnan(m) else float(audit.shown(audit.scores(m)))
            for m in (value, boldest, safe)
        )
        rows.append([f"{100 * wanted:g}%", *limits, *recall])
    return Table(
        "audit-thresholds",
        f"The {audit.measure} threshold for a wanted precision. At the safe one, the whole 95% "
        "interval reaches it. A blank is a precision that the sample does not show anywhere.",
        ["precision", "threshold", "boldest", "safe", "recall there", "95% from", "to"],
        rows,
    )


def _curve(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    merits = np.unique(
        estimates.merits[~np.isnan(estimates.truth) & (estimates.merits >= estimates.floor)]
    )
    merits = merits[:: -(1 + len(merits) // _MOST_THRESHOLDS)]
    shown, precision, recall = (
        audit.shown(audit.scores(merits)),
        estimates.precision(merits),
        estimates.recall(merits),
    )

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
        drawing.unit_square(
            axes, "recall" + " above the floor" * bool(np.isfinite(estimates.floor)), "precision"
        )

    def by_threshold(axes: Axes) -> None:
        for name, curve, colour in (
            ("precision", precision, drawing.POSITIVE),
            ("recall", recall, drawing.ACCENT),
        ):
            axes.fill_between(shown, curve.low, curve.high, color=colour, alpha=0.2, lw=0)
            axes.plot(shown, curve.value, color=colour, label=name)
        axes.set(xlabel=f"{audit.measure} threshold", ylim=(-0.02, 1.02))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    caption = "Precision and recall in the archive, with 95% intervals at each threshold."
    yield drawing.figure("audit-precision-recall", caption, by_recall, by_threshold)
    columns = [
        audit.measure,
        "precision",
        "precision from",
        "precision to",
        "recall",
        "recall from",
        "recall to",
    ]
    rows = np.column_stack([shown, *precision, *recall]).tolist()
    yield Table(
        "audit-precision-recall",
        "Precision and recall at every threshold.",
        columns,
        rows,
        shown=False,
    )


def _logistic(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    scores = audit.scores(estimates.merits)
    fit = estimates.logistic(scores)
    if not fit or ((fit.draws[:, 1] < 0) != audit.is_distance).mean() > 0.025:
        yield Text(
            "There is no logistic fit. It needs five positive and five negative clips whose scores "
            "overlap, and a clear trend; a larger audit (--size) may give them.",
            is_caveat=True,
        )
        return

    def panel(axes: Axes) -> None:
        grid = np.linspace(scores.min(), scores.max(), 200)
        curve = fit.probability(grid)
        axes.fill_between(
            audit.shown(grid), curve.low, curve.high, color=drawing.GREY, alpha=0.25, lw=0
        )
        axes.plot(audit.shown(grid), curve.value, color="black")
        for kind, colour in ((1, drawing.POSITIVE), (0, drawing.NEGATIVE)):
            its = audit.shown(scores[estimates.truth == kind])
            axes.plot(its, np.full(len(its), kind), "|", color=colour, alpha=0.6)
        axes.set(xlabel=audit.measure, ylabel="probability of a correct detection")

    caption = (
        "The weighted logistic fit, with its 95% band. Ticks are the positive and negative clips."
    )
    yield drawing.figure("audit-logistic", caption, panel, height=3)
    yield Table(
        "audit-logistic",
        f"The {audit.measure} at which one segment has each probability of being the target. This "
        "is stricter than the same precision, which averages over all better segments. A blank "
        "lies beyond every clip.",
        ["probability", *_WITH_INTERVAL],
        [
            [f"{100 * p:g}%", *_within(audit, fit, p, scores.min(), scores.max())]
            for p in _PROBABILITIES
        ],
    )


def _within(
    audit: Audit, fit: Logistic, probability: float, least: float, most: float
) -> list[float | None]:
    found: Interval = fit.score_for(probability)
    return [
        float(audit.shown(each))
        if least <= min(each, found.value) and max(each, found.value) <= most
        else None
        for each in found
    ]


def _unsure(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    if not (count := audit.labels.count(Answer.UNSURE)):
        yield Text("No clip was unsure, so it makes no difference how those are counted.")
        return
    threshold = float(estimates.threshold_for(0.8).value)
    threshold = estimates.merits[estimates.truth == 1].min() if np.isnan(threshold) else threshold
    rows = []
    for name, value in (("left out, as above", np.nan), ("as negative", 0), ("as positive", 1)):
        each = audit.estimates(value)
        each.floor = estimates.floor
        shares = (
            each.precision(threshold).value[0],
            each.recall(threshold).value[0],
            each.average_precision().value,
        )
        rows.append([name, round(each.count(each.floor).value[0]), *map(float, shares)])
    yield Table(
        "audit-unsure",
        f"What counting the {counted(count, 'unsure clip')} either way does. Precision and recall "
        f"are for segments {_beyond(audit, threshold)}.",
        ["unsure clips", "target segments", "precision", "recall", "average precision"],
        rows,
    )


def _sample(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    rows = []
    for stratum in audit.strata:
        labels = [
            label
            for clip, label in zip(audit.clips, audit.labels, strict=True)
            if clip.group == stratum.number
        ]
        limit = (
            float(audit.shown(audit.scores(stratum.lowest)))
            if np.isfinite(stratum.lowest)
            else None
        )
        name = "already labelled" if stratum.number == ALREADY_LABELLED else stratum.number + 1
        rows.append(
            [
                name,
                limit,
                stratum.segments,
                stratum.probability,
                len(labels),
                labels.count(Answer.POSITIVE),
            ]
        )
    columns = [
        "stratum",
        f"as far as {audit.measure}",
        "segments",
        "inclusion probability",
        "labelled",
        "positive",
    ]
    yield Table("audit-design", "The sample's design.", columns, rows)
    order = np.argsort([-clip.merit for clip in audit.clips], kind="stable")
    clips = [
        [
            audit.clips[place].segment.recording,
            audit.clips[place].segment.start_us / SECOND,
            *values,
            audit.labels[place],
        ]
        for place, *values in zip(
            order, audit.scores(estimates.merits).tolist(), estimates.weights.tolist(), strict=True
        )
    ]
    columns = ["recording", "start_s", "score", "weight", "label"]
    yield Table(
        "audit-clips", "Each clip of the sample, and its weight.", columns, clips, shown=False
    )


def _beyond(audit: Audit, merit: float) -> str:
    side = "at most" if audit.is_distance else "at least"
    return f"with {audit.measure} {side} {float(audit.shown(audit.scores(merit))):.3f}"
