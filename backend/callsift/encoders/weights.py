"""Finding a model's weights on this machine, or downloading them from their makers."""

import hashlib
import logging
import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import platformdirs

from callsift.core.errors import WeightsMissingError
from callsift.core.files import write_whole

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Weights:
    title: str
    licence: str
    url: str  # of a zip file that holds them
    size: int
    sha256: str

    def match(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


def cache_folder() -> Path:
    return Path(os.environ.get("CALLSIFT_CACHE_DIR") or platformdirs.user_cache_path("callsift"))


def fetch(weights: Weights) -> bytes:
    """The weights, known by their checksum under any name, loose or in a zip file."""
    downloads = cache_folder() / "models"
    chosen = Path(os.environ.get("CALLSIFT_MODEL_DIR") or downloads).expanduser().absolute()
    for folder in dict.fromkeys([chosen, downloads]):
        if content := next(filter(weights.match, _in_folder(folder, weights.size)), None):
            return content
    content = _download(weights, chosen)
    with write_whole(downloads / weights.sha256) as file:
        file.write(content)
    return content


def _in_folder(folder: Path, size: int) -> Iterator[bytes]:
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        if path.stat().st_size == size:
            yield path.read_bytes()
        else:
            yield from _in_zip(path, size)


def _in_zip(source: Path | BinaryIO, size: int) -> Iterator[bytes]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield from (archive.read(m) for m in archive.infolist() if m.file_size == size)
    except zipfile.BadZipFile:
        return


def _download(weights: Weights, folder: Path) -> bytes:
    import httpx

    url = weights.url
    if mirror := os.environ.get("CALLSIFT_MODEL_MIRROR"):
        url = f"{mirror.rstrip('/')}/{url.rpartition('/')[2]}"
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response:
            response.raise_for_status()
            log.info("Downloading %s, once. Its licence is %s.", weights.title, weights.licence)
            body = BytesIO(response.read())
        if content := next(filter(weights.match, _in_zip(body, weights.size)), None):
            return content
        cause = "the download had the wrong checksum"
    except httpx.HTTPStatusError as error:
        cause = f"the download was refused with status {error.response.status_code}"
    except httpx.HTTPError:
        cause = "the download could not be reached"
    raise WeightsMissingError(
        f"The {weights.title} weights are not on this machine, and {cause}. Download {weights.url} "
        f"and put it in {folder}, or in a folder that CALLSIFT_MODEL_DIR names."
    )
