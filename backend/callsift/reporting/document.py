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
    """Without the folders, because reports are passed around."""
    source = sources[segment.recording]
    return source.site.name, source.path.name, segment.start_us / SECOND


@dataclass(frozen=True)
class Text:
    text: str
    is_caveat: bool = False


@dataclass(frozen=True)
class Table:
    name: str  # of its file
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    shown: bool = True  # if not, it is only to download

    @classmethod
    def of(cls, name: str, caption: str, data: DataTable, shown: bool = True) -> "Table":
        """Give an analysis's table a file name and a caption."""
        return cls(name, caption, data.columns, data.rows, shown)


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    svg: bytes
    png: bytes


@dataclass(frozen=True)
class Clip:
    caption: str
    note: str | None
    picture: bytes | None  # None if its audio is away
    sound: bytes | None
    link: str | None


@dataclass(frozen=True)
class Gallery:
    caption: str
    clips: Sequence[Clip]


Item = Text | Table | Figure | Gallery | MissingDataError


@dataclass(frozen=True)
class Section:
    title: str
    subject: str | None  # a target's name
    items: list[Item] = field(default_factory=list)

    @classmethod
    def of(cls, title: str, subject: str | None, *parts: Callable[[], Iterable[Item]]) -> "Section":
        """A part that runs out of data ends by saying so, and the next goes on."""
        section = cls(title, subject)
        for part in parts:
            try:
                section.items.extend(part())
            except MissingDataError as missing:
                section.items.append(missing)
        return section
