"""A workspace's encoder, overlap and speed, which are fixed once anything depends on them."""

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.encoders import BIRDNET, Encoder, encoder_named
from callsift.store import shards
from callsift.store.catalogue import Catalogue


def resolve(
    catalogue: Catalogue | None,
    model: str | None = None,
    overlap: float | None = None,
    speed: float | None = None,
) -> tuple[Encoder, Framing]:
    """Return the encoder and the framing to use, and refuse any that the workspace cannot take.

    What is not asked for stays as the workspace has it, or is the default if `catalogue` is None.
    """
    stored = catalogue.encoder if catalogue else BIRDNET
    earlier = catalogue.framing if catalogue else stored.framing()
    encoder = encoder_named(model) if model and model != stored.name else stored
    framing = encoder.framing(
        earlier.overlap if overlap is None else overlap, earlier.speed if speed is None else speed
    )
    if catalogue:
        _require_compatible(catalogue, encoder, framing)
    return encoder, framing


def save(catalogue: Catalogue, encoder: Encoder, framing: Framing) -> None:
    """Store the encoder and the framing, if they have changed and the workspace can take them."""
    if (encoder, framing) != (catalogue.encoder, catalogue.framing):
        # Being the only writer ensures that no embedding is under way with the old settings.
        with shards.writing(catalogue), catalogue.transaction():
            _require_compatible(catalogue, encoder, framing)
            catalogue.configure(encoder, framing)


def _require_compatible(catalogue: Catalogue, encoder: Encoder, framing: Framing) -> None:
    stored, earlier = catalogue.encoder, catalogue.framing
    has_segments = catalogue.has_segments()
    if not has_segments and not catalogue.has_examples():
        return
    if encoder != stored:
        held = f"{stored.name} embeddings"
        if encoder.name == stored.name:
            asked = f"those of another {encoder.name}"
        else:
            asked = f"those of {encoder.name}"
    elif framing.speed != earlier.speed:
        held, asked = f"embeddings at speed {earlier.speed:g}", f"speed {framing.speed:g}"
    elif has_segments and framing.overlap != earlier.overlap:
        held, asked = f"an overlap of {earlier.overlap:g} s", f"one of {framing.overlap:g} s"
    else:
        return
    raise CallsiftError(
        f"{catalogue.folder} holds {held}, which cannot be mixed with {asked}. Use another "
        "workspace, or `callsift reembed`."
    )
