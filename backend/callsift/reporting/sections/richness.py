"""How many taxa were confirmed, per site, region and month."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from callsift.analysis import richness
from callsift.analysis.richness import ALL_GROUPS
from callsift.analysis.surveys import Survey
from callsift.core.nouns import Site
from callsift.reporting import drawing
from callsift.reporting.document import Item, Table, Text


def by_site(survey: Survey, sites: Iterable[Site]) -> Iterator[Item]:
    """Yield the species lists, and richness per site and per region."""
    species = richness.species_by_site(survey)
    yield Text(
        f"From {survey.campaign.name} ({survey.campaign.options}). Targets of one taxon count "
        "once, and only if a person confirmed them. A count is a minimum while some taxa are not "
        "checked."
    )
    yield from (Text(caveat, is_caveat=True) for caveat in survey.caveats())
    if caveat := richness.unasked_caveat(survey):
        yield Text(caveat, is_caveat=True)
    yield Table.of("species-by-site", "Each taxon at each site.", species)
    counts = richness.site_counts(survey)
    yield Table.of("richness-by-site", "Taxa per site.", richness.site_table(counts))

    means = richness.region_means(survey, sites)
    caption = "Mean taxa per site in each region, ± SE, over the sites that were fully checked."
    bars = [(each.region, each.group, each.mean, each.standard_error) for each in means]
    yield drawing.figure("richness-by-region", caption, _bars(bars), height=3)
    yield Table.of("richness-by-region", caption, richness.region_table(means))


def by_month(survey: Survey) -> Iterator[Item]:
    """Yield richness per recorded month."""
    counts = richness.month_counts(survey)
    unfinished = {each.unit for each in counts if each.group == ALL_GROUPS and each.unchecked}
    bars = [
        (f"{month}*" if month in unfinished else month, group, found, None)
        for month, group, found, _ in counts
    ]
    caption = "Taxa per recorded month."
    key = " A * marks one that is not fully checked." if unfinished else ""
    yield drawing.figure("richness-by-month", caption + key, _bars(bars), height=3)
    yield Table.of("richness-by-month", caption, richness.month_table(survey, counts))


def _bars(rows: Sequence[tuple[str, str, float, float | None]]) -> Callable[[Axes], None]:
    """Return a panel that draws a cluster of bars for each region or month.

    Each row holds the region or month, the group of taxa, the bar's height and its standard error.
    """

    def panel(axes: Axes) -> None:
        units = list(dict.fromkeys(unit for unit, *_ in rows))
        groups = sorted({group for _, group, *_ in rows} - {ALL_GROUPS}) or [ALL_GROUPS]
        width = min(0.8, 0.2 * len(units) + 0.2) / len(groups)
        bars = []
        for index, group in enumerate(groups):
            group_rows = [
                (units.index(unit), value, np.nan if error is None else error)
                for unit, row_group, value, error in rows
                if row_group == group
            ]
            positions, values, errors = np.array(group_rows).T
            offset = (index - (len(groups) - 1) / 2) * width
            bars.append(axes.bar(positions + offset, values, 0.95 * width, yerr=errors))
        axes.set_xticks(range(len(units)), units, rotation=45 if len(units) > 8 else 0)
        axes.set(ylabel="taxa", xlim=(-0.6, len(units) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if groups != [ALL_GROUPS]:
            axes.legend(bars, groups, loc="center left", bbox_to_anchor=(1, 0.5))

    return panel
