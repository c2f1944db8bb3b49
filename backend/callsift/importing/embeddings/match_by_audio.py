"""Which recording some imported embeddings are of.

It is known by its sound. Names only say which are worth comparing.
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
    def __init__(
        self,
        catalogue: Catalogue,
        encode: Encode,
        tracks: Sequence[EmbeddingSource],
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
        beside = discover([audio or _common_folder([track.source for track in tracks])]).roots
        self._beside = PathsByName((path, path) for path in beside)
        self._named = {track: _named(track) for track in tracks}
        root = _common_folder(list(self._named.values()))
        roots = {p: root if root.parts else p.parents[-1] for p in self._named.values()}
        self.site_assigner = SiteAssigner(catalogue, site_options, beside | roots)

    def recording(self, track: EmbeddingSource, chunk: Chunk) -> Recording:
        """The one, new or not, that has these segments."""
        numbers, theirs = chunk.numbers[:SEGMENTS_COMPARED], chunk.embeddings[:SEGMENTS_COMPARED]
        catalogue, named = self._catalogue, self._named[track]
        stored = self._stored(track, numbers, theirs)
        if stored and stored.fingerprint:
            return stored
        for path in self._files(track):
            ours = embeddings_at(path, numbers, self._archive.framing, self._encode)
            if likeness(ours, theirs):
                seen = probe(catalogue, path, stored.id if stored else None)
                return files.register(
                    catalogue, seen, self.site_assigner.site_of(path), RecordingRole.ARCHIVE
                )
            if ours is not None and path == named and not stored:
                raise CallsiftError(
                    f"The embeddings in {track.source} are not what {catalogue.encoder.name} makes "
                    f"of {path}: they come from another model, speed or band-pass, or the audio "
                    "has changed. Embed the audio with `callsift embed` instead."
                )
        if stored:
            return stored
        start, site = start_from_name(named.name), self.site_assigner.site_of(named)
        return recordings.get(
            catalogue, recordings.create(catalogue, named, site, start, RecordingRole.ARCHIVE)
        )

    def _stored(
        self, track: EmbeddingSource, numbers: list[int], theirs: Floats
    ) -> Recording | None:
        best, found = 0.0, None
        for _, recording in self._known.of(track.recording):
            ids = segment_id(recording.id, 0) + np.array(numbers)
            if (held := self._archive.holds(ids)).any():
                like = likeness(self._archive.rows(ids[held]).embeddings(), theirs[held])
                best, found = (like, recording) if like > best else (best, found)
        return found

    def _files(self, track: EmbeddingSource) -> Iterator[Path]:
        if self._named[track].is_file():
            yield self._named[track]
        yield from [path for _, path in self._beside.of(track.recording)][:_MOST_FILES_TRIED]
        known = [each.path for _, each in self._known.of(track.recording) if each.fingerprint]
        yield from known[:_MOST_FILES_TRIED]


def _named(track: EmbeddingSource) -> Path:
    """A relative path starts from wherever the other program was run: here, or above its output."""
    stated = as_path(track.recording)
    if PureWindowsPath(stated).drive:
        return stated
    tried = [folder / stated for folder in (*track.source.parents[:3], Path.cwd())]
    return next((path.resolve() for path in tried if path.is_file()), tried[0])


def _common_folder(paths: Sequence[Path]) -> Path:
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    return Path(*(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)))
