"""A table of targets: taxon, group and instructions."""

from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.text import label_key
from callsift.formats import tables
from callsift.formats.tables import Row

_TARGET = ("target", "name", "label")
_DETAILS = {
    "taxon": ("taxon", "species", "scientificname"),
    "group": ("group",),
    "instructions": ("instructions", "instruction"),
}


def read(path: Path) -> list[tuple[Row, str, dict[str, str | None]]]:
    """Return the row, the name and the details of each target that a table describes.

    The details are keyed by "taxon", "group" and "instructions". A blank one is None.
    """
    detail_headings = {name for names in _DETAILS.values() for name in names}
    table = tables.read(
        path, lambda header: bool(header & set(_TARGET) and header & detail_headings)
    )
    if not table:
        raise CallsiftError(
            f"{path} has no header row that callsift knows. It needs a 'target' column, and any of "
            "'taxon', 'group' and 'instructions'."
        )
    name_column = table.column(*_TARGET)
    columns = {field: table.column(*names) for field, names in _DETAILS.items()}
    table.announce_unread([name_column, *columns.values()])
    found: dict[str, tuple[Row, str, dict[str, str | None]]] = {}
    for row in table.rows():
        details = {field: row.optional(column) for field, column in columns.items()}
        if len(row.cells) == 1 or not any(details.values()):
            continue  # This is a note under the table, or a target with no details.
        if not (target := row.text(name_column)):
            raise row.error("it names no target.")
        _, _, first_details = found.setdefault(label_key(target), (row, target, details))
        if first_details != details:
            raise row.error(f"'{target}' is listed above with other values. Keep one row.")
    if not found:
        raise CallsiftError(f"{path} describes no targets under its header.")
    return list(found.values())
