"""Each target's recognisers, one a round."""

import json
import sqlite3
from dataclasses import replace

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Round, Target
from callsift.store.catalogue import Catalogue


def latest(catalogue: Catalogue, target: Target) -> Round | None:
    """Return a target's newest round, or None if it has never been trained."""
    rows = catalogue.rows(
        "SELECT * FROM rounds WHERE target = ? ORDER BY number DESC LIMIT 1", target.id
    )
    return _from_row(rows[0]) if rows else None


def before(catalogue: Catalogue, target: Target, verdict: int) -> Round | None:
    """Return the newest round that had not seen the verdict with this id."""
    sql = "SELECT * FROM rounds WHERE target = ? AND last_verdict < ? ORDER BY number DESC LIMIT 1"
    rows = catalogue.rows(sql, target.id, verdict)
    return _from_row(rows[0]) if rows else None


def numbered(catalogue: Catalogue, target: Target, number: int) -> Round:
    """Return a target's round with this number, or raise with the choices."""
    newest = latest(catalogue, target)
    if not newest or not 1 <= number <= newest.number:
        remedy = f"Choose from 1 to {newest.number}" if newest else "Rounds begin with labelling"
        raise CallsiftError(f"'{target.name}' has no round {number}. {remedy}.")
    sql = "SELECT * FROM rounds WHERE target = ? AND number = ?"
    return _from_row(catalogue.rows(sql, target.id, number)[0])


def append(catalogue: Catalogue, target: Target, trained: Round) -> Round:
    """Store a newly trained round under the next number, and return it.

    Nothing is stored if another process has just stored the same round, or a later one.
    """
    with catalogue.transaction():
        newest = latest(catalogue, target)
        if newest and newest.last_verdict > trained.last_verdict:
            # A round with newer verdicts was stored while this one trained.
            return replace(trained, number=newest.number)
        if newest and newest.basis == trained.basis:
            return newest
        stored = replace(trained, number=newest.number + 1 if newest else 1)
        catalogue.rows(
            "INSERT INTO rounds VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            target.id,
            stored.number,
            stored.weights.astype("<f4").tobytes(),
            stored.bias,
            stored.seed,
            stored.last_verdict,
            stored.basis,
            json.dumps(stored.examples),
            json.dumps(stored.left_out),
            stored.is_threshold_placed,
        )
        return stored


def extend(catalogue: Catalogue, target: Target, number: int, last_verdict: int) -> None:
    """Note that a round still holds after some verdicts that did not train."""
    sql = "UPDATE rounds SET last_verdict = max(last_verdict, ?) WHERE target = ? AND number = ?"
    catalogue.rows(sql, last_verdict, target.id, number)


def _from_row(row: sqlite3.Row) -> Round:
    return Round(
        number=row["number"],
        weights=np.frombuffer(row["weights"], "<f4"),
        bias=row["bias"],
        seed=row["seed"],
        last_verdict=row["last_verdict"],
        basis=row["basis"],
        examples=tuple(json.loads(row["examples"])),
        left_out=tuple(json.loads(row["left_out"])),
        is_threshold_placed=bool(row["is_threshold_placed"]),
    )
