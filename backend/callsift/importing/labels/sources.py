"""Gathering marks from a table, a folder of tables, or folders of clips."""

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
        return table.path, _of_recording({table.path: labels.from_table(table)}, recording)
    path = existing_path(given)
    if path.is_file() and AUDIO.search(path.name):
        raise CallsiftError(f"{given} is audio. Give a table, or the folder of your sorted clips.")
    found = _tables(path)
    if path.is_file() or any(found.values()):
        return path, _of_recording(found, recording)
    if recording:
        raise CallsiftError(f"{option('recording')} is for a table, and {given} holds none.")
    return path, sorted_clips.read(catalogue, path, options)


def _of_recording(
    found: dict[Path, list[LabelRow]], recording: Path | None
) -> dict[Path, list[LabelRow]]:
    if not recording:
        return found
    if len({(mark.source, mark.recording) for its in found.values() for mark in its}) > 1:
        raise CallsiftError(
            f"{option('recording')} is for one table, which is about one recording."
        )
    named = str(recording.expanduser().absolute())
    # A table without rows is known only by its name, so it takes that of its recording.
    return {
        table if its else Path(named): [replace(m, recording=named) for m in its]
        for table, its in found.items()
    }


def _tables(path: Path) -> dict[Path, list[LabelRow]]:
    found, discovery = {}, discover([path], labels.NAMES)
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
