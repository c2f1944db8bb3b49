"""The rules for what to ask next: one module a plan."""

from collections.abc import Sequence
from dataclasses import replace

from callsift.core.campaigns import Brief, Campaign, Team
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
from callsift.learning.search import knowledge_for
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
    return _PLANNERS[campaign.brief.plan](catalogue, campaign)


def open_campaign(
    catalogue: Catalogue,
    targets: Sequence[Target],
    brief: Brief,
    name: str | None = None,
    team: Team | None = None,
) -> Campaign:
    """The newest campaign with these targets and options, or else a new one."""
    name = name and checked_name(name, "campaign")
    if brief.metric and brief.round:
        raise CallsiftError("A campaign ranks by --metric or by --round, not both.")
    with patiently(catalogue.folder, "campaigns"):
        alike = [
            each
            for each in campaigns.every(catalogue)
            if set(each.targets) == set(targets) and each.brief.is_like(brief)
            if (fold(each.name) == fold(name) if name else not each.closed)
        ]
        found = alike[-1] if alike else _create(catalogue, targets, brief, name)
        brief = replace(found.brief, metric=brief.metric or found.brief.metric)
        return campaigns.resume(catalogue, replace(found, brief=brief, team=team or found.team))


def _create(
    catalogue: Catalogue, targets: Sequence[Target], brief: Brief, name: str | None
) -> Campaign:
    knowledge = knowledge_for(catalogue, targets, brief.round)
    grouping = divide(catalogue, brief.selection, brief.per)
    grouping.announce()
    if not knowledge[0].archive.searchable(grouping.pool).size:
        raise CallsiftError(
            f"No embedded segment is within '{brief.selection or brief}'. `callsift sites` shows "
            "the sites and dates that there are."
        )
    listed = best.questions(knowledge, grouping, brief) if brief.plan == Plan.BEST else []
    samples = [
        audit.draw(known, grouping.pool, brief) for known in knowledge if brief.plan == Plan.AUDIT
    ]
    with catalogue.transaction():
        campaign = campaigns.create(catalogue, name, brief, targets)
        campaigns.freeze(catalogue, campaign, listed)
        for sample in samples:
            campaigns.freeze(catalogue, campaign, sample.questions)
            campaigns.set_strata(catalogue, campaign, sample.target, sample.strata)
    return campaign
