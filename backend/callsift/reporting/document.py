"""What a report is made of, whatever it is written as."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from callsift.analysis.tables import DataTable
from callsift.core.errors import MissingDataError
from callsift.core.nouns import Recording, Segment
from callsift.core.units import SECOND

PLACE = ("site", "file", "start_s")
WITH_INTERVAL = ("estimate", "95% from", "to")


def place(segment: Segment, sources: Mapping[int, Recording]) -> tuple[str, str, float]:
    """Return a segment's site, file name and start in seconds, for the `PLACE` columns.

    The file's folders are left out, because reports are passed around.
    """
    source = sources[segment.recording]
    return source.site.name, source.path.name, segment.start_us / SECOND


@dataclass(frozen=True)
class Text:
    """A paragraph. A caveat is set apart, so that readers do not miss it."""

    text: str
    is_caveat: bool = False


@dataclass(frozen=True)
class Table:
    """A table, which is also written as a CSV file.

    Attributes:
        name: The name of its file, without a suffix.
        caption: The text that goes with it on the page.
        columns: The columns' headings.
        rows: Plain values, in which None is a blank.
        shown: Whether the page shows the rows. If not, the table is only offered for download.
    """

    name: str
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    shown: bool = True

    @classmethod
    def of(cls, name: str, caption: str, data: DataTable, shown: bool = True) -> "Table":
        """Give an analysis's table a file name and a caption."""
        return cls(name, caption, data.columns, data.rows, shown)


@dataclass(frozen=True)
class Figure:
    """A drawn figure in two formats. `name` is the name of its files, without a suffix."""

    name: str
    caption: str
    svg: bytes
    png: bytes


@dataclass(frozen=True)
class Clip:
    """A labelled segment to look at and listen to.

    Attributes:
        caption: Its label, its confidence and where it is from.
        note: The note that came with its latest verdict.
        picture: Its spectrogram, or None if the audio cannot be read.
        sound: Its audio as MP3, or None if the audio cannot be read.
        link: The address of the task that its latest verdict was given in.
    """

    caption: str
    note: str | None
    picture: bytes | None
    sound: bytes | None
    link: str | None


@dataclass(frozen=True)
class Gallery:
    """A set of clips under one caption."""

    caption: str
    clips: Sequence[Clip]


Item = Text | Table | Figure | Gallery | MissingDataError


@dataclass(frozen=True)
class Section:
    """A titled part of a report. `subject` names its target, if it is about only one."""

    title: str
    subject: str | None
    items: list[Item] = field(default_factory=list)

    @classmethod
    def of(cls, title: str, subject: str | None, *parts: Callable[[], Iterable[Item]]) -> "Section":
        """Build a section from functions that each yield some of its items.

        If a part raises `MissingDataError`, the error becomes its last item, and the next part
        still runs.
        """
        section = cls(title, subject)
        for part in parts:
            try:
                section.items.extend(part())
            except MissingDataError as missing:
                section.items.append(missing)
        return section
