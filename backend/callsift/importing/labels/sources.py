"""Gathering rows of labels from a table, a folder of tables, or folders of clips."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from callsift.core.errors import CallsiftError
from callsift.core.option_names import option
from callsift.embedding.discovery import AUDIO, discover, existing_path
from callsift.formats import labels, tables
from callsift.formats.label_rows import LabelRow
from callsift.importing.labels import sorted_clips
from callsift.importing.labels.importer import LabelImportOptions
from callsift.store.catalogue import Catalogue

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)


def gather(
    catalogue: Catalogue,
    given: "Path | DataFrame",
    recording: Path | None,
    options: LabelImportOptions,
) -> tuple[Path, dict[Path, list[LabelRow]]]:
    """Read labels, and return where they came from, with the rows of each file there.

    Args:
        catalogue: Takes any sorted clips that must be embedded.
        given: A table, a folder of tables or of sorted clips, or a DataFrame.
        recording: The audio that a single table is about, if the user named it.
        options: Says which labels mean which target.
    """
    if not isinstance(given, Path):
        table = tables.from_frame(given)
        return table.path, _on_recording({table.path: labels.from_table(table)}, recording)
    path = existing_path(given)
    if path.is_file() and AUDIO.search(path.name):
        raise CallsiftError(f"{given} is audio. Give a table, or the folder of your sorted clips.")
    found = _read_tables(path)
    if path.is_file() or any(found.values()):
        return path, _on_recording(found, recording)
    if recording:
        raise CallsiftError(f"{option('recording')} is for a table, and {given} holds none.")
    return path, sorted_clips.read(catalogue, path, options)


def _on_recording(
    found: dict[Path, list[LabelRow]], recording: Path | None
) -> dict[Path, list[LabelRow]]:
    """Return the rows with `recording` as their audio, if the user named one."""
    if not recording:
        return found
    if len({(row.source, row.recording) for rows in found.values() for row in rows}) > 1:
        raise CallsiftError(
            f"{option('recording')} is for one table, which is about one recording."
        )
    named = str(recording.expanduser().absolute())
    # A table without rows is known only by its name, so it takes that of its recording.
    return {
        table if rows else Path(named): [replace(row, recording=named) for row in rows]
        for table, rows in found.items()
    }


def _read_tables(path: Path) -> dict[Path, list[LabelRow]]:
    """Return the rows of the file at `path`, or of each table of labels in that folder."""
    found = {}
    discovery = discover([path], labels.NAMES)
    for each, reason in discovery.unreadable.items():
        raise CallsiftError(f"Cannot read {each}: {reason}. Nothing was imported.")
    for table in discovery.roots:
        try:
            found[table] = labels.read(table)
        except labels.NotLabelsError:
            if table == path:
                raise
            log.info("Passed over %s, which holds no labels.", table)
    return found
