"""A new workspace with another encoder, and everything of the old one that people made."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.nouns import RecordingRole, Sound
from callsift.core.units import to_samples
from callsift.embedding import pipeline
from callsift.embedding.discovery import FoundFiles
from callsift.embedding.examples import embedding_of
from callsift.embedding.options import EmbedOptions, EmbedResult
from callsift.encoders import Encode, Encoder
from callsift.store import examples, maintenance, recordings
from callsift.store.catalogue import Catalogue


def reembed(
    old: Catalogue, folder: Path, encoder: Encoder, framing: Framing, order: EmbedOptions
) -> EmbedResult:
    """Run again, it goes on where it stopped."""
    encode = encoder.load("cpu" if order.cluster else order.device)
    if not Catalogue.exists(folder):
        _begin(old, folder, encoder, framing, encode)
    with closing(Catalogue.open(folder)) as new:
        if (new.setting("reembedded from"), new.encoder, new.framing) != (
            str(old.folder),
            encoder,
            framing,
        ):
            raise CallsiftError(f"{folder} is another workspace. Choose a new or empty folder.")
        for role in (RecordingRole.CLIP, RecordingRole.ARCHIVE):
            paths = [each.path for each in recordings.every(new, role)]
            found = FoundFiles({path: path.parent for path in paths})
            hours = order.hours if role == RecordingRole.ARCHIVE else None
            result = pipeline.embed(
                new, encode, replace(order, found=found, role=role, hours=hours)
            )
    return result


def _begin(
    old: Catalogue, folder: Path, encoder: Encoder, framing: Framing, encode: Encode
) -> None:
    (draft := folder / "catalogue.part").unlink(missing_ok=True)
    maintenance.require_empty(folder, old)
    old.copy_to(draft)
    with closing(Catalogue(draft)) as new, new.transaction():
        maintenance.forget_embeddings(new)
        new.configure(encoder, framing)
        new.set("reembedded from", str(old.folder))
        for example in examples.ids(new):
            examples.set_embedding(
                new,
                example,
                embedding_of(_middle(examples.sound(new, example), framing), framing, encode),
            )
    Catalogue.adopt(draft)


def _middle(sound: Sound, framing: Framing) -> Sound:
    surplus = max(0, len(sound.samples) - to_samples(framing.length_us, sound.rate))
    return replace(sound, samples=sound.samples[surplus // 2 :])
