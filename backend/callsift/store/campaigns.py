"""Campaigns: which Label Studio project asks about which targets."""

from collections.abc import Sequence

from callsift.core.nouns import Campaign, Target
from callsift.core.options import Metric, Plan
from callsift.store.catalogue import Catalogue


def matching(catalogue: Catalogue, plan: Plan, targets: Sequence[Target]) -> list[Campaign]:
    """Those with this plan and just these targets, newest first. Each is on its own server."""
    found = catalogue.rows("SELECT id FROM campaigns WHERE plan = ? ORDER BY id DESC", plan)
    campaigns = [_get(catalogue, campaign) for (campaign,) in found]
    return [campaign for campaign in campaigns if set(campaign.targets) == set(targets)]


def create(
    catalogue: Catalogue, plan: Plan, targets: Sequence[Target], project: int, created: str
) -> Campaign:
    with catalogue.transaction():
        campaign = catalogue.value(
            """INSERT INTO campaigns (plan, metric, project, project_created)
               VALUES (?, ?, ?, ?) RETURNING id""",
            *(plan, Metric.CENTRED, project, created),
        )
        for target in targets:
            catalogue.rows("INSERT INTO campaign_targets VALUES (?, ?)", campaign, target.id)
    return _get(catalogue, campaign)


def resume(catalogue: Catalogue, campaign: Campaign, metric: Metric | None) -> Campaign:
    """Make it the one, of those that match it, whose tasks count as queued."""
    with catalogue.transaction():
        for other in matching(catalogue, campaign.plan, campaign.targets):
            catalogue.rows(
                "UPDATE campaigns SET superseded = (id != ?) WHERE id = ?", campaign.id, other.id
            )
        if metric:
            catalogue.rows("UPDATE campaigns SET metric = ? WHERE id = ?", metric, campaign.id)
    return _get(catalogue, campaign.id)


def _get(catalogue: Catalogue, campaign: int) -> Campaign:
    row = catalogue.rows("SELECT * FROM campaigns WHERE id = ?", campaign)[0]
    targets = catalogue.rows(
        """SELECT id, name FROM campaign_targets JOIN targets ON id = target
           WHERE campaign = ? ORDER BY id""",
        campaign,
    )
    return Campaign(
        id=campaign,
        plan=Plan(row["plan"]),
        metric=Metric(row["metric"]),
        targets=tuple(Target(*target) for target in targets),
        project=row["project"],
        project_created=row["project_created"],
    )
