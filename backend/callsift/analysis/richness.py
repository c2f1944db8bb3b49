"""How many taxa a survey confirmed at each site, in each region and in each month."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from callsift.analysis.surveys import Cell, Outcome, Survey, combined
from callsift.analysis.tables import DataTable
from callsift.core.errors import MissingDataError
from callsift.core.nouns import Site
from callsift.core.option_names import command
from callsift.core.text import fold, quoted_list

ALL_GROUPS = "all"
"""The group under which the taxa of every group are counted together."""

_Taxon = tuple[str, str]  # These are its group and its name.


class Count(NamedTuple):
    """The taxa of one group at one site, or in one month."""

    unit: str
    group: str
    found: int
    unchecked: int


class RegionMean(NamedTuple):
    """The mean number of taxa of one group, over a region's fully checked sites."""

    region: str
    group: str
    sites: int
    mean: float
    standard_error: float | None


def unasked_caveat(survey: Survey) -> str | None:
    """Name the targets that are missing from the counts, if there are any."""
    if not survey.unasked:
        return None
    names = quoted_list(survey.unasked)
    return f"Not counted, because {survey.campaign.name} did not ask about them: {names}."


def species_by_site(survey: Survey) -> DataTable:
    """Return a row for each taxon, with its outcome at each site."""
    survey.require_sites()
    outcomes, sites = _outcomes(survey, _site_of), survey.sites
    rows = [
        [*taxon, *(str(outcomes[site][taxon]) for site in sites)] for taxon in outcomes[sites[0]]
    ]
    return DataTable(["group", "taxon", *sites], rows)


def site_counts(survey: Survey) -> list[Count]:
    """Count the taxa of each group at each site."""
    survey.require_sites()
    return _counts(_outcomes(survey, _site_of))


def region_means(survey: Survey, sites: Iterable[Site]) -> list[RegionMean]:
    """Average the counts of each region's fully checked sites."""
    counts, regions = site_counts(survey), {site.name: site.region for site in sites}
    if not any(regions.get(site) for site in survey.sites):
        lack = "Richness per region needs the sites' regions."
        raise MissingDataError(lack, command("import sites", "FILE"))
    complete = defaultdict(list)
    for count in counts:
        if (region := regions.get(count.unit)) and not count.unchecked:
            complete[region, count.group].append(count.found)
    if not complete:
        lack = "Richness per region needs sites that are fully checked."
        raise MissingDataError(lack, command("serve", survey.campaign.name))
    return [
        RegionMean(region, group, len(found), float(np.mean(found)), _standard_error(found))
        for (region, group), found in sorted(complete.items())
    ]


def month_counts(survey: Survey) -> list[Count]:
    """Count the taxa of each group in each recorded month."""
    if survey.occasion in (None, "week"):
        raise MissingDataError(
            "Richness per month needs a campaign that asked about each month.",
            command("label", all_targets=True, plan="best", per="month,example", site="SITE"),
        )
    return _counts(_outcomes(survey, _month_of))


def site_table(counts: list[Count]) -> DataTable:
    """Name the columns of `site_counts`."""
    return DataTable(["site", "group", "taxa found", "taxa not checked"], counts)


def region_table(means: list[RegionMean]) -> DataTable:
    """Name the columns of `region_means`."""
    return DataTable(["region", "group", "sites", "mean", "SE"], means)


def month_table(survey: Survey, counts: list[Count]) -> DataTable:
    """Name the columns of `month_counts`, and add the hours that were recorded."""
    hours: defaultdict[str, float] = defaultdict(float)
    for cell, recorded in survey.hours.items():
        hours[_month_of(cell)] += recorded
    columns = ["month", "group", "taxa found", "taxa not checked", "hours recorded"]
    return DataTable(columns, [[*count, hours[count.unit]] for count in counts])


def _site_of(cell: Cell) -> str:
    site, _ = cell
    return site


def _month_of(cell: Cell) -> str:
    _, occasion = cell
    return occasion[: len("2024-03")]


def _standard_error(values: list[int]) -> float | None:
    return float(np.std(values, ddof=1) / len(values) ** 0.5) if len(values) > 1 else None


def _outcomes(survey: Survey, unit_of: Callable[[Cell], str]) -> dict[str, dict[_Taxon, Outcome]]:
    """Return each taxon's outcome at each site, or in each month."""
    spellings: dict[str, str] = {}
    outcomes: defaultdict[str, defaultdict[_Taxon, list[Outcome]]]
    outcomes = defaultdict(lambda: defaultdict(list))
    for target, cells in survey.outcomes.items():
        typed = target.group or "", target.taxon or target.name
        group, name = (spellings.setdefault(fold(each), each) for each in typed)
        for cell, outcome in cells.items():
            outcomes[unit_of(cell)][group, name].append(outcome)
    return {
        unit: {taxon: combined(taxa[taxon]) for taxon in sorted(taxa)}
        for unit, taxa in sorted(outcomes.items())
    }


def _counts(outcomes: dict[str, dict[_Taxon, Outcome]]) -> list[Count]:
    counts = []
    for unit, taxa in outcomes.items():
        for group in [*sorted({group for group, _ in taxa} - {"", ALL_GROUPS}), ALL_GROUPS]:
            by_name = defaultdict(list)  # A taxon that is in two groups still counts once.
            for (taxon_group, name), outcome in taxa.items():
                if group in (ALL_GROUPS, taxon_group):
                    by_name[name].append(outcome)
            results = list(map(combined, by_name.values()))
            unchecked = sum(not outcome.is_decided for outcome in results)
            counts.append(Count(unit, group, results.count(Outcome.FOUND), unchecked))
    return counts
