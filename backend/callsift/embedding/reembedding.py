"""Embedding again into a new workspace, which keeps everything that people made in the old one."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.framing import Framing
from callsift.core.nouns import RecordingRole, Sound
from callsift.core.selection import Hours
from callsift.core.units import to_samples
from callsift.embedding import pipeline
from callsift.embedding.discovery import FoundFiles
from callsift.embedding.examples import embedding_of
from callsift.embedding.options import EmbedOptions, EmbedResult
from callsift.encoders import Encode, Encoder
from callsift.store import examples, maintenance, recordings
from callsift.store.catalogue import Catalogue


def reembed(
    old: Catalogue, folder: Path, encoder: Encoder, framing: Framing, options: EmbedOptions
) -> EmbedResult:
    """Embed the recordings of `old` into a workspace in `folder`, or resume doing so.

    Labelled clips are embedded too, but the result counts only the archive.
    """
    encode = encoder.load("cpu" if options.cluster else options.device)
    if not Catalogue.exists(folder):
        _create_from(old, folder, encoder, framing, encode)
    with closing(Catalogue.open(folder)) as new:
        is_from_old = new.setting("reembedded from") == str(old.folder)
        if not is_from_old or (new.encoder, new.framing) != (encoder, framing):
            raise CallsiftError(f"{folder} is another workspace. Choose a new or empty folder.")

        def embed_all(role: RecordingRole, hours: Hours | None) -> EmbedResult:
            found = FoundFiles(
                {each.path: each.path.parent for each in recordings.every(new, role)}
            )
            return pipeline.embed(
                new, encode, replace(options, found=found, role=role, hours=hours)
            )

        of_clips = embed_all(RecordingRole.CLIP, hours=None)
        result = embed_all(RecordingRole.ARCHIVE, options.hours)
    result.unreadable |= of_clips.unreadable
    return result


def _create_from(
    old: Catalogue, folder: Path, encoder: Encoder, framing: Framing, encode: Encode
) -> None:
    """Create the new workspace from a copy of the old catalogue, with its examples embedded."""
    draft = folder / "catalogue.part"
    draft.unlink(missing_ok=True)
    maintenance.require_empty(folder, old)
    old.copy_to(draft)
    with closing(Catalogue(draft)) as new, new.transaction():
        maintenance.forget_embeddings(new)
        new.configure(encoder, framing)
        new.set("reembedded from", str(old.folder))
        for example in examples.ids(new):
            sound = _middle(examples.sound(new, example), framing)
            examples.set_embedding(new, example, embedding_of(sound, framing, encode))
    Catalogue.adopt(draft)


def _middle(sound: Sound, framing: Framing) -> Sound:
    """Trim the start of a sound that is longer than a segment, so that its middle is embedded."""
    surplus = max(0, len(sound.samples) - to_samples(framing.length_us, sound.rate))
    return replace(sound, samples=sound.samples[surplus // 2 :])
