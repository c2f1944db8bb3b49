"""How many taxa were confirmed, per site, region and month."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from callsift.analysis.surveys import Cell, Outcome, Survey, combined
from callsift.core.errors import MissingDataError
from callsift.core.nouns import Site
from callsift.core.option_names import Command
from callsift.core.text import fold, quoted_list
from callsift.reporting import drawing
from callsift.reporting.document import Item, Table, Text

Taxon = tuple[str, str]  # its group and its name
_ALL = "all"


def by_site(survey: Survey, places: Iterable[Site]) -> Iterator[Item]:
    survey.require_sites()
    outcomes, sites = _taxa(survey, lambda cell: cell[0]), survey.sites
    yield Text(
        f"From {survey.campaign.name} ({survey.campaign.options}). Targets of one taxon count "
        "once, and only if a person confirmed them. A count is a minimum while some taxa are not "
        "checked."
    )
    yield from (Text(caveat, is_caveat=True) for caveat in survey.caveats())
    if survey.unasked:
        lack = f"Not counted, because it did not ask about them: {quoted_list(survey.unasked)}."
        yield Text(lack, is_caveat=True)
    rows = [
        [*taxon, *(str(outcomes[site][taxon]) for site in sites)] for taxon in outcomes[sites[0]]
    ]
    yield Table("species-by-site", "Each taxon at each site.", ["group", "taxon", *sites], rows)
    counts = _counts(outcomes)
    yield Table(
        "richness-by-site",
        "Taxa per site.",
        ["site", "group", "taxa found", "taxa not checked"],
        counts,
    )

    regions = {site.name: site.region for site in places}
    complete = defaultdict(list)
    for site, group, found, unchecked in counts:
        if (region := regions.get(site)) and not unchecked:
            complete[region, group].append(found)
    if not any(regions.get(site) for site in sites):
        raise MissingDataError(
            "Richness per region needs the sites' regions.", Command("import sites", "FILE")
        )
    if not complete:
        raise MissingDataError(
            "Richness per region needs sites that are fully checked.",
            Command("serve", survey.campaign.name),
        )
    means = [
        (
            *key,
            len(its),
            float(np.mean(its)),
            float(np.std(its, ddof=1) / len(its) ** 0.5) if len(its) > 1 else None,
        )
        for key, its in sorted(complete.items())
    ]
    caption = "Mean taxa per site in each region, ± SE, over the sites that were fully checked."
    yield drawing.figure(
        "richness-by-region",
        caption,
        _bars([(r, g, mean, se) for r, g, _, mean, se in means]),
        height=3,
    )
    yield Table("richness-by-region", caption, ["region", "group", "sites", "mean", "SE"], means)


def by_month(survey: Survey) -> Iterator[Item]:
    if survey.occasion in (None, "week"):
        raise MissingDataError(
            "Richness per month needs a campaign that asked about each month.",
            Command("label", all_targets=True, plan="best", per="month,example", site="SITE"),
        )
    hours: defaultdict[str, float] = defaultdict(float)
    for (_, when), recorded in survey.hours.items():
        hours[when[:7]] += recorded
    counts = _counts(_taxa(survey, lambda cell: cell[1][:7]))
    bars = [
        (month + "*" * bool(unchecked), group, found, None)
        for month, group, found, unchecked in counts
        if group == _ALL
    ]
    labels = {month.rstrip("*"): month for month, *_ in bars}
    caption = "Taxa per recorded month." + " A * marks one that is not fully checked." * any(
        "*" in m for m in labels.values()
    )
    yield drawing.figure(
        "richness-by-month",
        caption,
        _bars([(labels[m], g, found, None) for m, g, found, _ in counts]),
        height=3,
    )
    columns = ["month", "group", "taxa found", "taxa not checked", "hours recorded"]
    yield Table(
        "richness-by-month",
        "Taxa per recorded month.",
        columns,
        [[*row, hours[row[0]]] for row in counts],
    )


def _taxa(survey: Survey, unit: Callable[[Cell], str]) -> dict[str, dict[Taxon, Outcome]]:
    """Each taxon's state in each site or month."""
    spellings: dict[str, str] = {}
    outcomes: defaultdict[str, defaultdict[Taxon, list[Outcome]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for target, cells in survey.outcomes.items():
        group, name = (
            spellings.setdefault(fold(n), n)
            for n in (target.group or "", target.taxon or target.name)
        )
        for cell, outcome in cells.items():
            outcomes[unit(cell)][group, name].append(outcome)
    return {
        key: {taxon: combined(its[taxon]) for taxon in sorted(its)}
        for key, its in sorted(outcomes.items())
    }


def _counts(outcomes: dict[str, dict[Taxon, Outcome]]) -> list[tuple[str, str, int, int]]:
    """For each unit and group: the taxa found, and those not checked."""
    rows = []
    for unit, taxa in outcomes.items():
        for group in [*sorted({group for group, _ in taxa} - {"", _ALL}), _ALL]:
            names = defaultdict(list)  # a taxon in two groups is still one
            for (its_group, name), outcome in taxa.items():
                if group in (_ALL, its_group):
                    names[name].append(outcome)
            its = list(map(combined, names.values()))
            rows.append(
                (
                    unit,
                    group,
                    its.count(Outcome.FOUND),
                    sum(not outcome.is_decided for outcome in its),
                )
            )
    return rows


def _bars(rows: Sequence[tuple[str, str, float, float | None]]) -> Callable[[Axes], None]:
    def panel(axes: Axes) -> None:
        units = list(dict.fromkeys(unit for unit, *_ in rows))
        groups = sorted({group for _, group, *_ in rows} - {_ALL}) or [_ALL]
        width, bars = min(0.8, 0.2 * len(units) + 0.2) / len(groups), []
        for place, group in enumerate(groups):
            its = [
                (units.index(unit), value, np.nan if error is None else error)
                for unit, g, value, error in rows
                if g == group
            ]
            at, values, errors = np.array(its).T
            bars.append(
                axes.bar(
                    at + (place - (len(groups) - 1) / 2) * width, values, 0.95 * width, yerr=errors
                )
            )
        axes.set_xticks(range(len(units)), units, rotation=45 if len(units) > 8 else 0)
        axes.set(ylabel="taxa", xlim=(-0.6, len(units) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        if groups != [_ALL]:
            axes.legend(bars, groups, loc="center left", bbox_to_anchor=(1, 0.5))

    return panel
