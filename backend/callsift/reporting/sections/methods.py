"""A paragraph for a paper."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from callsift.core.nouns import VERDICTS, Answer
from callsift.core.options import Plan
from callsift.core.text import counted
from callsift.core.units import HOUR, SECOND
from callsift.learning import training
from callsift.learning.knowledge import Knowledge
from callsift.reporting.document import Item, Table, Text
from callsift.store import campaigns, recordings
from callsift.store.catalogue import Catalogue

_PAPER = (
    "Allen-Ankins, S., Hoefer, S., Bartholomew, J., Brodie, S. & Schwarzkopf, L. (2025). The use "
    "of BirdNET embeddings as a fast solution to find novel sound classes in audio recordings. "
    "Frontiers in Ecology and Evolution 12, 1409407."
)
_CAMPAIGNS = {
    Plan.BEST: "The best segments of a frozen ranking ({}) were checked in shuffled order.",
    Plan.PRESENCE: "Rankings were checked down to their first positive ({}).",
    Plan.AUDIT: "A random sample ({}), stratified by score, was checked blind. Estimates "
    "are weighted by its design, with 95% intervals from a stratified Bayesian bootstrap, "
    "each bound widened by one unfavourable clip in the heaviest stratum.",
}


def describe(catalogue: Catalogue, knowledge: Sequence[Knowledge]) -> Iterator[Item]:
    encoder, framing = catalogue.encoder, catalogue.framing
    count, duration_us, segments = recordings.totals(catalogue)
    given = [v for known in knowledge for v in known.verdicts if v.answer in VERDICTS]
    imported = sum(verdict.campaign is None for verdict in given)
    people = {verdict.annotator for verdict in given if verdict.campaign}
    checksum = f" (weights SHA-256 {encoder.sha256})" if encoder.sha256 else ""
    speed = f", played at {framing.speed:g} times their speed," if framing.speed != 1 else ""
    sentences = [
        f"With callsift {version('callsift')}, {counted(count, 'recording')} "
        f"({duration_us / HOUR:,.2f} h) were cut into {segments:,} segments of "
        f"{framing.length_us / SECOND:g} s, one every {framing.step_us / SECOND:g} "
        f"s{speed or ','} and "
        f"embedded with {encoder.name}{checksum} at 8 bits a value.",
        "Following Allen-Ankins et al. (2025), the segments were searched from "
        f"{counted(sum(len(known.examples) for known in knowledge), 'example')} of "
        f"{counted(len(knowledge), 'target sound')}.",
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
        if how := _CAMPAIGNS.get(campaign.brief.plan):
            sentences.append(how.format(campaign.brief))
    yield Text(" ".join(sentences))
    rows = [
        (
            *(
                known.target.name,
                known.target.taxon,
                len(known.examples),
                known.round.number if known.has_labels else None,
            ),
            *map(
                list(known.labels.values()).count, (Answer.POSITIVE, Answer.NEGATIVE, Answer.UNSURE)
            ),
        )
        for known in knowledge
    ]
    columns = ["target", "taxon", "examples", "round", "positive", "negative", "unsure"]
    yield Table("targets", "Labels, and the round that this report uses.", columns, rows)
    yield from map(
        Text,
        filter(
            None,
            [
                _PAPER,
                encoder.citation,
                encoder.licence
                and f"The weights of {encoder.name} are licensed {encoder.licence}.",
            ],
        ),
    )
