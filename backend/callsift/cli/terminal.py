"""Printing tables to stdout, and messages and progress to stderr.

Text that came from users is never treated as markup or as a formula.
"""

import dataclasses
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from callsift.formats import spreadsheets

messages = Console(stderr=True, markup=False, highlight=False, emoji=False)


def plain(value: object, style: str = "") -> Text:
    """Return a value as text that is safe to print, with "?" for each control character.

    File names can hold newlines and escape codes.
    """
    return Text(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(value)), style)


def say(message: object, style: str = "") -> None:
    """Print a message to stderr, in a Rich style such as "yellow"."""
    messages.print(plain(message, style), soft_wrap=not messages.is_terminal)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), "yellow" if record.levelno >= logging.WARNING else "")


def show_log() -> None:
    """Print callsift's log as messages, with warnings in yellow."""
    log = logging.getLogger("callsift")
    log.handlers = [_Handler()]
    log.propagate = False
    log.setLevel(logging.INFO)


def is_for_people() -> bool:
    """Return whether stdout is a terminal, and not a file or a pipe to another program."""
    return sys.stdout.isatty()


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], console: Console | None = None
) -> None:
    """Print a table, to stdout by default. A column whose name starts with ">" is right-aligned."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for column in columns:
        if column.startswith(">"):
            table.add_column(column[1:], justify="right", no_wrap=True)
        else:
            table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(plain("" if cell is None else cell) for cell in row))
    (console or Console()).print(table)


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    spreadsheets.dump(sys.stdout, columns, rows)


def print_table_or_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows as a table on a terminal, and as CSV anywhere else."""
    if is_for_people():
        print_table(columns, rows)
    else:
        print_csv(columns, rows)


def print_records(kind: type, records: Iterable[object], without: str = "") -> None:
    """Print instances of the dataclass `kind` as CSV, leaving out the field named by `without`."""
    columns = [field.name for field in dataclasses.fields(kind) if field.name != without]
    rows = ([getattr(record, column) for column in columns] for record in records)
    print_csv(columns, rows)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Show a progress bar, and yield a function to call with the share that is done.

    If stderr is not a terminal, a line is printed for each tenth instead.
    """
    columns = (
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
    )
    quiet = not messages.is_terminal
    with progress.Progress(*columns, console=messages, transient=True, disable=quiet) as bar:
        task = bar.add_task(title, total=1)

        def update(share: float) -> None:
            state = bar.tasks[0]
            is_new_tenth = int(share * 10) > int(state.completed * 10)
            bar.update(task, completed=share)
            if quiet and is_new_tenth and state.time_remaining and (state.elapsed or 0) > 2:
                say(f"{title}: {share:.0%}, {state.time_remaining:,.0f} s left")

        yield update
