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


def detections(request: ExportRequest) -> str:
    """Write a row for each detection, as CSV or Parquet."""
    path, found = request.file(".csv", ".parquet"), Detections(request)
    columns = detection_columns(request.catalogue)
    if _is_parquet(path):
        count = parquet.write(path, columns, detection_rows(found))
    else:
        count = spreadsheets.write(path, list(columns), detection_rows(found))
    return f"Wrote {counted(count, 'detection')} to {path}. {found.summary()}"


def labels(request: ExportRequest) -> str:
    """Write a row for each verdict, as a CSV that can be imported again."""
    count = label_csv.write(request.file(".csv"), label_rows(request))
    return f"Wrote {counted(count, 'verdict')} to {request.out}."


def raven_tables(request: ExportRequest) -> str:
    catalogue = request.catalogue

    def write(path: Path, found: Iterable[Detection]) -> int:
        def rows() -> Iterator[tuple[LabelRow, float, float]]:
            elapsed_s = 0.0  # Raven's times run on from file to file
            for source, its in groupby(found, lambda each: each.recording):
                top_hz = min(
                    (source.sample_rate or 10**9) / 2,
                    catalogue.encoder.top_hz / catalogue.framing.speed,
                )
                yield from ((_mark(each), elapsed_s, top_hz) for each in its)
                elapsed_s += source.duration_us / SECOND

        return raven.write(path, rows())

    return _per_recording(request, ".callsift.selections.txt", write, can_join=True)


def audacity_tracks(request: ExportRequest) -> str:
    return _per_recording(
        request,
        ".callsift.txt",
        lambda path, found: audacity.write(path, map(_mark, found)),
        can_join=False,
    )


def embeddings(request: ExportRequest) -> str:
    archive, pool = Archive(request.catalogue).require_segments(), request.pool()

    def rows() -> Iterator[tuple[str, float, float, str, datetime | None, Floats]]:
        for part in archive.by_recordings(pool, 5000):
            for start in range(0, part.size, 5000):
                ids = part.at(np.arange(start, min(start + 5000, part.size)))
                segments = archive.segments(ids)
                sources = recordings.by_id(request.catalogue, (each.recording for each in segments))
                for segment, values in zip(segments, archive.rows(ids).embeddings(), strict=True):
                    yield *place(sources[segment.recording], segment), values

    path = request.file(".parquet", ".csv")
    if _is_parquet(path):
        count = parquet.write(path, {**place_columns(request.catalogue), "embedding": list}, rows())
    else:
        count = analyzer_embeddings.write_csv(path, ((*row[:3], row[-1]) for row in rows()))
    return f"Wrote {counted(count, 'embedding')} to {path}."


def _mark(found: Detection) -> LabelRow:
    return LabelRow(
        Path(),
        0,
        str(found.recording.path),
        *found.times_s,
        (found.target.name,),
        found.label,
        found.confidence,
    )


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _per_recording(
    request: ExportRequest,
    ending: str,
    write: Callable[[Path, Iterable[Detection]], int],
    *,
    can_join: bool,
) -> str:
    found = Detections(request)
    if request.out.suffix.lower() in (".txt", ".tsv") and not request.out.is_dir():
        if request.out.exists():  # people correct these files by hand
            raise CallsiftError(
                f"{request.out} exists already. Move it, or choose another {option('out')}."
            )
        if not can_join and len({each.recording for each in found}) > 1:
            raise CallsiftError(
                f"An Audacity file is about one recording. Give {option('out')} a folder."
            )
        rows = counted(write(request.out, found), "row")
        return f"Wrote {rows} to {request.out}. {found.summary()}"
    folder, written = request.fresh_folder(f"*{ending}"), 0
    every = recordings.every(request.catalogue, RecordingRole.ARCHIVE)
    names = unique_names(map(recording_file_name, every))
    paths = {each.id: folder / f"{name}{ending}" for each, name in zip(every, names, strict=True)}
    folder.mkdir(parents=True, exist_ok=True)
    for number, its in groupby(found, lambda each: each.recording.id):
        write(paths[number], sorted(its, key=lambda each: each.segment))
        written += 1
    return (
        f"Wrote {counted(written, 'file')} to {folder}, one for each recording with a detection. "
        f"{found.summary()}"
    )
