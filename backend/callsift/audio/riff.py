"""The chunks of a WAV file that FFmpeg passes over."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_MOST_CHUNKS = 1000
_LARGEST_METADATA = 1 << 20
_SLACK = 1 << 16  # of padding or tags that some programs leave after the last chunk


def metadata(path: Path) -> dict[bytes, bytes]:
    """GUANO and Wildlife Acoustics chunks, by name. Empty for any other kind of file."""
    with path.open("rb") as file:
        return {
            name: file.read(min(size, _LARGEST_METADATA))
            for name, size in _chunks(file)
            if name in (b"guan", b"wamd")
        }


def understates_length(path: Path) -> bool:
    """Whether audio runs on past its stated end, as when a battery dies between header updates."""
    with path.open("rb") as file:
        ends = [(name, file.tell() + size) for name, size in _chunks(file)]
        return bool(ends) and ends[-1][0] == b"data" and ends[-1][1] + _SLACK < _size(file)


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Names and sizes. At each, the file stands at the chunk's content."""
    total, head = _size(file), file.read(12)
    if head[:4] not in (b"RIFF", b"RF64") or head[8:] != b"WAVE":
        return
    position, long_size, name = 12, 0, b""
    for _ in range(_MOST_CHUNKS):
        file.seek(min(position, total))
        if len(header := file.read(8)) < 8:
            return
        after_data = name == b"data"
        name, size = struct.unpack("<4sI", header)
        if not name.strip().replace(b"_", b"").isalnum():
            return
        if after_data and position + size > total:
            return  # audio that happens to spell a name
        if name == b"ds64":
            long_size = int.from_bytes(file.read(16)[8:], "little")
        elif name == b"data" and long_size:
            size = long_size
        yield name, size
        position += 8 + size + size % 2


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size
