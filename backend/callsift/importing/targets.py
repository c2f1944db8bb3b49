"""Importing a table of targets: every row, or none."""

from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.text import label_key
from callsift.formats import targets as target_table
from callsift.store import targets
from callsift.store.catalogue import Catalogue


def import_targets(catalogue: Catalogue, path: Path) -> tuple[list[str], list[str]]:
    """Store a table's details of targets, and return the matched and the unmatched names."""
    known = {label_key(target.name): target for target in targets.every(catalogue)}
    rows = target_table.read(path)
    unmatched = [name for _, name, _ in rows if label_key(name) not in known]
    matched = [(row, name, details) for row, name, details in rows if label_key(name) in known]
    with catalogue.transaction():
        for row, name, details in matched:
            try:
                targets.describe(catalogue, known[label_key(name)], **details)
            except CallsiftError as error:
                raise row.error(str(error)) from None
    return [name for _, name, _ in matched], unmatched
