"""Finding out what a file holds, before any of it is embedded."""

from pathlib import Path

from callsift.audio.decoding import open_audio
from callsift.audio.headers import recording_start
from callsift.core.cluster import Cluster
from callsift.core.errors import UnreadableAudioError
from callsift.core.files import partial_hash, sha256
from callsift.core.framing import IDS_A_RECORDING
from callsift.core.nouns import Recording
from callsift.embedding.likeness import SEGMENTS_COMPARED, embeddings_at, likeness
from callsift.embedding.paths_by_name import PathsByName
from callsift.encoders import Encode
from callsift.store import files
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp, ProbedFile


def probe(
    catalogue: Catalogue, path: Path, imported_as: int | None = None, cluster: Cluster | None = None
) -> ProbedFile:
    """Read a file's fingerprint, sample rate and start time. A cluster does the hashing."""
    with open_audio(path) as audio:
        stamp, ends = FileStamp.of(path), partial_hash(path)
        fingerprint = files.known_fingerprint(catalogue, path, stamp, ends)
        if not fingerprint:
            fingerprint = (
                cluster.executor.submit(sha256, path).result() if cluster else sha256(path)
            )
        start = recording_start(path, audio.tags)
        return ProbedFile(path, stamp, ends, fingerprint, audio.rate, start, imported_as)


class FileProber:
    """Also knows the audio of embeddings that were imported without it. For any thread."""

    def __init__(
        self, catalogue: Catalogue, encode: Encode, known: list[Recording], cluster: Cluster | None
    ) -> None:
        self._catalogue = catalogue
        self._encode = encode
        self._cluster = cluster
        waiting = [(each.path, each.id) for each in known if not each.fingerprint]
        self._waiting = PathsByName(waiting)
        self._archive = Archive(catalogue) if waiting else None

    def probe(self, path: Path) -> ProbedFile | str:
        """What a file holds, or why it cannot be read."""
        try:
            return probe(self._catalogue, path, self._imported_as(path), self._cluster)
        except UnreadableAudioError as error:
            return error.reason

    def _imported_as(self, path: Path) -> int | None:
        if not (archive := self._archive):
            return None
        best, heard = (0.0, 0), {}
        for _, recording in self._waiting.of(str(path)):
            if len(ids := archive.of_recordings([recording])[:SEGMENTS_COMPARED]):
                numbers = tuple((ids % IDS_A_RECORDING).tolist())
                if numbers not in heard:
                    heard[numbers] = embeddings_at(path, [*numbers], archive.framing, self._encode)
                like = likeness(heard[numbers], archive.rows(ids).embeddings())
                best = max(best, (like, recording))
        return best[1] if best[0] else None
