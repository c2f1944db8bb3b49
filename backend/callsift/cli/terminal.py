"""Tables on stdout, messages and progress on stderr. Users' text is never markup or a formula."""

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
    """File names can hold newlines and escape codes."""
    return Text(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(value)), style)


def say(message: object, style: str = "") -> None:
    messages.print(plain(message, style), soft_wrap=not messages.is_terminal)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record), "yellow" if record.levelno >= logging.WARNING else "")


def show_log() -> None:
    log = logging.getLogger("callsift")
    log.handlers, log.propagate = [_Handler()], False
    log.setLevel(logging.INFO)


def is_for_people() -> bool:
    return sys.stdout.isatty()


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], console: Console | None = None
) -> None:
    """A column whose name starts with > is set to the right."""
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


def print_records(kind: type, records: Iterable[object], without: str = "") -> None:
    """Dataclasses as CSV."""
    columns = [field.name for field in dataclasses.fields(kind) if field.name != without]
    rows = ([getattr(record, column) for column in columns] for record in records)
    print_csv(columns, rows)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the share done. A log file gets a line for each tenth."""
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
