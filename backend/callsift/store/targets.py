"""Targets. Removing one only hides it, so that its verdicts are never lost."""

import sqlite3

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Target
from callsift.core.option_names import command
from callsift.core.text import checked_name, fold, quoted_list
from callsift.store.catalogue import Catalogue

_LONGEST_INSTRUCTIONS = 5000


def every(catalogue: Catalogue) -> list[Target]:
    """Return the targets that have not been removed, oldest first."""
    rows = catalogue.rows("SELECT * FROM targets WHERE NOT removed ORDER BY id")
    return [from_row(row) for row in rows]


def in_group(catalogue: Catalogue, group: str | None) -> list[Target]:
    """Return the targets in a group, or all of them if none is named. An empty group raises."""
    existing = every(catalogue)
    chosen = [each for each in existing if not group or fold(each.group or "") == fold(group)]
    if group and not chosen:
        groups = quoted_list(sorted({each.group for each in existing if each.group}), 20)
        remedy = f"Choose from {groups}" if groups else "Set groups with `callsift import targets`"
        raise CallsiftError(f"No target is in the group '{group}'. {remedy}.")
    return chosen


def get(catalogue: Catalogue, target: int) -> Target:
    """Return the target with this id, even if it has been removed."""
    return from_row(catalogue.rows("SELECT * FROM targets WHERE id = ?", target)[0])


def named(catalogue: Catalogue, name: str) -> Target:
    """Return the target with this name, in any letter case, or raise with the choices."""
    sql = "SELECT * FROM targets WHERE folded_name = ? AND NOT removed"
    if rows := catalogue.rows(sql, fold(checked_name(name, "target"))):
        return from_row(rows[0])
    choices = quoted_list([target.name for target in every(catalogue)], 50)
    choose = f"Choose from {choices}, or add" if choices else "Add"
    raise CallsiftError(
        f"There is no target '{name}'. {choose} it with: {command('add', 'TARGET', 'EXAMPLE')}"
    )


def create(catalogue: Catalogue, name: str) -> Target:
    """Return the target with this name, in any letter case, creating or restoring it if need be."""
    name = checked_name(name, "target")
    catalogue.rows(
        """INSERT INTO targets (name, folded_name) VALUES (?, ?)
           ON CONFLICT (folded_name) DO UPDATE SET removed = 0""",
        name,
        fold(name),
    )
    return named(catalogue, name)


def describe(
    catalogue: Catalogue,
    target: Target,
    taxon: str | None = None,
    group: str | None = None,
    instructions: str | None = None,
) -> None:
    """Set a target's details. None keeps a detail as it is, and empty text clears it."""
    if len(instructions or "") > _LONGEST_INSTRUCTIONS:
        raise CallsiftError(f"Instructions are limited to {_LONGEST_INSTRUCTIONS:,} characters.")
    values = {
        "taxon": taxon and checked_name(taxon, "taxon"),
        "taxon_group": group and checked_name(group, "group"),
        "instructions": instructions and instructions.strip().encode(errors="replace").decode(),
    }
    with catalogue.transaction():
        for column, value in values.items():
            if value is not None:
                catalogue.rows(
                    f"UPDATE targets SET {column} = ? WHERE id = ?", value or None, target.id
                )


def rename(catalogue: Catalogue, target: Target, name: str) -> None:
    name = checked_name(name, "target")
    try:
        sql = "UPDATE targets SET name = ?, folded_name = ? WHERE id = ?"
        catalogue.rows(sql, name, fold(name), target.id)
    except sqlite3.IntegrityError:
        raise CallsiftError(
            f"Another target, perhaps a removed one, is called '{name}'. Choose another name."
        ) from None


def remove(catalogue: Catalogue, target: Target) -> None:
    """Hide a target. `create` brings it back, with its verdicts."""
    catalogue.rows("UPDATE targets SET removed = 1 WHERE id = ?", target.id)


def from_row(row: sqlite3.Row) -> Target:
    """Build a target from a row that has the columns of the `targets` table."""
    return Target(
        id=row["id"],
        name=row["name"],
        taxon=row["taxon"],
        group=row["taxon_group"],
        instructions=row["instructions"],
    )
