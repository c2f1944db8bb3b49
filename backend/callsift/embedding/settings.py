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
    """What was asked for, and for the rest what the workspace has or would be created with."""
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
    if (encoder, framing) != (catalogue.encoder, catalogue.framing):
        with shards.writing(catalogue), catalogue.transaction():  # no embed is using the old ones
            _require_compatible(catalogue, encoder, framing)
            catalogue.configure(encoder, framing)


def _require_compatible(catalogue: Catalogue, encoder: Encoder, framing: Framing) -> None:
    stored, earlier, has_segments = catalogue.encoder, catalogue.framing, catalogue.has_segments()
    if not has_segments and not catalogue.has_examples():
        return
    if encoder != stored:
        held, asked = (
            f"{stored.name} embeddings",
            f"those of {'another ' * (encoder.name == stored.name)}{encoder.name}",
        )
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
