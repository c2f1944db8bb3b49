"""Creating a campaign, or finding the one that a command resumes."""

from collections.abc import Sequence
from dataclasses import replace

from callsift.core.campaigns import Campaign, PlanOptions, Team
from callsift.core.cluster import Cluster
from callsift.core.errors import CallsiftError
from callsift.core.locks import blocking_lock
from callsift.core.nouns import Target
from callsift.core.option_names import option
from callsift.core.text import checked_name, fold
from callsift.learning import plans
from callsift.learning.search import target_states
from callsift.ranking.groups import divide
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue


def open_campaign(
    catalogue: Catalogue,
    targets: Sequence[Target],
    options: PlanOptions,
    name: str | None = None,
    team: Team | None = None,
    cluster: Cluster | None = None,
) -> Campaign:
    """Resume the newest campaign with these targets and options, or else create one.

    Args:
        catalogue: Holds the campaigns.
        targets: What the campaign asks about.
        options: Its plan, with the defaults filled in by `plans.completed`.
        name: Its name. A closed campaign is resumed only if it is named.
        team: Who is asked. By default, a resumed campaign keeps its team.
        cluster: Where to scan for a new campaign's fixed list, if not on this machine.
    """
    name = name and checked_name(name, "campaign")
    if options.metric and options.round:
        raise CallsiftError(
            f"A campaign ranks by {option('metric')} or by {option('round')}, not both."
        )
    with blocking_lock(catalogue.folder, "campaigns"):
        matching = [
            each
            for each in campaigns.every(catalogue)
            if set(each.targets) == set(targets) and _identity(each.options) == _identity(options)
            if (fold(each.name) == fold(name) if name else not each.closed)
        ]
        found = matching[-1] if matching else _create(catalogue, targets, options, name, cluster)
        options = replace(found.options, metric=options.metric or found.options.metric)
        campaign = replace(found, options=options, team=team or found.team)
        campaigns.update(catalogue, campaign)
        return campaign


def _identity(options: PlanOptions) -> PlanOptions:
    """Reduce options to a form that is equal for all commands that mean the same campaign."""
    selection = replace(
        options.selection,
        sites=tuple(sorted(set(map(fold, options.selection.sites)))),
        regions=tuple(sorted(set(map(fold, options.selection.regions)))),
    )
    return replace(plans.named(options.plan).identifying_options(options), selection=selection)


def _create(
    catalogue: Catalogue,
    targets: Sequence[Target],
    options: PlanOptions,
    name: str | None,
    cluster: Cluster | None,
) -> Campaign:
    """Store a new campaign, with its list of questions if its plan fixes one."""
    states = target_states(catalogue, targets, options.round, cluster)
    grouping = divide(catalogue, options.selection, options.per)
    grouping.announce()
    if not states[0].archive.searchable(grouping.pool).size:
        raise CallsiftError(
            f"No embedded segment is within '{options.selection or options}'. `callsift sites` "
            "shows the sites and dates that there are."
        )
    plan = plans.named(options.plan)
    if plan.is_frozen:
        for state in states:
            state.train()
    frozen = plan.freeze(states, grouping, options)
    with catalogue.transaction():
        campaign = campaigns.create(catalogue, name, options, targets)
        campaigns.freeze(catalogue, campaign, frozen.questions)
        for target, strata in frozen.strata.items():
            campaigns.set_strata(catalogue, campaign, target, strata)
    return campaign
