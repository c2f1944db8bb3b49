"""Importing a table of sites: every row, or none."""

from collections.abc import Sequence

from callsift.core.nouns import Site
from callsift.store import sites
from callsift.store.catalogue import Catalogue


def import_sites(catalogue: Catalogue, described: Sequence[Site]) -> None:
    """Store the details of all the sites in one transaction."""
    with catalogue.transaction():
        for site in described:
            sites.describe(catalogue, site)
