"""The rules for what to ask next: one module a plan."""

from collections.abc import Sequence
from dataclasses import replace

from callsift.core.campaigns import Campaign, PlanOptions, Team
from callsift.core.errors import CallsiftError
from callsift.core.locks import patiently
from callsift.core.nouns import Target
from callsift.core.options import Plan
from callsift.core.text import checked_name, fold
from callsift.learning.plans import audit, best
from callsift.learning.plans.base import Planner, Progress
from callsift.learning.plans.build import Build
from callsift.learning.plans.frozen import Frozen
from callsift.learning.plans.presence import Presence
from callsift.learning.plans.review import Review
from callsift.learning.search import target_states
from callsift.ranking.groups import divide
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue

__all__ = ["Planner", "Progress", "open_campaign", "planner"]

_PLANNERS: dict[Plan, type[Planner]] = {
    Plan.BUILD: Build,
    Plan.BEST: Frozen,
    Plan.PRESENCE: Presence,
    Plan.REVIEW: Review,
    Plan.AUDIT: Frozen,
}


def planner(catalogue: Catalogue, campaign: Campaign) -> Planner:
    return _PLANNERS[campaign.options.plan](catalogue, campaign)


def open_campaign(
    catalogue: Catalogue,
    targets: Sequence[Target],
    options: PlanOptions,
    name: str | None = None,
    team: Team | None = None,
) -> Campaign:
    """The newest campaign with these targets and options, or else a new one."""
    name = name and checked_name(name, "campaign")
    if options.metric and options.round:
        raise CallsiftError("A campaign ranks by --metric or by --round, not both.")
    with patiently(catalogue.folder, "campaigns"):
        alike = [
            each
            for each in campaigns.every(catalogue)
            if set(each.targets) == set(targets) and each.options.is_like(options)
            if (fold(each.name) == fold(name) if name else not each.closed)
        ]
        found = alike[-1] if alike else _create(catalogue, targets, options, name)
        options = replace(found.options, metric=options.metric or found.options.metric)
        return campaigns.resume(catalogue, replace(found, options=options, team=team or found.team))


def _create(
    catalogue: Catalogue, targets: Sequence[Target], options: PlanOptions, name: str | None
) -> Campaign:
    states = target_states(catalogue, targets, options.round)
    grouping = divide(catalogue, options.selection, options.per)
    grouping.announce()
    if not states[0].archive.searchable(grouping.pool).size:
        raise CallsiftError(
            f"No embedded segment is within '{options.selection or options}'. `callsift sites` "
            "shows the sites and dates that there are."
        )
    listed = best.questions(states, grouping, options) if options.plan == Plan.BEST else []
    samples = [
        audit.draw(state, grouping.pool, options) for state in states if options.plan == Plan.AUDIT
    ]
    with catalogue.transaction():
        campaign = campaigns.create(catalogue, name, options, targets)
        campaigns.freeze(catalogue, campaign, listed)
        for sample in samples:
            campaigns.freeze(catalogue, campaign, sample.questions)
            campaigns.set_strata(catalogue, campaign, sample.target, sample.strata)
    return campaign
