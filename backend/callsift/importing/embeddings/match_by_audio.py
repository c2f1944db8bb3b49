"""Finding which recording some imported embeddings are of.

A recording is known by its sound. Names only say which files are worth comparing.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath

import numpy as np

from callsift.audio.names import start_from_name
from callsift.core.errors import CallsiftError
from callsift.core.framing import segment_id
from callsift.core.nouns import Recording, RecordingRole
from callsift.core.units import Floats
from callsift.embedding.discovery import discover
from callsift.embedding.likeness import SEGMENTS_COMPARED, embeddings_at, likeness
from callsift.embedding.paths_by_name import PathsByName, as_path
from callsift.embedding.probe import probe
from callsift.embedding.site_assignment import SiteAssigner, SiteOptions
from callsift.encoders import Encode
from callsift.formats.embedding_sources import EmbeddingSource
from callsift.importing.embeddings.sources import Chunk
from callsift.store import files, recordings
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

_MOST_FILES_TRIED = 3


class AudioMatcher:
    """Matches imported embeddings to recordings, by comparing them with the workspace's own.

    Args:
        catalogue: Knows the recordings, and takes new ones.
        encode: Embeds a few segments of each candidate file.
        sources: All the embeddings that are being imported.
        audio: The folder to search for audio. By default it is the one that holds the sources.
        site_options: What the user said about sites and clocks.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        encode: Encode,
        sources: Sequence[EmbeddingSource],
        audio: Path | None,
        site_options: SiteOptions,
    ) -> None:
        self._catalogue = catalogue
        self._encode = encode
        self._archive = Archive(catalogue)
        known = [
            each for each in recordings.every(catalogue) if each.role != RecordingRole.REPLACED
        ]
        self._known = PathsByName((each.path, each) for each in known)
        audio_files = discover([audio or _common_folder([source.path for source in sources])]).roots
        self._audio_files = PathsByName((path, path) for path in audio_files)
        self._stated_paths = {source: _stated_path(source) for source in sources}
        root = _common_folder(list(self._stated_paths.values()))
        roots = {
            path: root if root.parts else path.parents[-1] for path in self._stated_paths.values()
        }
        self.site_assigner = SiteAssigner(catalogue, site_options, audio_files | roots)

    def recording_of(self, source: EmbeddingSource, chunk: Chunk) -> Recording:
        """Return the recording that has the chunk's segments, and create it if it is new."""
        numbers = chunk.numbers[:SEGMENTS_COMPARED]
        imported = chunk.embeddings[:SEGMENTS_COMPARED]
        catalogue = self._catalogue
        stated = self._stated_paths[source]
        stored = self._stored_match(source, numbers, imported)
        if stored and stored.fingerprint:
            return stored
        for path in self._candidate_files(source):
            from_audio = embeddings_at(path, numbers, self._archive.framing, self._encode)
            if likeness(from_audio, imported):
                probed = probe(catalogue, path, stored.id if stored else None)
                return files.register(
                    catalogue, probed, self.site_assigner.site_of(path), RecordingRole.ARCHIVE
                )
            if from_audio is not None and path == stated and not stored:
                raise CallsiftError(
                    f"The embeddings in {source.path} are not what {catalogue.encoder.name} "
                    f"makes of {path}: they come from another model, speed or band-pass, or the "
                    "audio has changed. Embed the audio with `callsift embed` instead."
                )
        if stored:
            return stored
        start = start_from_name(stated.name)
        site = self.site_assigner.site_of(stated)
        recording_id = recordings.create(catalogue, stated, site, start, RecordingRole.ARCHIVE)
        return recordings.get(catalogue, recording_id)

    def _stored_match(
        self, source: EmbeddingSource, numbers: list[int], imported: Floats
    ) -> Recording | None:
        """Return the recording of the same name whose stored embeddings match best, if any do."""
        best_score, found = 0.0, None
        for _, recording in self._known.of(source.recording):
            ids = segment_id(recording.id, 0) + np.array(numbers)
            if (held := self._archive.holds(ids)).any():
                score = likeness(self._archive.rows(ids[held]).embeddings(), imported[held])
                if score > best_score:
                    best_score, found = score, recording
        return found

    def _candidate_files(self, source: EmbeddingSource) -> Iterator[Path]:
        """Yield the files that may be a source's audio, the likeliest first."""
        if self._stated_paths[source].is_file():
            yield self._stated_paths[source]
        yield from [path for _, path in self._audio_files.of(source.recording)][:_MOST_FILES_TRIED]
        known = [each.path for _, each in self._known.of(source.recording) if each.fingerprint]
        yield from known[:_MOST_FILES_TRIED]


def _stated_path(source: EmbeddingSource) -> Path:
    """Return the path at which a source says that its recording is.

    A relative path starts from wherever the other program was run, which is taken to be a folder
    above its output, or else the current one.
    """
    stated = as_path(source.recording)
    if PureWindowsPath(stated).drive:
        return stated
    tried = [folder / stated for folder in (*source.path.parents[:3], Path.cwd())]
    return next((path.resolve() for path in tried if path.is_file()), tried[0])


def _common_folder(paths: Sequence[Path]) -> Path:
    """Return the deepest folder that holds all the paths, or an empty path if none does."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    return Path(*(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)))
