"""A workspace's encoder, overlap and speed, which are fixed once anything depends on them."""

from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.encoders import BIRDNET, Encoder, encoder_named
from callsift.store import shards
from callsift.store.catalogue import Catalogue


def chosen(
    catalogue: Catalogue | None,
    model: str | None = None,
    overlap: float | None = None,
    speed: float | None = None,
) -> tuple[Encoder, Framing]:
    """What was asked for, and for the rest what the workspace has or would be created with."""
    stored = catalogue.encoder if catalogue else BIRDNET
    earlier = catalogue.framing if catalogue else stored.framing()
    encoder = encoder_named(model) if model else stored
    framing = encoder.framing(
        earlier.overlap if overlap is None else overlap, earlier.speed if speed is None else speed
    )
    if catalogue and (catalogue.has_segments() or catalogue.has_examples()):
        folder = catalogue.folder
        _require_same(folder, f"{stored.name} embeddings", f"{encoder.name} embeddings")
        _require_same(
            folder,
            f"embeddings at speed {earlier.speed:g}",
            f"embeddings at speed {framing.speed:g}",
        )
        if catalogue.has_segments():
            _require_same(
                folder,
                f"an overlap of {earlier.overlap:g} s",
                f"an overlap of {framing.overlap:g} s",
            )
    return encoder, framing


def settle(catalogue: Catalogue, encoder: Encoder, framing: Framing) -> None:
    if (encoder, framing) != (catalogue.encoder, catalogue.framing):
        with shards.writing(catalogue), catalogue.transaction():  # no embed is using the old ones
            catalogue.configure(*chosen(catalogue, encoder.name, framing.overlap, framing.speed))


def _require_same(workspace: Path, stored: str, asked: str) -> None:
    if stored != asked:
        raise CallsiftError(
            f"{workspace} holds {stored}, which cannot be mixed with {asked}. Choose another "
            "folder with --workspace."
        )
