"""A paragraph for a paper."""

from collections.abc import Iterator, Sequence

from callsift import __version__
from callsift.core.nouns import VERDICTS, Answer
from callsift.core.text import counted
from callsift.core.units import HOUR, SECOND
from callsift.learning import plans, training
from callsift.learning.state import TargetState
from callsift.reporting.document import Item, Table, Text
from callsift.store import campaigns, recordings
from callsift.store.catalogue import Catalogue

_PAPER = (
    "Allen-Ankins, S., Hoefer, S., Bartholomew, J., Brodie, S. & Schwarzkopf, L. (2025). The use "
    "of BirdNET embeddings as a fast solution to find novel sound classes in audio recordings. "
    "Frontiers in Ecology and Evolution 12, 1409407."
)


def describe(catalogue: Catalogue, states: Sequence[TargetState]) -> Iterator[Item]:
    """Yield a methods paragraph, a table of the targets' labels, and the works to cite."""
    encoder, framing = catalogue.encoder, catalogue.framing
    count, duration_us, segments = recordings.totals(catalogue)
    given = [
        verdict for state in states for verdict in state.verdicts if verdict.answer in VERDICTS
    ]
    imported = sum(verdict.campaign is None for verdict in given)
    people = {verdict.annotator for verdict in given if verdict.campaign}
    checksum = f" (weights SHA-256 {encoder.sha256})" if encoder.sha256 else ""
    speed = f", played at {framing.speed:g} times their speed," if framing.speed != 1 else ""
    sentences = [
        f"With callsift {__version__}, {counted(count, 'recording')} "
        f"({duration_us / HOUR:,.2f} h) were cut into {segments:,} segments of "
        f"{framing.length_us / SECOND:g} s, one every {framing.step_us / SECOND:g} "
        f"s{speed or ','} and "
        f"embedded with {encoder.name}{checksum} at 8 bits a value.",
        "Following Allen-Ankins et al. (2025), the segments were searched from "
        f"{counted(sum(len(state.examples) for state in states), 'example')} of "
        f"{counted(len(states), 'target sound')}.",
    ]
    if people:
        sentences.append(
            f"{counted(len(people), 'annotator')} gave "
            f"{counted(len(given) - imported, 'verdict')} in Label Studio."
        )
    if imported:
        sentences.append(f"{counted(imported, 'verdict')} came from imported labels.")
    if given:
        sentences += [
            "Each segment took the majority verdict, or a reviewer's; ties and unsure clips "
            "were not trained on.",
            training.DESCRIPTION,
        ]
    used = {verdict.campaign for verdict in given}
    for campaign in (each for each in campaigns.every(catalogue) if each.id in used):
        plan = plans.named(campaign.options.plan)
        if plan.method:
            sentences.append(plan.method.format(options=plan.identifying_options(campaign.options)))
    yield Text(" ".join(sentences))
    rows = [_target_row(state) for state in states]
    columns = ["target", "taxon", "examples", "round", "positive", "negative", "unsure"]
    yield Table("targets", "Labels, and the round that this report uses.", columns, rows)
    yield Text(_PAPER)
    if encoder.citation:
        yield Text(encoder.citation)
    if encoder.licence:
        yield Text(f"The weights of {encoder.name} are licensed {encoder.licence}.")


def _target_row(state: TargetState) -> tuple[object, ...]:
    labels = list(state.labels.values())
    return (
        state.target.name,
        state.target.taxon,
        len(state.examples),
        state.round.number if state.has_labels else None,
        labels.count(Answer.POSITIVE),
        labels.count(Answer.NEGATIVE),
        labels.count(Answer.UNSURE),
    )
