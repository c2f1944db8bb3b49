"""Deciding which files must be read, and which of their segments must be embedded."""

from collections.abc import Iterator
from pathlib import Path

from callsift.audio.decoding import LONGEST_DAYS
from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import Recording, RecordingRole
from callsift.core.selection import Selection
from callsift.core.spans import Span, difference, merged
from callsift.core.units import HOUR
from callsift.embedding.batches import Job
from callsift.embedding.options import EmbedOptions, EmbedResult
from callsift.embedding.site_assignment import SiteAssigner
from callsift.store import files, recordings
from callsift.store.catalogue import Catalogue
from callsift.store.files import FileStamp, ProbedFile, UnreadableFile


class JobPlanner:
    """Turns the files that were found into jobs, and corrects their sites and clocks on the way.

    Args:
        catalogue: Knows what has been embedded, and takes the new recordings.
        options: Names the files, and the hours that are wanted.
        result: Each file that needs no work is counted here, under the reason.
    """

    def __init__(self, catalogue: Catalogue, options: EmbedOptions, result: EmbedResult) -> None:
        self._catalogue = catalogue
        self._framing = catalogue.framing
        self._options = options
        self._result = result
        self._site_assigner = SiteAssigner(catalogue, options.site_options, options.found.roots)
        self._site_of: dict[Path, str] = {}
        self._met: set[int] = set()
        self.known = {each.id: each for each in recordings.every(catalogue)}

    def files_to_read(self) -> dict[Path, int]:
        """Return the size of each file that is new, has changed or is only partly embedded."""
        sizes = dict(self._unfinished_files())
        self._site_of = {path: self._site_assigner.site_of(path) for path in sizes}
        self._site_assigner.save()
        return sizes

    def job_for(self, probed: ProbedFile, size: int) -> Job | None:
        """Register a file that has been probed, and return its job if it needs one."""
        path = probed.path
        recording = files.register(self._catalogue, probed, self._site_of[path], self._options.role)
        if recording.path == path:
            recording = self._site_assigner.correct(recording)
        is_first, earlier = recording.id not in self._met, self.known.get(recording.id)
        self._met.add(recording.id)
        remaining = self._remaining(recording)
        if recording.path != path and not (is_first and remaining):
            self._result.copies += 1
        elif not is_first:
            self._result.unchanged += 1
        elif remaining:
            is_clip = recording.role == RecordingRole.CLIP
            return Job(recording.id, path, size, self._framing, remaining, is_clip)
        elif earlier and earlier.path != path:
            self._result.relinked += 1
        else:
            self._count_as_done(recording)
        return None

    def record_unreadable(self) -> None:
        """Store which of the files could not be read, so that `recordings` can list them."""
        found = self._options.found.roots
        failed = (
            UnreadableFile(path, self._site_of.get(path) or self._site_assigner.site_of(path), why)
            for path, why in self._result.unreadable.items()
            if path in found
        )
        files.set_unreadable(self._catalogue, set(found), failed)

    def _unfinished_files(self) -> Iterator[tuple[Path, int]]:
        known_files, unchanged = files.stamps_by_path(self._catalogue), []
        for path in self._options.found.roots:
            try:
                stamp = FileStamp.of(path)
            except OSError as error:
                self._result.unreadable[path] = str(error.strerror).lower()
                continue
            earlier_stamp, number = known_files.get(str(path), (None, 0))
            recording = self.known.get(number) if earlier_stamp == stamp else None
            if not recording or recording.role not in (RecordingRole.ARCHIVE, self._options.role):
                yield path, stamp.size
            elif recording.path == path:
                unchanged.append((recording, stamp.size))
            elif recording.complete and recording.path.exists():
                self._result.copies += 1
            else:
                yield path, stamp.size
        with self._catalogue.transaction():
            corrected = [(self._site_assigner.correct(each), size) for each, size in unchanged]
        for recording, size in corrected:
            if self._remaining(recording):
                yield recording.path, size
            else:
                self._count_as_done(recording)

    def _count_as_done(self, recording: Recording) -> None:
        if not self._options.hours or self._wanted(recording):
            self._result.unchanged += 1
        elif recording.is_timed:
            self._result.outside_hours += 1
        else:
            self._result.untimed += 1

    def _remaining(self, recording: Recording) -> tuple[Span, ...]:
        return difference(self._wanted(recording), recording.covered)

    def _wanted(self, recording: Recording) -> tuple[Span, ...]:
        """Return the numbers of the segments that lie within the wanted hours."""
        if not self._options.hours:
            return ((0, IDS_PER_RECORDING),)
        if not recording.is_timed:
            return ()
        end_us = recording.duration_us if recording.complete else LONGEST_DAYS * 24 * HOUR
        stretches = Selection(hours=self._options.hours).stretches(recording, end_us)
        number = self._framing.number_from
        return merged((number(start_us), number(end_us)) for start_us, end_us, _ in stretches)
