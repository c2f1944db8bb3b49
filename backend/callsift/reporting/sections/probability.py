"""The paper's logistic fit: the chance that a segment with a given score is the target."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from callsift.analysis.audits import Audit
from callsift.analysis.estimates import Estimates, Interval
from callsift.reporting import drawing
from callsift.reporting.document import WITH_INTERVAL, Item, Table, Text

_PROBABILITIES = (0.8, 0.9, 0.95)


def describe(audit: Audit, estimates: Estimates) -> Iterator[Item]:
    """Yield the logistic curve and the score for each probability, or say why there is no fit."""
    scores = audit.scores(estimates.merits)
    fit = estimates.logistic(scores)
    # The trend is clear if at most 2.5% of the bootstrap's slopes point the wrong way.
    if not fit or ((fit.draws[:, 1] < 0) != audit.is_distance).mean() > 0.025:
        yield Text(
            "There is no logistic fit. It needs five positive and five negative clips whose scores "
            "overlap, and a clear trend; a larger audit (--size) may give them.",
            is_caveat=True,
        )
        return
    grid = np.linspace(scores.min(), scores.max(), 200)
    shown = audit.as_measure(grid)
    curve = fit.probability(grid)

    def panel(axes: Axes) -> None:
        axes.fill_between(shown, curve.low, curve.high, color=drawing.GREY, alpha=0.25, lw=0)
        axes.plot(shown, curve.value, color="black")
        for label, colour in ((1, drawing.POSITIVE), (0, drawing.NEGATIVE)):
            ticks = audit.as_measure(scores[estimates.truth == label])
            axes.plot(ticks, np.full(len(ticks), label), "|", color=colour, alpha=0.6)
        axes.set(xlabel=audit.measure, ylabel="probability of a correct detection")

    def within_the_clips(interval: Interval) -> Iterator[float | None]:
        """Yield the estimate and its bounds as shown, with None for any beyond the clips' range."""
        for each in interval:
            is_within = all(grid[0] <= score <= grid[-1] for score in (each, interval.value))
            yield float(audit.as_measure(each)) if is_within else None

    caption = (
        "The weighted logistic fit, with its 95% band. Ticks are the positive and negative clips."
    )
    yield drawing.figure("audit-logistic", caption, panel, height=3)
    yield Table(
        "audit-logistic",
        f"The {audit.measure} at which one segment has each probability of being the target. This "
        "is stricter than the same precision, which averages over all better segments. A blank "
        "lies beyond every clip.",
        ["probability", *WITH_INTERVAL],
        [
            [f"{100 * probability:g}%", *within_the_clips(fit.score_for(probability))]
            for probability in _PROBABILITIES
        ],
    )
