"""The chunks of a WAV file that FFmpeg passes over."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_MOST_CHUNKS = 1000
_LARGEST_METADATA = 1 << 20
_SLACK = 1 << 16  # Some programs leave up to this many bytes of padding or tags at the end.


def metadata(path: Path) -> dict[bytes, bytes]:
    """Return a WAV file's GUANO and Wildlife Acoustics chunks by name. Other formats have none."""
    with path.open("rb") as file:
        return {
            name: file.read(min(size, _LARGEST_METADATA))
            for name, size in _chunks(file)
            if name in (b"guan", b"wamd")
        }


def understates_length(path: Path) -> bool:
    """Say whether a WAV file's audio runs on past its stated end.

    This happens when a battery dies between updates of the header.
    """
    with path.open("rb") as file:
        ends = [(name, file.tell() + size) for name, size in _chunks(file)]
        if not ends:
            return False
        last_name, last_end = ends[-1]
        return last_name == b"data" and last_end + _SLACK < _size(file)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's name and size, with the file positioned at the chunk's content."""
    total = _size(file)
    head = file.read(12)
    if head[:4] not in (b"RIFF", b"RF64") or head[8:] != b"WAVE":
        return
    position = 12
    long_size = 0  # An RF64 file gives the size of its audio in a ds64 chunk.
    name = b""
    for _ in range(_MOST_CHUNKS):
        file.seek(min(position, total))
        if len(header := file.read(8)) < 8:
            return
        after_data = name == b"data"
        name, size = struct.unpack("<4sI", header)
        if not name.strip().replace(b"_", b"").isalnum():
            return
        if after_data and position + size > total:
            return  # This is audio that happens to spell a name.
        if name == b"ds64":
            long_size = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data" and long_size:
            size = long_size
        yield name, size
        position += 8 + size + size % 2


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size
