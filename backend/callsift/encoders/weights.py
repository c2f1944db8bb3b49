"""Finding a model's weights on this machine, or downloading them from their makers."""

import hashlib
import logging
import os
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import platformdirs

from callsift.core.errors import WeightsMissingError
from callsift.core.files import write_atomically

log = logging.getLogger(__name__)

_RETRIES = 2


@dataclass(frozen=True)
class Weights:
    """Where a model's weights are published, and how to recognise them.

    Attributes:
        url: The address of their file, or of a zip file that holds it.
        size: The size of their file in bytes, if known. Without it, zip files are not searched.
        sha256: The checksum of their file.
    """

    title: str
    licence: str
    url: str
    size: int | None
    sha256: str

    def match(self, content: bytes) -> bool:
        """Say whether a file's content is these weights."""
        return hashlib.sha256(content).hexdigest() == self.sha256


def cache_folder() -> Path:
    """Return the folder for downloads and compiled models, which CALLSIFT_CACHE_DIR can name."""
    return Path(os.environ.get("CALLSIFT_CACHE_DIR") or platformdirs.user_cache_path("callsift"))


def model_folders() -> list[Path]:
    """Return the folders to search: CALLSIFT_MODEL_DIR if it is set, then that of downloads."""
    downloads = cache_folder() / "models"
    chosen = Path(os.environ.get("CALLSIFT_MODEL_DIR") or downloads).expanduser()
    return list(dict.fromkeys([chosen.absolute(), downloads.absolute()]))


def is_present(weights: Weights) -> bool:
    """Say whether the weights are on this machine."""
    return _find_local(weights) is not None


def fetch(weights: Weights) -> bytes:
    """Return the weights, downloading them if they are not on this machine.

    They are recognised by their checksum under any name, loose or in a zip file.
    """
    if content := _find_local(weights):
        return content
    content = _download(weights)
    with write_atomically(model_folders()[-1] / weights.sha256) as file:
        file.write(content)
    return content


def _find_local(weights: Weights) -> bytes | None:
    paths = (path for folder in model_folders() for path in sorted(folder.rglob("*")))
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            if content := _extract(file, weights):
                return content
    return None


def _extract(file: BinaryIO, weights: Weights) -> bytes | None:
    """Return the weights if the file is them or is a zip file that holds them, or else None."""

    def candidates() -> Iterator[bytes]:
        if weights.size in (None, file.seek(0, os.SEEK_END)):
            file.seek(0)
            yield file.read()
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            yield from (
                archive.read(member)
                for member in archive.infolist()
                if member.file_size == weights.size
            )

    return next(filter(weights.match, candidates()), None)


def _download(weights: Weights) -> bytes:
    import pooch
    from requests import RequestException

    folder, _, name = weights.url.rpartition("/")
    log.info("Downloading %s, once. Its licence is %s.", weights.title, weights.licence)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            source = pooch.create(
                scratch,
                base_url=os.environ.get("CALLSIFT_MODEL_MIRROR") or folder,
                registry={name: None},  # The checksum is of the weights, which may be in a zip.
                retry_if_failed=_RETRIES,
            )
            with Path(source.fetch(name, progressbar=sys.stderr.isatty())).open("rb") as file:
                if content := _extract(file, weights):
                    return content
        cause = "the download had the wrong checksum"
    except RequestException as error:
        cause = "the download could not be reached"
        if error.response is not None:
            cause = f"the download was refused with status {error.response.status_code}"
    raise WeightsMissingError(
        f"The {weights.title} weights are not on this machine, and {cause}. Download {weights.url} "
        f"and put it in {model_folders()[0]}, or in a folder that CALLSIFT_MODEL_DIR names."
    )
