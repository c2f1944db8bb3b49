import sqlite3

import pytest

from callsift import CallsiftError
from callsift.store.catalogue import FORMAT_VERSION, Catalogue


def test_a_newer_format_is_refused_and_left_alone(catalogue):
    catalogue.rows(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    catalogue.close()
    before = (catalogue.folder / "catalogue.sqlite").read_bytes()
    with pytest.raises(CallsiftError, match=r"from a newer callsift.*Upgrade"):
        Catalogue.open(catalogue.folder)
    assert (catalogue.folder / "catalogue.sqlite").read_bytes() == before


def test_a_damaged_catalogue_is_named(tmp_path):
    (tmp_path / "catalogue.sqlite").write_text("not a database, though it is long enough" * 9)
    with pytest.raises(CallsiftError, match=r"catalogue\.sqlite.*backup"):
        Catalogue.open(tmp_path)


def test_a_failed_transaction_leaves_nothing(catalogue):
    def twice():
        with catalogue.transaction():
            for _ in range(2):
                catalogue.rows("INSERT INTO settings VALUES ('name', 'value')")

    with pytest.raises(sqlite3.IntegrityError):
        twice()
    assert catalogue.setting("name") is None
