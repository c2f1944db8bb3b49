"""Which of a workspace's recordings each row of a label table is about."""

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

Mention = tuple[Path, str | None, str | None]  # a table, and a recording's path and SHA-256 in it


def mention(mark: LabelRow) -> Mention:
    return mark.source, mark.recording, mark.fingerprint


class PathMatcher:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        every = recordings.every(catalogue)
        self._recordings = {
            r.id: r for r in every if r.duration_us and r.role != RecordingRole.REPLACED
        }
        self._files = files.known(catalogue)
        self._by_name = PathsByName((each.path, each) for each in self._recordings.values())
        self._sites = {fold(each.site.name) for each in self._recordings.values()}

    def locate(self, mentions: Iterable[Mention]) -> dict[Mention, Recording | str]:
        """Each one's recording, or else what is wrong."""
        found = {each: self._one(*each) for each in mentions}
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
        stamp = FileStamp.of(path)
        earlier, number = self._files.get(str(path), (None, 0))
        if earlier == stamp:
            return self._recordings.get(number)
        fingerprint = files.known_fingerprint(self._catalogue, path, stamp, partial_hash(path))
        known = recordings.with_fingerprint(self._catalogue, fingerprint or sha256(path))
        return self._recordings.get(known.id) if known else None

    @cached_property
    def _by_exported_name(self) -> PathsByName[Recording]:
        """Our own exports replace the letters that some systems forbid, such as $ and [."""
        return PathsByName(
            (Path(recording_file_name(each)), each) for each in self._recordings.values()
        )

    def _one(
        self, table: Path, stated: str | None, digest: str | None
    ) -> tuple[int, Recording | str]:
        is_exported = not stated and ".callsift" in table.suffixes
        namesakes = self._by_exported_name if is_exported else self._by_name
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
            for agreement, each in namesakes.of(stated)
            if not ((on_disk or digest) and each.fingerprint)  # its content is another's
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
