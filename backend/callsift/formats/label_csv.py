"""callsift's own `file,start_s,end_s,label`, and BirdNET-Analyzer's CSV, which is nearly that."""

from collections.abc import Iterator

from callsift.formats.marks import Mark, Marker
from callsift.formats.tables import Table

_FILE = ("file", "filepath", "filename", "path", "recording")
_START = ("starts", "start", "starttime", "starttimes")
_END = ("ends", "end", "endtime", "endtimes")
_LABELS = ("label", "commonname", "scientificname", "species", "speciescode")


def is_header(header: set[str]) -> bool:
    return bool(header & set(_START) and header & set(_END))


def read(table: Table) -> Iterator[Mark]:
    file, start, end = (table.column(*names) for names in (_FILE, _START, _END))
    labels, review = list(map(table.column, _LABELS)), None
    if (target := table.column("target")) is not None:  # from `search`, where label is a verdict
        labels, review = [target], table.column("verdict", "label")
    marker = Marker(table, review=review)
    for row in table.rows():
        if file is not None and not row.text(file):
            raise row.error("it names no recording.")
        times = row.seconds(start), row.seconds(end)
        yield marker.mark(row, row.text(file) or None, *times, *map(row.text, labels))
