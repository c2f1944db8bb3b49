"""Targets and their examples."""

import hashlib
from pathlib import Path

import numpy as np

from callsift.core.errors import CallsiftError
from callsift.core.nouns import Example, Sound, Target
from callsift.core.text import checked_name, fold
from callsift.core.units import Floats
from callsift.store.catalogue import Catalogue


def every(catalogue: Catalogue) -> list[Target]:
    return [Target(*row) for row in catalogue.rows("SELECT id, name FROM targets ORDER BY id")]


def named(catalogue: Catalogue, name: str) -> Target:
    folded = fold(checked_name(name, "target"))
    if rows := catalogue.rows("SELECT id, name FROM targets WHERE folded_name = ?", folded):
        return Target(*rows[0])
    known = ", ".join(f"'{target.name}'" for target in every(catalogue))
    choose = f"Choose from {known}, or add" if known else "Add"
    raise CallsiftError(
        f"There is no target '{name}'. {choose} it with: callsift add TARGET EXAMPLE"
    )


def create(catalogue: Catalogue, name: str) -> Target:
    """The target of this name, whatever its letter case; made if it is new."""
    name = checked_name(name, "target")
    catalogue.rows(
        "INSERT OR IGNORE INTO targets (name, folded_name) VALUES (?, ?)", name, fold(name)
    )
    return named(catalogue, name)


def add_example(
    catalogue: Catalogue, target: Target, source: Path, sound: Sound, embedding: Floats
) -> bool:
    """Whether it was new."""
    samples = sound.samples.astype("<f4").tobytes()
    return bool(
        catalogue.rows(
            """INSERT OR IGNORE INTO examples
               (target, source, start_us, sample_rate, digest, embedding, samples)
               VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
            *(target.id, str(source), sound.start_us, sound.rate),
            *(hashlib.sha256(samples).hexdigest(), embedding.astype("<f4").tobytes(), samples),
        )
    )


def examples(catalogue: Catalogue, target: Target) -> list[Example]:
    rows = catalogue.rows(
        "SELECT id, source, embedding FROM examples WHERE target = ? ORDER BY id", target.id
    )
    return [Example(row[0], Path(row[1]), np.frombuffer(row[2], "<f4")) for row in rows]


def example_sound(catalogue: Catalogue, example: int) -> Sound:
    samples, rate, start_us = catalogue.rows(
        "SELECT samples, sample_rate, start_us FROM examples WHERE id = ?", example
    )[0]
    return Sound(np.frombuffer(samples, "<f4"), rate, start_us)
