"""The latest measure of how much each target's table is changing in a campaign."""

from dataclasses import astuple

from callsift.core.campaigns import Campaign, TableChange
from callsift.core.nouns import Target
from callsift.store.catalogue import Catalogue


def get(catalogue: Catalogue, campaign: Campaign, target: Target) -> TableChange | None:
    """Return the latest measure for a target in a campaign, or None if none has been taken."""
    rows = catalogue.rows(
        """SELECT round, last_verdict, detections, share, long_window, long_share, is_settled
           FROM table_changes WHERE campaign = ? AND target = ?""",
        campaign.id,
        target.id,
    )
    return TableChange(*rows[0]) if rows else None


def put(catalogue: Catalogue, campaign: Campaign, target: Target, change: TableChange) -> None:
    """Store a measure, in place of the last one for that campaign and target."""
    sql = "REPLACE INTO table_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    catalogue.rows(sql, campaign.id, target.id, *astuple(change))
