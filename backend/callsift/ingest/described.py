"""Taking in tables that describe sites and targets: every row, or none."""

from collections.abc import Sequence
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Site
from callsift.core.text import label_key
from callsift.formats import targets as target_table
from callsift.store import sites, targets
from callsift.store.catalogue import Catalogue


def take_sites(catalogue: Catalogue, described: Sequence[Site]) -> None:
    with catalogue.transaction():
        for site in described:
            sites.describe(catalogue, site)


def take_targets(catalogue: Catalogue, path: Path) -> tuple[list[str], list[str]]:
    """The names that were described, and those that match no target."""
    known = {label_key(target.name): target for target in targets.every(catalogue)}
    rows = target_table.read(path)
    with catalogue.transaction():
        for row, name, details in rows:
            try:
                if target := known.get(label_key(name)):
                    targets.describe(catalogue, target, **details)
            except CallsiftError as error:
                raise row.error(str(error)) from None
    names = [name for _, name, _ in rows]
    return [n for n in names if label_key(n) in known], [
        n for n in names if label_key(n) not in known
    ]
