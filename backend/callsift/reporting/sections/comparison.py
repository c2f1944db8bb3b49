"""The paper's comparison of distance with the classifier."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import average_precision_score, precision_recall_curve

from callsift.analysis.splits import Comparison
from callsift.core.options import Split
from callsift.core.text import counted
from callsift.core.units import Floats
from callsift.learning.state import TargetState
from callsift.ranking.scorers import confidence_of
from callsift.reporting import drawing
from callsift.reporting.document import PLACE, Item, Table, Text, place

_COLOURS = {"Euclidean distance": drawing.GREY, "classifier": drawing.POSITIVE}
_KEPT_TOGETHER = {
    "night": "site-night (or recording, without a local time)",
    "recording": "recording",
    "site": "site",
}


def describe(
    compared: Comparison, state: TargetState, campaign_origins: dict[int | None, str], split: Split
) -> Iterator[Item]:
    """Yield the figures and tables that compare the methods on held-out labels.

    Args:
        compared: Each method's scores.
        state: The target and its verdicts.
        campaign_origins: Words for how each campaign chose its clips, by the campaign's id. The key
            None is for imported verdicts.
        split: What each split kept on one side.
    """
    # Going backwards leaves each segment with the origin of its first verdict.
    first_origins = {
        state.archive.framing.id_of(verdict.segment): campaign_origins[verdict.campaign]
        for verdict in reversed(state.verdicts)
    }
    origins = Counter(map(first_origins.get, state.ids.tolist()))
    yield Text(
        f"These figures do not describe the archive. They are for the {len(compared.segments):,} "
        f"labelled clips, of which {compared.is_target.mean():.0%} are positive: "
        f"{', '.join(f'{count:,} {origin}' for origin, count in origins.most_common())}.",
        is_caveat=True,
    )
    yield Text(
        f"The labels were split about 70:30 in {counted(len(compared.held_out), 'way')}, with each "
        f"{_KEPT_TOGETHER[split]} on one side. The classifier trained on the examples and the "
        "larger side, and every method was tested on the smaller."
    )
    held_out = compared.mean_held_out()
    yield drawing.figure(
        "split-scores",
        "Distance to the nearest example, and mean confidence while held out, by true label.",
        _histograms(compared, compared.distances, "Euclidean distance"),
        _histograms(compared, confidence_of(held_out).astype(np.float32), "classifier confidence"),
        height=3,
    )
    tests = list(compared.tests())
    averages = {
        name: [average_precision_score(truth, merits[name]) for truth, merits in tests]
        for name in tests[0][1]
    }

    def curves(name: str) -> Callable[[Axes], None]:
        def panel(axes: Axes) -> None:
            for truth, merits in tests:
                precision, recall, _ = precision_recall_curve(truth, merits[name])
                axes.step(recall, precision, where="post", color=_COLOURS[name], alpha=0.4, lw=1)
            axes.set_title(
                f"{name}: average precision {np.mean(averages[name]):.2f}", size="medium"
            )
            drawing.unit_square(axes, "recall", "precision")

        return panel

    caption = "Precision and recall on held-out labels, one line for each split."
    yield drawing.figure("split-precision-recall", caption, *map(curves, _COLOURS))
    averages["chance"] = [truth.mean() for truth, _ in tests]
    rows = [
        [
            name,
            float(np.mean(values)),
            float(np.std(values, ddof=1)) if len(values) > 1 else None,
            float(min(values)),
            float(max(values)),
        ]
        for name, values in averages.items()
    ]
    yield Table(
        "split-average-precision",
        "Average precision over the splits. They share clips, so their spread is not a confidence "
        "interval. Chance is the share of positives.",
        ["method", "mean", "SD", "lowest", "highest"],
        rows,
    )
    yield _scores_table(compared)


def _histograms(compared: Comparison, values: Floats, name: str) -> Callable[[Axes], None]:
    """Return a panel that draws the values of the negative and the positive labels apart."""

    def panel(axes: Axes) -> None:
        has_value = ~np.isnan(values)
        bins = np.histogram_bin_edges(values[has_value], 24).tolist()
        for label, is_target, colour in (
            ("negative", False, drawing.NEGATIVE),
            ("positive", True, drawing.POSITIVE),
        ):
            axes.hist(
                values[has_value & (compared.is_target == is_target)],
                bins,
                color=colour,
                alpha=0.6,
                label=label,
            )
        axes.set(xlabel=name, ylabel="clips")
        axes.legend()

    return panel


def _scores_table(compared: Comparison) -> Table:
    rows = [
        [
            split + 1,
            *place(compared.segments[index], compared.sources),
            int(compared.blocks[index]),
            int(compared.is_target[index]),
            float(compared.distances[index]),
            float(compared.centred[index]),
            float(scores[index]),
        ]
        for split, scores in enumerate(compared.held_out)
        for index in np.flatnonzero(~np.isnan(scores))
    ]
    columns = ["split", *PLACE, "block", "positive", "euclidean", "centred", "classifier"]
    return Table("split-scores", "Each held-out score.", columns, rows, shown=False)
