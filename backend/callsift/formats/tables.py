"""Tables as people save them: any separator, a title on top, empty rows, or a workbook."""

import csv
import logging
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from io import StringIO
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING

from callsift.core.errors import CallsiftError
from callsift.core.text import fold, normalised, parse_seconds, quoted_list

if TYPE_CHECKING:
    from pandas import DataFrame

log = logging.getLogger(__name__)

LARGEST_MB = 200
MOST_ROWS = 1_000_000
_LINES_ABOVE_HEADER = 50
_NOTHING = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_NUMERIC = re.compile(r"[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)
_DECORATION = re.compile(r"[(\[]?(-*|s|sec|seconds|k?hz|deg|degrees|°)[)\]]?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_ONE_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_WHOLE_MINUTES = re.compile(r"(\d+:\d\d):00")
_WITH_SECONDS = re.compile(r"\d+:\d\d:(?!00)\d\d")

Lines = list[tuple[int, list[str]]]
"""The rows of a table, each as its line number and its cells."""


class BadRowError(CallsiftError):
    """A row cannot be understood, which stops the whole import."""

    def __init__(self, path: Path, line: int, problem: str) -> None:
        super().__init__(f"{path}, line {line}: {problem} Nothing was imported.")


def heading(cell: str) -> str:
    """Reduce a title to lower-case letters and digits: "Begin Time (s)" gives "begintimes"."""
    return re.sub(r"[\W_]", "", fold(cell))


@dataclass(frozen=True)
class Table:
    """A table that has been split into cells.

    Attributes:
        path: The file that it came from.
        titles: The titles of its columns, as they were typed.
        lines: The rows under the header.
        separator: The character between cells.
    """

    path: Path
    titles: list[str]
    lines: Lines
    separator: str

    @cached_property
    def header(self) -> list[str]:
        """The `heading` of each column."""
        return list(map(heading, self.titles))

    def column(self, *headings: str) -> int | None:
        """Return the index of the first of `headings` that the table has, or None."""
        found = next((each for each in headings if each in self.header), None)
        if self.header.count(found or "?") > 1:
            raise CallsiftError(f"{self.path} has two '{found}' columns. Rename or delete one.")
        return self.header.index(found) if found else None

    def announce_unread(self, read: Iterable[int | None]) -> None:
        """Warn of the columns not among `read`, so that a title that is not understood shows."""
        unread = sorted(set(range(len(self.titles))) - set(read))
        if titles := [self.titles[column].strip() for column in unread if self.header[column]]:
            log.warning("Columns that were not read: %s.", quoted_list(titles, 20))

    def rows(self) -> Iterator["Row"]:
        """Yield the rows, and refuse any that has more values than there are columns."""
        for line, cells in self.lines:
            row = Row(self, line, cells)
            if any(cell.strip() for cell in cells[len(self.header) :]):
                raise row.error(
                    "it has more values than the header has columns. Put quotes round any that "
                    f"holds a '{self.separator}'."
                )
            # Tables that were joined repeat the header, which is not a row.
            if self.header[0] != heading(cells[0]) or self.header != list(map(heading, cells)):
                yield row

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark, "." or ",", if any number in the table shows it beyond doubt."""
        for _, cells in self.lines:
            for cell in cells:
                if number := re.fullmatch(r"-?(\d+)([.,])(\d+)", cell.strip()):
                    whole, mark, fraction = number.groups()
                    if len(fraction) != 3 or whole[0] == "0" or len(whole) > 3:
                        return mark
        return None

    @cached_property
    def shows_seconds(self) -> bool:
        """Whether any cell is a time like 1:15:30, whose seconds are not 00.

        A spreadsheet takes a typed 1:15 for 01:15:00, so the times that it spoils all end in :00.
        """
        every_cell = (cell for _, cells in self.lines for cell in cells)
        return any(_WITH_SECONDS.fullmatch(normalised(cell)) for cell in every_cell)


@dataclass(frozen=True)
class Row:
    """One row of a table. A column of None, which the table lacks, reads as an empty cell."""

    table: Table
    line: int
    cells: list[str]

    def error(self, problem: str) -> BadRowError:
        """Return an error that names this row's file and line."""
        return BadRowError(self.table.path, self.line, problem)

    def text(self, column: int | None) -> str:
        """Return a cell's text, without the ' that keeps a spreadsheet from running it."""
        cell = self.cells[column].strip() if column is not None and column < len(self.cells) else ""
        return re.sub(r"^'(?=[-+=@])", "", cell)

    def optional(self, column: int | None) -> str | None:
        """Return a cell's text, or None if it is empty or a placeholder such as NA."""
        return None if fold(self.text(column)) in _NOTHING else self.text(column)

    def number(self, column: int | None) -> float:
        """Parse a cell as a number, with either decimal mark, and refuse an ambiguous one.

        Thousands may be grouped, a final "s" is ignored, and a percentage is divided by 100.
        """
        typed = self.text(column)
        text = normalised(typed).replace(" ", "").lower().removesuffix("s")
        scale = 100 if text.endswith("%") else 1
        text = text.removesuffix("%")
        group = _ONE_GROUP.fullmatch(text)
        if group and (group[1], self.table.decimal_mark) in ((",", None), (".", ",")):
            raise self.error(
                f"'{typed}' could be {text.replace(',', '.')} or {text.replace(group[1], '')}. "
                "Write the one that is meant."
            )
        if _GROUPED.fullmatch(text) and ("." in text or self.table.decimal_mark == "."):
            text = text.replace(",", "")
        elif "," in text:
            text = text.replace(".", "").replace(",", ".")
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            raise self.error(f"{self._described(column)} is not a number.")
        return float(text) / scale

    def seconds(self, column: int | None) -> float:
        """Parse a cell as a time within a recording, in seconds or like 1:15."""
        text = normalised(self.text(column))
        value = parse_seconds(text) if ":" in text else None
        if value and (short := _WHOLE_MINUTES.fullmatch(text)) and not self.table.shows_seconds:
            raise self.error(
                f"{self._described(column)} could be {value:g} s, or {short[1]} in minutes and "
                "seconds that a spreadsheet took for hours and minutes. Write times in seconds."
            )
        if value is None:
            value = self.number(column)
        if not 0 <= value < 1e9:
            raise self.error(f"{self._described(column)} is not a time within a recording.")
        return value

    def _described(self, column: int | None) -> str:
        title = self.table.titles[column or 0].strip()
        place = f"under '{title}'" if title else f"in column {(column or 0) + 1}"
        return f"'{self.text(column)[:40]}', {place},"


def read(path: Path, is_header: Callable[[set[str]], bool]) -> Table | None:
    """Return the table under the first row that passes for its header, or None if none does.

    Args:
        path: A text file with tabs, commas or semicolons between its cells, or a workbook.
        is_header: Says whether a row is the header, given the `heading` of each of its cells.
    """
    found = (
        Table(path, titles, _limited(path, lines), separator)
        for separator, lines in _candidate_splits(path)
        if (titles := _titles(lines, is_header))
    )
    table = next(found, None)
    if _is_workbook(path) and next(found, None):
        log.warning(
            "%s has such a table on several sheets, and only the first was read. Save each of the "
            "others as a file of its own.",
            path,
        )
    return table


def from_frame(frame: "DataFrame") -> Table:
    """Take a DataFrame as the table that it would be if it were saved in the current folder."""
    path = Path("DataFrame")
    # An index that was made from a column, such as `file`, is that column still.
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame])
    rows = frame.astype(object).where(frame.notna(), "").itertuples(index=False)
    lines = ((line, list(map(_as_typed, cells))) for line, cells in enumerate(rows, 2))
    filled = ((line, cells) for line, cells in lines if any(cells))
    return Table(path, list(map(str, frame.columns)), _limited(path, filled), ",")


def read_headless(path: Path, columns: int) -> Table | None:
    """Return a table that has no header and whose rows start with two numbers, or None.

    Args:
        path: The file to read.
        columns: The most cells that a row may have.
    """
    for separator, lines in _candidate_splits(path):
        top = list(islice(lines, _LINES_ABOVE_HEADER))
        if not top or any(_leading_numbers(cells) == 2 for _, cells in top):
            below_titles = chain(dropwhile(lambda line: _is_title(line[1]), top), lines)
            return Table(path, [""] * columns, _limited(path, below_titles), separator)
    return None


def _leading_numbers(cells: list[str]) -> int:
    """Count the numbers among a row's first two cells."""
    return sum(bool(_NUMERIC.fullmatch(normalised(cell))) for cell in cells[:2])


def _is_title(cells: list[str]) -> bool:
    """Say whether a row at the top of a table without a header is a title, rather than data."""
    numbers = _leading_numbers(cells)
    # A row with only one number is a bad row if it has a label too, and otherwise a title.
    return numbers == 0 or (numbers == 1 and len(cells) < 3)


def _titles(
    lines: Iterator[tuple[int, list[str]]], is_header: Callable[[set[str]], bool]
) -> list[str] | None:
    """Consume `lines` up to and including the header, and return its cells if there is one."""
    with suppress(BadRowError):  # With the wrong separator, good quotes look bad.
        for _, cells in islice(lines, _LINES_ABOVE_HEADER):
            if is_header(set(map(heading, cells))):
                return cells
    return None


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _text_of(path: Path) -> str:
    try:
        return _checked_size(path).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise CallsiftError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as an .xlsx workbook."
        ) from None


def _candidate_splits(path: Path) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Yield each separator to try with the lines that it gives, or each sheet of a workbook."""
    if _is_workbook(path):
        yield from ((",", sheet) for sheet in _sheets(path))
    else:
        text = _text_of(path)
        yield from ((separator, _split(path, text, separator)) for separator in "\t,;")


def _split(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that has content."""
    read = partial(csv.reader, delimiter=separator, skipinitialspace=separator != "\t")
    lines = StringIO(text).readlines()
    reader = read(lines)
    line = 1
    try:
        for cells in reader:
            if any("\n" in cell for cell in cells):
                # This is a long note, or an unclosed quote, which a strict reading refuses.
                list(read(lines[line - 1 : reader.line_num], strict=True))
                if separator == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
                    raise csv.Error  # Raven and Audacity write a ditto mark as it is typed.
            if _has_content(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise BadRowError(
            path, line, "it has a quote that is not closed, or is too long."
        ) from None


def _sheets(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(_checked_size(path)) as packed:
            _require_within_limit(path, sum(member.file_size for member in packed.infolist()))
        with CalamineWorkbook.from_path(path) as book:
            for name in book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = enumerate(sheet.iter_rows(), 1)
                typed = ((line, list(map(_as_typed, cells))) for line, cells in rows)
                yield ((line, cells) for line, cells in typed if _has_content(cells))
    except (zipfile.BadZipFile, CalamineError):
        raise CallsiftError(f"{path} is not a readable workbook. Save it again as .xlsx.") from None


def _has_content(cells: list[str]) -> bool:
    """Say whether a row is more than empty cells, units or a rule of dashes."""
    return not all(_DECORATION.fullmatch(cell.strip()) for cell in cells)


def _as_typed(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _checked_size(path: Path) -> Path:
    _require_within_limit(path, path.stat().st_size)
    return path


def _require_within_limit(path: Path, size: int) -> None:
    if size > LARGEST_MB * 1_000_000:
        raise CallsiftError(f"{path} holds more than the limit of {LARGEST_MB} MB. Split it.")


def _limited(path: Path, lines: Iterator[tuple[int, list[str]]]) -> Lines:
    """Collect the lines, and refuse a table that has too many."""
    if len(taken := list(islice(lines, MOST_ROWS + 1))) > MOST_ROWS:
        raise CallsiftError(f"{path} has more than the limit of {MOST_ROWS:,} rows. Split it.")
    return taken
