"""A report as one HTML file that opens offline, with its tables and figures as files beside it."""

import base64
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path

import jinja2

from callsift.core.files import write_atomically
from callsift.core.text import rounded
from callsift.formats import spreadsheets
from callsift.formats.file_names import safe_name, unique_names
from callsift.reporting.document import Figure, Section, Table

_MADE_BY_US = ".written-by-callsift"  # lists the files, so that a new report clears out just those
_MOST_ROWS_INSIDE = 20_000  # for a download; more would make the page too large to open


def html(title: str, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "data": _data,
        "cell": _cell,
        "csv": _csv,
        "kind": lambda item: type(item).__name__,
    }
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    return environment.from_string(template).render(
        title=title,
        sections=list(zip(_prefixes(sections), sections, strict=True)),
        most_rows=_MOST_ROWS_INSIDE,
    )


def write(path: Path, title: str, sections: Sequence[Section]) -> Path:
    """Returns the folder of tables and figures."""
    folder, files = path.with_name(f"{path.stem}_files"), dict(_files(sections))
    with write_atomically(path) as file:
        file.write(html(title, sections).encode())
    earlier = (
        (folder / _MADE_BY_US).read_text("utf-8").splitlines()
        if (folder / _MADE_BY_US).exists()
        else []
    )
    for stale in (each for each in folder.glob("*") if each.name in earlier):
        stale.unlink()
    for name, content in {**files, _MADE_BY_US: "\n".join(files).encode()}.items():
        with write_atomically(folder / name) as file:
            file.write(content)
    return folder


def _prefixes(sections: Sequence[Section]) -> list[str]:
    subjects = list(dict.fromkeys(section.subject for section in sections if section.subject))
    names = dict(zip(subjects, unique_names(map(safe_name, subjects)), strict=True))
    return [f"{names[section.subject]}-" if section.subject else "" for section in sections]


def _files(sections: Sequence[Section]) -> Iterator[tuple[str, bytes]]:
    for prefix, section in zip(_prefixes(sections), sections, strict=True):
        for item in section.items:
            if isinstance(item, Table):
                yield f"{prefix}{item.name}.csv", _csv(item)
            elif isinstance(item, Figure):
                yield f"{prefix}{item.name}.svg", item.svg
                yield f"{prefix}{item.name}.png", item.png


def _csv(table: Table) -> bytes:
    return spreadsheets.text(table.columns, table.rows).encode()


def _data(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _cell(value: object) -> object:
    if isinstance(value, float):
        return rounded(value)
    return f"{value:,}" if isinstance(value, int) else "" if value is None else value
