"""Sites, and the rules by which folders were given them."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from callsift.core.nouns import Site
from callsift.core.text import fold
from callsift.store.catalogue import Catalogue


class SiteRule(NamedTuple):
    """How a folder's files get their site: either one `site` for all, or a path `pattern`."""

    site: str | None
    pattern: str | None


def by_id(catalogue: Catalogue, only: int | None = None) -> dict[int, Site]:
    """Return all sites keyed by id, or just the one whose id is `only`."""
    sql = "SELECT id, name, latitude, longitude, timezone, region FROM sites"
    rows = catalogue.rows(f"{sql} WHERE id = ?", only) if only else catalogue.rows(sql)
    return {row[0]: Site(*row[1:]) for row in rows}


def get_or_create_id(catalogue: Catalogue, name: str) -> int:
    """Return the id of the site with this name, in any letter case, creating it if it is new."""
    existing = catalogue.value("SELECT id FROM sites WHERE folded_name = ?", fold(name))
    sql = "INSERT INTO sites (name, folded_name) VALUES (?, ?) RETURNING id"
    return int(existing or catalogue.value(sql, name, fold(name)))


def describe(catalogue: Catalogue, site: Site) -> None:
    """Store those of a site's details that are not None, and keep the rest."""
    with catalogue.transaction():
        site_id = get_or_create_id(catalogue, site.name)
        for field, value in asdict(site).items():
            if field != "name" and value is not None:
                catalogue.rows(f"UPDATE sites SET {field} = ? WHERE id = ?", value, site_id)


def assign(catalogue: Catalogue, recording: int, name: str) -> None:
    """Move a recording to the named site. If that has no time zone, it takes the old site's."""
    with catalogue.transaction():
        site = get_or_create_id(catalogue, name)
        catalogue.rows(
            """UPDATE sites SET timezone = (
                   SELECT old.timezone FROM sites AS old
                   JOIN recordings ON site = old.id WHERE recordings.id = ?
               ) WHERE id = ? AND timezone IS NULL""",
            recording,
            site,
        )
        catalogue.rows("UPDATE recordings SET site = ? WHERE id = ?", site, recording)


def set_clock(catalogue: Catalogue, recording: int, clock: str | None) -> None:
    """Set the zone of a recorder's clock, for a recording and those that join its site later.

    None means that the clock shows local time.
    """
    with catalogue.transaction():
        sql = "UPDATE recordings SET clock = ? WHERE id = ? RETURNING site"
        site = catalogue.value(sql, clock, recording)
        catalogue.rows("UPDATE sites SET clock = ? WHERE id = ?", clock, site)


def rules(catalogue: Catalogue) -> dict[Path, SiteRule]:
    """Return the site rule of each folder that has one."""
    return {Path(row[0]): SiteRule(*row[1:]) for row in catalogue.rows("SELECT * FROM site_rules")}


def set_rules(catalogue: Catalogue, by_folder: dict[Path, SiteRule]) -> None:
    """Replace all the site rules with these."""
    with catalogue.transaction():
        catalogue.rows("DELETE FROM site_rules")
        for folder, rule in by_folder.items():
            catalogue.rows("INSERT INTO site_rules VALUES (?, ?, ?)", str(folder), *rule)
