"""A workspace's SQLite database, and its format version."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from importlib import resources
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.locks import blocking_lock
from callsift.core.option_names import worded
from callsift.core.units import Integers
from callsift.encoders import Encoder, stored_encoder

FORMAT_VERSION = 2  # migrations/NNN.sql leads to version NNN.
_FILE = "catalogue.sqlite"


class Catalogue:
    """A connection to a workspace's database, which threads can share safely.

    Use `open` to get one for a workspace's folder.
    """

    def __init__(self, file: Path, *, in_memory: bool = False) -> None:
        self.folder = file.parent
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(
            ":memory:" if in_memory else file,
            timeout=60,
            isolation_level=None,
            check_same_thread=False,
        )
        self._connection.row_factory = sqlite3.Row

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / _FILE).exists()

    @classmethod
    def create(cls, folder: Path, encoder: Encoder, framing: Framing) -> None:
        """Create a folder's catalogue, unless it has one. It appears whole or not at all."""
        with blocking_lock(folder, "create"):
            if cls.exists(folder):
                return
            draft = folder / f"{_FILE}.part"
            draft.unlink(missing_ok=True)
            with closing(cls(draft)) as catalogue:
                catalogue._migrate()
                catalogue.configure(encoder, framing)
            cls.adopt(draft)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open a workspace's catalogue, and bring it up to the current format."""
        if not cls.exists(folder):
            raise CallsiftError(
                f"There is no workspace at {folder}. Make one with `callsift embed FOLDER`, or "
                + worded("give the path of yours.", "name yours with --workspace.")
            )
        catalogue = cls(folder / _FILE)
        try:
            catalogue._migrate()
        except BaseException:
            catalogue.close()
            raise
        return catalogue

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """Run one SQL statement with these parameters, and return all its rows."""
        with self._lock, self._explaining_errors():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn a fault of the file or its drive into an error that names the remedy."""
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # These are our faults, not the user's.
        except sqlite3.DatabaseError as error:
            raise CallsiftError(
                f"Cannot use {self.folder / _FILE}: {error}. Check that its drive is "
                "connected, writable and not full; if the file is damaged, restore a backup."
            ) from error

    def value(self, sql: str, *values: object) -> Any:
        """Run a statement, and return the first column of its first row, or None without rows."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def integers(self, sql: str) -> Integers:
        """Return a query's integers as a (columns, rows) array, keeping no object for each row."""
        with self._lock, self._explaining_errors():
            cursor = self._connection.execute(sql)
            values = np.fromiter(chain.from_iterable(cursor), np.int64)
            return np.ascontiguousarray(values.reshape(-1, len(cursor.description)).T)

    def transaction(self) -> AbstractContextManager[None]:
        """Make a block's writes all or nothing. A nested block joins the outer transaction."""
        return self._transaction("BEGIN IMMEDIATE")

    def snapshot(self) -> AbstractContextManager[None]:
        """Let a block read one moment's state, without holding up another process's writes."""
        return self._transaction("BEGIN")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.rows(begin)
            try:
                yield
                self.rows("COMMIT")
            finally:
                self._connection.rollback()

    def data_version(self) -> int:
        """Return a number that changes whenever another process has written."""
        return int(self.value("PRAGMA data_version"))

    def setting(self, name: str) -> str | None:
        """Return a stored setting, or None if it was never set."""
        value: str | None = self.value("SELECT value FROM settings WHERE name = ?", name)
        return value

    def set(self, name: str, value: str) -> None:
        """Store a setting, in place of any earlier value."""
        self.rows("REPLACE INTO settings VALUES (?, ?)", name, value)

    def copy_to(self, file: Path) -> None:
        """Write one moment's state to a file, replacing it. Others may write meanwhile."""
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        self.rows("VACUUM INTO ?", str(file))

    def scratch_copy(self) -> Self:
        """Return a copy in memory that has no verdicts, tasks or rounds, to try things on."""
        scratch = type(self)(self.folder / _FILE, in_memory=True)
        with self._lock:
            self._connection.backup(scratch._connection)
        scratch.rows("DROP TRIGGER verdicts_are_never_deleted")
        for table in ("verdicts", "annotators_left_out", "tasks", "rounds", "table_changes"):
            scratch.rows(f"DELETE FROM {table}")
        return scratch

    @classmethod
    def adopt(cls, draft: Path) -> None:
        """Make a finished file the catalogue of its folder."""
        with closing(cls(draft)) as catalogue:
            catalogue.rows("PRAGMA journal_mode = WAL")
        draft.replace(draft.with_name(_FILE))

    @property
    def encoder(self) -> Encoder:
        return stored_encoder(self.setting("encoder") or "")

    @property
    def framing(self) -> Framing:
        overlap, speed = (float(self.setting(name) or "") for name in ("overlap", "speed"))
        return self.encoder.framing(overlap, speed)

    def configure(self, encoder: Encoder, framing: Framing) -> None:
        """Store the encoder and the framing that the workspace uses."""
        values = {"encoder": encoder.key, "overlap": framing.overlap, "speed": framing.speed}
        with self.transaction():
            for name, value in values.items():
                self.set(name, str(value))

    def has_segments(self) -> bool:
        return bool(self.value("SELECT 1 FROM recordings WHERE duration_us > 0 LIMIT 1"))

    def has_examples(self) -> bool:
        return bool(self.value("SELECT 1 FROM examples LIMIT 1"))

    def _migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise CallsiftError(
                f"The workspace {self.folder} has format {version}, from a newer callsift; this "
                f"one reads up to format {FORMAT_VERSION}. Upgrade callsift to open it."
            )
        self.rows("PRAGMA foreign_keys = ON")
        if version == FORMAT_VERSION:
            return
        with blocking_lock(self.folder, "migrate"), self._explaining_errors():
            for step in range(self.value("PRAGMA user_version") + 1, FORMAT_VERSION + 1):
                script = resources.files(__package__).joinpath(f"migrations/{step:03}.sql")
                self._connection.executescript(
                    f"BEGIN; {script.read_text('utf-8')} PRAGMA user_version = {step}; COMMIT;"
                )
