"""Where a target was confirmed."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from callsift.analysis import presence
from callsift.analysis.presence import SitePresence
from callsift.analysis.surveys import Outcome, Survey
from callsift.core.errors import MissingDataError
from callsift.core.option_names import command
from callsift.learning.state import TargetState
from callsift.reporting import drawing, maps
from callsift.reporting.document import Figure, Item, Table, Text

_MOST_TICKS = 10


def describe(
    presences: Sequence[SitePresence], state: TargetState, survey: Survey | None
) -> Iterator[Item]:
    """Yield the table of sites, the detection history if the survey has occasions, and a map."""
    unit = survey and survey.occasion
    if survey:
        yield Text(
            f"From {survey.campaign.name} ({survey.campaign.options}). Only clips that a person "
            "confirmed count. Positives from other plans, which search unequally, are incidental."
        )
        yield from (Text(caveat, is_caveat=True) for caveat in survey.caveats())
    else:
        yield Text(
            "Only clips that a person confirmed count. Effort differed between sites, so "
            "these are not rates."
        )
    caption = (
        f"The share is of the {unit}s that were checked." if unit else "Presence at each site."
    )
    yield Table.of("sites", caption, presence.table(presences, survey))
    if survey and unit:
        yield _history(survey, state)
    if not (placed := [each for each in presences if each.site.latitude is not None]):
        raise MissingDataError("A map needs the sites' positions.", command("import sites", "FILE"))
    caption = (
        f"Share of checked {unit}s with a confirmed detection." if unit else "Confirmed presence."
    )
    if unplaced := len(presences) - len(placed):
        caption += f" Sites without a position are not shown: {unplaced}."
    yield maps.sites(
        caption,
        [(each.site, each.outcome, each.share) for each in placed],
        f"share of {unit}s" if unit else None,
    )


def _history(survey: Survey, state: TargetState) -> Figure:
    """Draw a grid of the target's outcomes, with sites as rows and occasions as columns."""
    sites, occasions = survey.sites, survey.occasions
    outcomes = survey.outcomes[state.target]
    grid = [
        [outcomes.get((site, when), Outcome.NOT_RECORDED) for when in occasions] for site in sites
    ]

    def panel(axes: Axes) -> None:
        colours = ListedColormap([maps.FILLS[outcome] for outcome in Outcome])
        is_small = len(sites) * len(occasions) < 2000
        axes.pcolormesh(
            np.array(grid),
            cmap=colours,
            vmin=0,
            vmax=max(Outcome),
            ec="white",
            lw=1 if is_small else 0,
            rasterized=not is_small,
        )
        ticks = np.arange(0, len(occasions), 1 + len(occasions) // _MOST_TICKS)
        axes.set_xticks(ticks + 0.5, [occasions[tick] for tick in ticks], rotation=30, ha="right")
        axes.set_yticks(np.arange(len(sites)) + 0.5, sites)
        axes.set(xlabel=str(survey.occasion), ylim=(len(sites), 0))
        keys = [
            Patch(fc=maps.FILLS[outcome], ec=drawing.GREY, label=str(outcome))
            for outcome in maps.KEY
        ]
        axes.legend(handles=keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4)

    return drawing.figure(
        "history", "The detection history.", panel, height=min(60, 1.6 + 0.2 * len(sites))
    )
