"""Finding out what a file holds, before any of it is embedded."""

from pathlib import Path

from callsift.audio.decoding import open_audio
from callsift.audio.headers import recording_start
from callsift.core.cluster import Cluster
from callsift.core.errors import UnreadableAudioError
from callsift.core.files import partial_hash, sha256
from callsift.core.framing import IDS_PER_RECORDING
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
        stamp, hash_of_ends = FileStamp.of(path), partial_hash(path)
        fingerprint = files.known_fingerprint(catalogue, path, stamp, hash_of_ends)
        if not fingerprint:
            fingerprint = (
                cluster.executor.submit(sha256, path).result() if cluster else sha256(path)
            )
        start = recording_start(path, audio.tags)
        return ProbedFile(
            path=path,
            stamp=stamp,
            partial_hash=hash_of_ends,
            fingerprint=fingerprint,
            sample_rate=audio.rate,
            start=start,
            imported_as=imported_as,
        )


class FileProber:
    """Probes files, and recognises the audio of embeddings that were imported without it.

    Any thread may use it.
    """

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
        """Return what a file holds, or else the reason why it cannot be read."""
        try:
            return probe(self._catalogue, path, self._imported_as(path), self._cluster)
        except UnreadableAudioError as error:
            return error.reason

    def _imported_as(self, path: Path) -> int | None:
        """Return the id of the recording without audio whose embeddings best match this file."""
        if not (archive := self._archive):
            return None
        best = (0.0, 0)  # This is a likeness and a recording's id.
        embedded = {}
        for _, recording_id in self._waiting.of(str(path)):
            if len(ids := archive.of_recordings([recording_id])[:SEGMENTS_COMPARED]):
                numbers = tuple((ids % IDS_PER_RECORDING).tolist())
                if numbers not in embedded:
                    embedded[numbers] = embeddings_at(
                        path, list(numbers), archive.framing, self._encode
                    )
                score = likeness(embedded[numbers], archive.rows(ids).embeddings())
                best = max(best, (score, recording_id))
        best_score, best_id = best
        return best_id if best_score else None
