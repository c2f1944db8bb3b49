"""Finding which of a workspace's recordings each row of a label table is about."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.files import partial_hash, sha256
from callsift.core.nouns import Recording, RecordingRole
from callsift.core.option_names import option
from callsift.core.text import fold
from callsift.embedding.paths_by_name import PathsByName, as_path, parts_of
from callsift.formats.file_names import recording_file_name
from callsift.formats.label_rows import LabelRow
from callsift.formats.labels import recording_named_like
from callsift.store import files, recordings
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp

Mention = tuple[Path, str | None, str | None]
"""A table, and the path and the SHA-256 that it gives for a recording, if it gives them."""


def mention(row: LabelRow) -> Mention:
    """Return what a row says about which recording it is on."""
    return row.source, row.recording, row.fingerprint


class PathMatcher:
    """Finds the embedded recordings that tables mention, by content or else by name."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        every = recordings.every(catalogue)
        self._recordings = {
            each.id: each
            for each in every
            if each.duration_us and each.role != RecordingRole.REPLACED
        }
        self._files = files.stamps_by_path(catalogue)
        self._by_name = PathsByName((each.path, each) for each in self._recordings.values())
        self._sites = {fold(each.site.name) for each in self._recordings.values()}

    def locate(self, mentions: Iterable[Mention]) -> dict[Mention, Recording | str]:
        """Return the recording of each mention, or else text that says what is wrong."""
        found = {each: self._best_match(*each) for each in mentions}
        # Two paths in one table are two recordings, so a name alone cannot give them both one.
        claims: dict[tuple[Path, int], dict[tuple[str, ...], int]] = {}
        for (table, stated, _), (agreement, recording) in found.items():
            if stated and isinstance(recording, Recording):
                claims.setdefault((table, recording.id), {})[tuple(parts_of(stated))] = agreement
        for (table, stated, digest), (agreement, recording) in found.items():
            if stated and isinstance(recording, Recording) and agreement < len(parts_of(stated)):
                rivals = claims[table, recording.id].values()
                if sum(rival >= agreement for rival in rivals) > 1:
                    found[table, stated, digest] = 0, _missing(stated)
        return {each: recording for each, (_, recording) in found.items()}

    def by_content(self, path: Path) -> Recording | None:
        """Return the embedded recording that has this file's content, if there is one."""
        stamp = FileStamp.of(path)
        earlier_stamp, recording_id = self._files.get(str(path), (None, 0))
        if earlier_stamp == stamp:
            return self._recordings.get(recording_id)
        fingerprint = files.known_fingerprint(self._catalogue, path, stamp, partial_hash(path))
        known = recordings.with_fingerprint(self._catalogue, fingerprint or sha256(path))
        return self._recordings.get(known.id) if known else None

    @cached_property
    def _by_exported_name(self) -> PathsByName[Recording]:
        """The recordings by their names in exports, which replace characters such as $ and [.

        Some systems forbid those characters in file names.
        """
        return PathsByName(
            (Path(recording_file_name(each)), each) for each in self._recordings.values()
        )

    def _best_match(
        self, table: Path, stated: str | None, digest: str | None
    ) -> tuple[int, Recording | str]:
        """Return how many parts of the path agree, and the recording or else what is wrong.

        A match by content counts as agreeing in every part.
        """
        is_exported = not stated and ".callsift" in table.suffixes
        by_name = self._by_exported_name if is_exported else self._by_name
        stated = stated or str(table.with_name(recording_named_like(table)))
        if digest and (known := recordings.with_fingerprint(self._catalogue, digest.lower())):
            return len(parts_of(stated)), known
        path = table.parent / as_path(stated)
        on_disk = "\0" not in stated and len(stated) < 1000 and path.is_file()
        if on_disk and not digest and (known := self.by_content(path.resolve())):
            return len(parts_of(stated)), known
        named_sites = self._sites & set(parts_of(stated)[:-1])
        candidates = [
            (agreement, each)
            for agreement, each in by_name.of(stated)
            # Where both contents are known they differ, or they would have matched above.
            if not ((on_disk or digest) and each.fingerprint)
            # A bare name is not enough if the path names another site.
            and not (named_sites and fold(each.site.name) not in named_sites and agreement == 1)
        ]
        if not candidates:
            return 0, _missing(stated)
        if len(candidates) > 1 and candidates[0][0] == candidates[1][0]:
            one, other = (each.path for _, each in candidates[:2])
            raise CallsiftError(
                f"In {table}, '{as_path(stated).name}' could be {one} or {other}. Write its "
                "folder too, keep the table beside its audio, or name the audio with "
                f"{option('recording')}."
            )
        return candidates[0]


def _missing(stated: str) -> str:
    return f"'{as_path(stated).name}' is not an embedded recording"
