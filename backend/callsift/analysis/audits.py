"""An audit's clips and their labels, ready to estimate from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from callsift.analysis.estimates import Estimates, Numbers
from callsift.core.campaigns import ALREADY_LABELLED, Campaign, Stratum
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Answer, Question, Recording
from callsift.core.option_names import Command
from callsift.core.text import rounded
from callsift.learning import plans
from callsift.learning.state import TargetState
from callsift.ranking.scorers import confidence_of
from callsift.store import campaigns, recordings
from callsift.store.catalogue import Catalogue

_FEWEST_A_STRATUM = 3


@dataclass(frozen=True)
class Audit:
    campaign: Campaign
    strata: list[Stratum]
    clips: list[Question]  # those with labels, and all that had them beforehand
    labels: list[Answer]
    drawn: int
    round: int  # that it judges; 0 if it judges a distance
    sources: dict[int, Recording]

    @property
    def is_distance(self) -> bool:
        """Then the best scores are the lowest."""
        return self.campaign.options.metric == "euclidean"

    @property
    def measure(self) -> str:
        return "confidence" if self.round else "distance" if self.is_distance else "score"

    def scores(self, merits: ArrayLike) -> Numbers:
        """As in the score column of `search`."""
        merits = np.asarray(merits, np.float64)
        return np.sqrt(np.maximum(-merits, 0)) if self.is_distance else merits

    def shown(self, scores: ArrayLike) -> Numbers:
        """As its `measure`."""
        return confidence_of(scores) if self.round else np.asarray(scores, np.float64)

    def threshold(self, merit: float) -> float:
        return float(self.shown(self.scores(merit)))

    def beyond(self, merit: float) -> str:
        side = "at most" if self.is_distance else "at least"
        return f"with {self.measure} {side} {rounded(self.threshold(merit))}"

    def estimates(self, unsure: float = np.nan) -> Estimates:
        values = {Answer.POSITIVE: 1, Answer.NEGATIVE: 0, Answer.UNSURE: unsure}
        numbers, merits = [clip.group for clip in self.clips], [clip.merit for clip in self.clips]
        return Estimates(self.strata, numbers, merits, [values[label] for label in self.labels])


def latest(catalogue: Catalogue, state: TargetState, name: str | None = None) -> Audit:
    """The named audit, or else the newest that has enough verdicts."""
    found = [
        each
        for each in ([campaigns.named(catalogue, name)] if name else campaigns.every(catalogue))
        if campaigns.strata(catalogue, each, state.target)
    ]
    if name and not plans.named(campaigns.named(catalogue, name).options.plan).is_random_sample:
        raise CallsiftError(f"{name} is not an audit. `callsift campaigns` shows which are.")
    for campaign in reversed(found):
        if audit := _answered(catalogue, campaign, state):
            return audit
    if found:
        raise MissingDataError(
            f"The audit {found[-1].name} needs more verdicts: some of its strata have fewer than "
            f"{_FEWEST_A_STRATUM}.",
            Command("serve", found[-1].name),
        )
    raise MissingDataError(
        "Precision and recall for the archive need a random sample, and there is none yet.",
        Command("label", state.target.name, plan="audit"),
    )


def _answered(catalogue: Catalogue, campaign: Campaign, state: TargetState) -> Audit | None:
    listed = campaigns.questions(catalogue, campaign, state.target)
    drawn = [each for each in listed if each.group != ALREADY_LABELLED]
    # The list is shuffled, so as far as it has been asked it is still a random sample. Labels
    # from other plans further down were chosen for their scores, and must wait.
    ours = {verdict.segment for verdict in state.verdicts if verdict.campaign == campaign.id}
    reached = max(
        (place + 1 for place, each in enumerate(drawn) if each.segment in ours), default=0
    )
    while reached < len(drawn) and drawn[reached].segment in state.labels:
        reached += 1
    clips = [each for each in drawn[:reached] if each.segment in state.labels]
    strata = campaigns.strata(catalogue, campaign, state.target)
    for stratum in (each for each in strata if each.number != ALREADY_LABELLED):
        if sum(clip.group == stratum.number for clip in clips) < min(
            _FEWEST_A_STRATUM, stratum.segments
        ):
            return None
    clips += [each for each in listed if each.group == ALREADY_LABELLED]
    labels = [state.label_of(clip.segment) or Answer.UNSURE for clip in clips]
    judged = 0 if campaign.options.metric else listed[0].round
    sources = recordings.by_id(catalogue, (clip.segment.recording for clip in clips))
    return Audit(campaign, strata, clips, labels, len(drawn), judged, sources)
