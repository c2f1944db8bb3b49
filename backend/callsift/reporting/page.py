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

# This file lists the others that were written, so that a new report clears out only those.
_MANIFEST = ".written-by-callsift"
# A table with more rows is not embedded for download, or the page would be too large to open.
_MOST_ROWS_INSIDE = 20_000


def html(title: str, sections: Sequence[Section]) -> str:
    """Return the report as one page, with its figures, sounds and tables embedded."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "data": _data_url,
        "cell": _cell_text,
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
    """Write the page, and a folder of its tables and figures beside it. Return that folder."""
    folder = path.with_name(f"{path.stem}_files")
    files = dict(_files(sections))
    with write_atomically(path) as file:
        file.write(html(title, sections).encode())
    manifest = folder / _MANIFEST
    earlier = manifest.read_text("utf-8").splitlines() if manifest.exists() else []
    for stale in (each for each in folder.glob("*") if each.name in earlier):
        stale.unlink()
    for name, content in {**files, _MANIFEST: "\n".join(files).encode()}.items():
        with write_atomically(folder / name) as file:
            file.write(content)
    return folder


def _prefixes(sections: Sequence[Section]) -> list[str]:
    """Return the start of each section's file names, which keeps the targets' files apart."""
    subjects = list(dict.fromkeys(section.subject for section in sections if section.subject))
    names = dict(zip(subjects, unique_names(map(safe_name, subjects)), strict=True))
    return [f"{names[section.subject]}-" if section.subject else "" for section in sections]


def _files(sections: Sequence[Section]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of a file for each table, and of two for each figure."""
    for prefix, section in zip(_prefixes(sections), sections, strict=True):
        for item in section.items:
            if isinstance(item, Table):
                yield f"{prefix}{item.name}.csv", _csv(item)
            elif isinstance(item, Figure):
                yield f"{prefix}{item.name}.svg", item.svg
                yield f"{prefix}{item.name}.png", item.png


def _csv(table: Table) -> bytes:
    return spreadsheets.text(table.columns, table.rows).encode()


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _cell_text(value: object) -> object:
    if isinstance(value, float):
        return rounded(value)
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else value
