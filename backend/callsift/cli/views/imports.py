"""Showing what an import took in, and what it left out."""

from collections.abc import Sequence

from callsift.cli.terminal import say
from callsift.core.nouns import Site
from callsift.core.text import counted, fold, quoted_list
from callsift.embedding.inventory import SiteStatus
from callsift.importing.embeddings.importer import ImportedEmbeddings
from callsift.importing.labels.importer import ImportedLabels


def show_imported_sites(described: Sequence[Site], all_sites: Sequence[SiteStatus]) -> None:
    """Count the imported sites, and warn where the table and the recordings do not match."""
    say(f"Imported {counted(len(described), 'site')}.")
    recorded = {fold(site.site): site.site for site in all_sites if site.recordings}
    if unrecorded := [site.name for site in described if fold(site.name) not in recorded]:
        say(f"In the table, but with no recordings yet: {quoted_list(unrecorded)}.", "yellow")
    named = {fold(site.name) for site in described}
    if absent := [name for key, name in recorded.items() if key not in named]:
        say(f"With recordings, but not in the table: {quoted_list(absent)}.", "yellow")


def show_imported_targets(described: list[str], unmatched: list[str]) -> None:
    """Count the targets that were described, and list the names that match no target."""
    say(f"Described {counted(len(described), 'target')}.")
    if unmatched:
        say(
            f"These match no target, so add their examples first: {quoted_list(unmatched, 50)}.",
            "yellow",
        )


def show_imported_labels(result: ImportedLabels) -> None:
    """Count the imported verdicts, and say why any rows were left out."""
    total = result.positives + result.negatives + result.unsure
    unsure = f", {result.unsure:,} unsure" if result.unsure else ""
    say(
        f"Read {counted(total, 'verdict')}: {result.positives:,} positive, "
        f"{result.negatives:,} negative{unsure}. New: {result.new:,}."
    )
    if result.unmatched:
        names = [name for name, _ in result.unmatched.most_common()]
        say(
            f"Not imported, because they match no target: {quoted_list(names, 100)} "
            f"({counted(result.unmatched.total(), 'row')}). Add a target of that name, or say "
            "which it means with --target and --label.",
            "yellow",
        )
    if result.unreviewed:
        say(
            f"Not imported, because nobody has reviewed them: {counted(result.unreviewed, 'row')}. "
            "--trust-detections accepts a machine's word.",
            "yellow",
        )
    if result.missing:
        say(f"On recordings that are not embedded: {counted(result.missing, 'row')}.", "yellow")


def show_imported_embeddings(result: ImportedEmbeddings) -> None:
    """Count the imported segments, those left out, and the recordings that have no audio."""
    segments = counted(result.segments, "segment")
    say(f"Imported {segments} of {counted(result.recordings, 'recording')}.")
    if result.already:
        say(f"Already in the workspace: {counted(result.already, 'segment')}.")
    if result.silent:
        say(f"Left out as silence or NaN: {counted(result.silent, 'segment')}.")
    if result.without_audio:
        say(
            f"No audio was found for {counted(result.without_audio, 'recording')}. They can be "
            "searched; to hear and label them, import again with --audio FOLDER.",
            "yellow",
        )
