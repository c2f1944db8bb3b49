"""Exports with a row for each segment or verdict."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.nouns import RecordingRole
from callsift.core.option_names import option
from callsift.core.text import counted
from callsift.core.units import SECOND, Floats
from callsift.exporting.detections import Detection, Detections
from callsift.exporting.request import ExportRequest
from callsift.exporting.rows import (
    common_zone,
    detection_columns,
    detection_rows,
    label_rows,
    place,
    place_columns,
)
from callsift.formats import analyzer_embeddings, audacity, label_csv, parquet, raven, spreadsheets
from callsift.formats.file_names import recording_file_name, unique_names
from callsift.formats.label_rows import LabelRow
from callsift.store import recordings
from callsift.store.archive import Archive

_ROWS_AT_ONCE = 5000


def detections(request: ExportRequest) -> str:
    """Write a row for each detection, as CSV or Parquet."""
    path, found = request.file(".csv", ".parquet"), Detections(request)
    if _is_parquet(path):
        columns = detection_columns(common_zone(request.catalogue))
        count = parquet.write(path, columns, detection_rows(found))
    else:
        names = list(detection_columns(zone=None))  # In a CSV, each time has its own offset.
        count = spreadsheets.write(path, names, detection_rows(found))
    return f"Wrote {counted(count, 'detection')} to {path}. {found.summary()}"


def labels(request: ExportRequest) -> str:
    """Write a row for each verdict, as a CSV that can be imported again."""
    count = label_csv.write(request.file(".csv"), label_rows(request))
    return f"Wrote {counted(count, 'verdict')} to {request.out}."


def raven_tables(request: ExportRequest) -> str:
    """Write the detections as Raven selection tables: one for each recording, or one in all."""
    catalogue = request.catalogue

    def write(path: Path, found: Iterable[Detection]) -> int:
        def rows() -> Iterator[tuple[LabelRow, float, float]]:
            elapsed_s = 0.0  # Raven's times run on from file to file.
            for recording, in_recording in groupby(found, lambda each: each.recording):
                top_hz = min(
                    (recording.sample_rate or 10**9) / 2,
                    catalogue.encoder.top_hz / catalogue.framing.speed,
                )
                yield from ((_label_row(each), elapsed_s, top_hz) for each in in_recording)
                elapsed_s += recording.duration_us / SECOND

        return raven.write(path, rows())

    return _write_per_recording(request, ".callsift.selections.txt", write, can_join=True)


def audacity_tracks(request: ExportRequest) -> str:
    """Write the detections as Audacity label files, one for each recording."""
    return _write_per_recording(
        request,
        ".callsift.txt",
        lambda path, found: audacity.write(path, map(_label_row, found)),
        can_join=False,
    )


def embeddings(request: ExportRequest) -> str:
    """Write a row for each selected segment, as Parquet or as BirdNET-Analyzer's CSV."""
    archive = Archive(request.catalogue).require_segments()
    pool = request.pool()

    def rows() -> Iterator[tuple[str, float, float, str, datetime | None, Floats]]:
        for part in archive.by_recordings(pool, _ROWS_AT_ONCE):
            for start in range(0, part.size, _ROWS_AT_ONCE):
                ids = part.at(np.arange(start, min(start + _ROWS_AT_ONCE, part.size)))
                segments = archive.segments(ids)
                sources = recordings.by_id(request.catalogue, (each.recording for each in segments))
                for segment, values in zip(segments, archive.rows(ids).embeddings(), strict=True):
                    yield *place(sources[segment.recording], segment), values

    path = request.file(".parquet", ".csv")
    if _is_parquet(path):
        columns = {**place_columns(common_zone(request.catalogue)), "embedding": list}
        count = parquet.write(path, columns, rows())
    else:
        csv_rows = ((file, start_s, end_s, values) for file, start_s, end_s, _, _, values in rows())
        count = analyzer_embeddings.write_csv(path, csv_rows)
    return f"Wrote {counted(count, 'embedding')} to {path}."


def _label_row(detection: Detection) -> LabelRow:
    start_s, end_s = detection.times_s
    return LabelRow(
        source=Path(),
        line=0,
        recording=str(detection.recording.path),
        start_s=start_s,
        end_s=end_s,
        names=(detection.target.name,),
        answer=detection.label,
        confidence=detection.confidence,
    )


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _write_per_recording(
    request: ExportRequest,
    ending: str,
    write: Callable[[Path, Iterable[Detection]], int],
    *,
    can_join: bool,
) -> str:
    """Write a file for each recording that has a detection, or the one file that `out` names.

    Args:
        request: What to export, and where.
        ending: What follows the recording's name in each file's name.
        write: Writes detections to a file, and returns the number of rows.
        can_join: Whether one file can hold the detections of several recordings.
    """
    found = Detections(request)
    if request.out.suffix.lower() in (".txt", ".tsv") and not request.out.is_dir():
        if request.out.exists():  # People correct these files by hand.
            raise CallsiftError(
                f"{request.out} exists already. Move it, or choose another {option('out')}."
            )
        if not can_join and len({each.recording for each in found}) > 1:
            raise CallsiftError(
                f"An Audacity file is about one recording. Give {option('out')} a folder."
            )
        rows = counted(write(request.out, found), "row")
        return f"Wrote {rows} to {request.out}. {found.summary()}"
    folder = request.fresh_folder(f"*{ending}")
    every = recordings.every(request.catalogue, RecordingRole.ARCHIVE)
    names = unique_names(map(recording_file_name, every))
    paths = {each.id: folder / f"{name}{ending}" for each, name in zip(every, names, strict=True)}
    folder.mkdir(parents=True, exist_ok=True)
    written = 0
    for recording_id, in_recording in groupby(found, lambda each: each.recording.id):
        write(paths[recording_id], sorted(in_recording, key=lambda each: each.segment))
        written += 1
    return (
        f"Wrote {counted(written, 'file')} to {folder}, one for each recording with a detection. "
        f"{found.summary()}"
    )
