"""A table of targets: taxon, group and instructions."""

from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.formats import tables
from callsift.formats.tables import Row

_TARGET = ("target", "name", "label")
_DETAILS = {
    "taxon": ("taxon", "species", "scientificname"),
    "group": ("group",),
    "instructions": ("instructions", "instruction"),
}


def read(path: Path) -> list[tuple[Row, str, dict[str, str | None]]]:
    """Each row, its target's name and its details."""
    details = {name for names in _DETAILS.values() for name in names}
    table = tables.read(path, lambda header: bool(header & set(_TARGET) and header & details))
    if not table:
        raise CallsiftError(
            f"{path} has no header row that callsift knows. It needs a 'target' column, and any of "
            "'taxon', 'group' and 'instructions'."
        )
    name = table.column(*_TARGET)
    columns = {field: table.column(*names) for field, names in _DETAILS.items()}
    return [
        (row, row.text(name), {field: row.optional(column) for field, column in columns.items()})
        for row in table.rows()
        if len(row.cells) > 1 and any(map(row.optional, columns.values()))
    ]
