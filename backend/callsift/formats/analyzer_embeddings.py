"""BirdNET-Analyzer's embeddings as text: a file for each recording in 1.x, one CSV from 2.2 on."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.files import write_text_atomically
from callsift.core.units import Floats
from callsift.formats.embedding_sources import EmbeddingSource, Vectors, from_text

TEXT_ENDING = re.compile(r"(\.birdnet)?(\.embeddings)?\.txt$", re.IGNORECASE)

_HEADER = re.compile(rb'(\xef\xbb\xbf)?"?file_path"?,"?start"?,"?end"?,"?embedding"?\s*')
# The path is not quoted, even if it holds commas.
_ROW = re.compile(rb'"?(.+?)"?,([\d.]+),([\d.]+),"')


def text_source(path: Path) -> EmbeddingSource:
    """Return the source for a 1.x text file, which is named after its recording."""

    def rows() -> Iterator[tuple[int, bytes, bytes, bytes]]:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    start, end, values = [*line.split(b"\t", 2), b"", b""][:3]
                    yield number, start, end, values

    recording = str(path.with_name(TEXT_ENDING.sub("", path.name)))
    return EmbeddingSource(path, recording, lambda: from_text(path, rows()))


def is_csv(path: Path) -> bool:
    """Say whether a file begins with the header of BirdNET-Analyzer's CSV of embeddings."""
    with path.open("rb") as file:
        return bool(_HEADER.fullmatch(file.readline(100)))


def csv_sources(path: Path) -> list[EmbeddingSource]:
    """Return a source for each recording in a CSV.

    One pass notes where each recording's rows lie. They need not be together.
    """
    # Each stretch is a run of one recording's rows: [first byte, first line, number of lines].
    stretches: dict[bytes, list[list[int]]] = {}
    with path.open("rb") as file:
        position, previous = len(file.readline()), None
        for number, line in enumerate(file, 2):
            row = _ROW.match(line)
            if not row and line.strip():
                raise CallsiftError(f"{path}, line {number}, is not file_path,start,end,embedding.")
            if name := row and row[1]:
                if name != previous:
                    stretches.setdefault(name, []).append([position, number, 0])
                stretches[name][-1][2] += 1
            position += len(line)
            previous = name
    return [
        EmbeddingSource(
            path, name.decode(errors="replace"), partial(_read_csv, path, own_stretches)
        )
        for name, own_stretches in stretches.items()
    ]


def _read_csv(path: Path, stretches: list[list[int]]) -> Iterator[Vectors]:
    def rows() -> Iterator[tuple[int, bytes, bytes, bytes]]:
        with path.open("rb") as file:
            for position, first, count in stretches:
                file.seek(position)
                for number in range(first, first + count):
                    if row := _ROW.match(line := file.readline()):
                        yield number, row[2], row[3], line[row.end() :]

    return from_text(path, rows())


def write_csv(path: Path, rows: Iterable[tuple[str, float, float, Floats]]) -> int:
    """Write rows of (file, start_s, end_s, embedding) as a CSV, and return their number."""

    with write_text_atomically(path) as file:
        file.write("file_path,start,end,embedding\n")
        count = 0
        for name, start, end, embedding in rows:
            values = ",".join(map("{:.7g}".format, embedding.tolist()))
            quoted = str(name).replace('"', '""')
            file.write(f'"{quoted}",{start},{end},"{values}"\n')
            count += 1
    return count
