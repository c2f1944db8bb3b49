"""Sites, and the rules by which folders were given them."""

from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from callsift.core.nouns import Site
from callsift.core.text import fold
from callsift.store.catalogue import Catalogue


class SiteRule(NamedTuple):
    """One or the other."""

    site: str | None
    pattern: str | None


def by_id(catalogue: Catalogue, only: int | None = None) -> dict[int, Site]:
    sql = "SELECT id, name, latitude, longitude, timezone, region FROM sites"
    rows = catalogue.rows(f"{sql} WHERE id = ?", only) if only else catalogue.rows(sql)
    return {row[0]: Site(*row[1:]) for row in rows}


def number(catalogue: Catalogue, name: str) -> int:
    """Of the site with this name, whatever its letter case; made if it is new."""
    known = catalogue.value("SELECT id FROM sites WHERE folded_name = ?", fold(name))
    sql = "INSERT INTO sites (name, folded_name) VALUES (?, ?) RETURNING id"
    return int(known or catalogue.value(sql, name, fold(name)))


def describe(catalogue: Catalogue, site: Site) -> None:
    """Set what is given, and keep the rest."""
    with catalogue.transaction():
        row = number(catalogue, site.name)
        for field, value in asdict(site).items():
            if field != "name" and value is not None:
                catalogue.rows(f"UPDATE sites SET {field} = ? WHERE id = ?", value, row)


def assign(catalogue: Catalogue, recording: int, name: str) -> None:
    """A site that has no zone takes that of the recordings that move to it."""
    with catalogue.transaction():
        site = number(catalogue, name)
        catalogue.rows(
            """UPDATE sites SET timezone = (
                   SELECT old.timezone FROM sites AS old
                   JOIN recordings ON site = old.id WHERE recordings.id = ?
               ) WHERE id = ? AND timezone IS NULL""",
            *(recording, site),
        )
        catalogue.rows("UPDATE recordings SET site = ? WHERE id = ?", site, recording)


def set_clock(catalogue: Catalogue, recording: int, clock: str | None) -> None:
    """For a recording, and for those that come to its site later."""
    with catalogue.transaction():
        sql = "UPDATE recordings SET clock = ? WHERE id = ? RETURNING site"
        site = catalogue.value(sql, clock, recording)
        catalogue.rows("UPDATE sites SET clock = ? WHERE id = ?", clock, site)


def rules(catalogue: Catalogue) -> dict[Path, SiteRule]:
    return {Path(row[0]): SiteRule(*row[1:]) for row in catalogue.rows("SELECT * FROM site_rules")}


def set_rules(catalogue: Catalogue, every: dict[Path, SiteRule]) -> None:
    with catalogue.transaction():
        catalogue.rows("DELETE FROM site_rules")
        for folder, rule in every.items():
            catalogue.rows("INSERT INTO site_rules VALUES (?, ?, ?)", str(folder), *rule)
