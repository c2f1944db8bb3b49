"""Targets' examples. A removed one stays for the tasks and rounds that used it."""

import hashlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Example, Sound, Target
from callsift.core.text import checked_name, fold, quoted_list
from callsift.core.units import SECOND, Floats
from callsift.store.catalogue import Catalogue


def add(
    catalogue: Catalogue, target: Target, source: Path, sound: Sound, embedding: Floats
) -> bool:
    """Store an example, or restore it if it was removed. Return False if it was there already."""
    samples = sound.samples.astype("<f4").tobytes()
    name = f"{source.name}@{sound.start_us / SECOND:.10g}".removesuffix("@0")
    return bool(
        catalogue.rows(
            """INSERT INTO examples
               (target, name, source, start_us, sample_rate, digest, embedding, samples)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT (target, digest) DO UPDATE SET removed = 0 WHERE removed RETURNING id""",
            target.id,
            name,
            str(source),
            sound.start_us,
            sound.rate,
            hashlib.sha256(samples).hexdigest(),
            embedding.astype("<f4").tobytes(),
            samples,
        )
    )


def of(catalogue: Catalogue, target: Target, ids: Collection[int] | None = None) -> list[Example]:
    """Return a target's current examples, or those with these ids even if they were removed."""
    rows = catalogue.rows(
        """SELECT id, name, source, start_us, embedding, removed FROM examples
           WHERE target = ? ORDER BY id""",
        target.id,
    )
    return [
        Example(
            id=example_id,
            name=name,
            source=Path(source),
            start_us=start_us,
            embedding=np.frombuffer(embedding, "<f4"),
        )
        for example_id, name, source, start_us, embedding, removed in rows
        if (not removed if ids is None else example_id in ids)
    ]


def named(catalogue: Catalogue, target: Target, name: str) -> Example:
    """Return the one example of a target that has this number or name, or raise."""
    current = of(catalogue, target)
    found = [each for each in current if str(each.id) == name.strip()]
    match found or [each for each in current if fold(each.name) == fold(name)]:
        case [only]:
            return only
    raise CallsiftError(
        f"'{name}' is not one example of '{target.name}'. Give its number, from "
        f"{quoted_list([f'{each.id}: {each.name}' for each in current], 20)}."
    )


def rename(catalogue: Catalogue, example: Example, name: str) -> None:
    catalogue.rows(
        "UPDATE examples SET name = ? WHERE id = ?", checked_name(name, "clip"), example.id
    )


def remove(catalogue: Catalogue, target: Target, example: Example) -> None:
    """Hide an example, unless it is its target's last."""
    with catalogue.transaction():
        if len(of(catalogue, target)) == 1:
            raise CallsiftError(f"That is the last example of '{target.name}'. Add another first.")
        catalogue.rows("UPDATE examples SET removed = 1 WHERE id = ?", example.id)


def sound(catalogue: Catalogue, example: int) -> Sound:
    """Return the stored audio of the example with this id."""
    samples, rate, start_us = catalogue.rows(
        "SELECT samples, sample_rate, start_us FROM examples WHERE id = ?", example
    )[0]
    return Sound(np.frombuffer(samples, "<f4"), rate, start_us)


def ids(catalogue: Catalogue) -> list[int]:
    """Return the ids of every target's examples, including the removed ones."""
    return [number for (number,) in catalogue.rows("SELECT id FROM examples")]


def set_embedding(catalogue: Catalogue, example: int, embedding: Floats) -> None:
    sql = "UPDATE examples SET embedding = ? WHERE id = ?"
    catalogue.rows(sql, embedding.astype("<f4").tobytes(), example)
