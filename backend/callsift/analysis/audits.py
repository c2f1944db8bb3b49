"""An audit's clips and their labels, ready to estimate from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from callsift.analysis.estimates import Estimates, Numbers
from callsift.core.campaigns import ALREADY_LABELLED, Campaign, Stratum
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Answer, Question, Recording
from callsift.core.option_names import command
from callsift.core.text import rounded
from callsift.learning import plans
from callsift.learning.state import TargetState
from callsift.ranking.scorers import confidence_of
from callsift.store import campaigns, recordings
from callsift.store.catalogue import Catalogue

_FEWEST_PER_STRATUM = 3


@dataclass(frozen=True)
class Audit:
    """One target's random sample, as far as it has been answered.

    A segment's place in the ranking is given in three forms. Its merit is higher when it is better.
    Its score is the number that `search` lists. The report shows the `measure`, which for a
    recogniser is the score as a confidence.

    Attributes:
        campaign: The audit's campaign.
        strata: The bands of the ranking that the clips were drawn from.
        clips: The random clips that have labels, then all that were labelled before the audit.
        labels: The label of each clip.
        drawn: How many random clips were drawn, whether or not they have been answered.
        round: The round that the audit judges, or 0 if it judges nearness to the examples.
        sources: The clips' recordings, by id.
    """

    campaign: Campaign
    strata: list[Stratum]
    clips: list[Question]
    labels: list[Answer]
    drawn: int
    round: int
    sources: dict[int, Recording]

    @property
    def is_distance(self) -> bool:
        """Whether the scores are Euclidean distances, so that the lowest is the best."""
        return self.campaign.options.metric == "euclidean"

    @property
    def measure(self) -> str:
        """The name of what the report's thresholds measure: confidence, distance or score."""
        if self.round:
            return "confidence"
        return "distance" if self.is_distance else "score"

    def scores(self, merits: ArrayLike) -> Numbers:
        """Convert merits to the scores that `search` lists."""
        merits = np.asarray(merits, np.float64)
        return np.sqrt(np.maximum(-merits, 0)) if self.is_distance else merits

    def as_measure(self, scores: ArrayLike) -> Numbers:
        """Convert scores to the audit's `measure`."""
        return confidence_of(scores) if self.round else np.asarray(scores, np.float64)

    def threshold(self, merit: float) -> float:
        """Convert one merit to the audit's `measure`."""
        return float(self.as_measure(self.scores(merit)))

    def describe_threshold(self, merit: float) -> str:
        """Describe the segments that reach a merit, like "with confidence at least 0.5"."""
        side = "at most" if self.is_distance else "at least"
        return f"with {self.measure} {side} {rounded(self.threshold(merit))}"

    def estimates(self, unsure: float = np.nan) -> Estimates:
        """Return what the sample says about the archive.

        Args:
            unsure: How an unsure clip counts: 1 as positive, 0 as negative, or NaN as neither.
        """
        values = {Answer.POSITIVE: 1, Answer.NEGATIVE: 0, Answer.UNSURE: unsure}
        return Estimates(
            strata=self.strata,
            stratum_numbers=[clip.group for clip in self.clips],
            merits=[clip.merit for clip in self.clips],
            truth=[values[label] for label in self.labels],
        )


def latest(catalogue: Catalogue, state: TargetState, name: str | None = None) -> Audit:
    """Return the named audit of a target, or else the newest that has enough verdicts."""
    candidates = [
        each
        for each in ([campaigns.named(catalogue, name)] if name else campaigns.every(catalogue))
        if campaigns.strata(catalogue, each, state.target)
    ]
    if name and not plans.named(campaigns.named(catalogue, name).options.plan).is_random_sample:
        raise CallsiftError(f"{name} is not an audit. `callsift campaigns` shows which are.")
    for campaign in reversed(candidates):
        if audit := _answered(catalogue, campaign, state):
            return audit
    if candidates:
        raise MissingDataError(
            f"The audit {candidates[-1].name} needs more verdicts: some of its strata have "
            f"fewer than {_FEWEST_PER_STRATUM}.",
            command("serve", candidates[-1].name),
        )
    raise MissingDataError(
        "Precision and recall for the archive need a random sample, and there is none yet.",
        command("label", state.target.name, plan="audit"),
    )


def _answered(catalogue: Catalogue, campaign: Campaign, state: TargetState) -> Audit | None:
    """Return the audit as far as it is answered, or None if a stratum has too few labels."""
    listed = campaigns.questions(catalogue, campaign, state.target)
    drawn = [each for each in listed if each.group != ALREADY_LABELLED]
    # The list is shuffled, so as far as it has been asked it is still a random sample. Labels
    # from other plans further down were chosen for their scores, and must wait.
    answered = {verdict.segment for verdict in state.verdicts if verdict.campaign == campaign.id}
    reached = max(
        (index + 1 for index, each in enumerate(drawn) if each.segment in answered), default=0
    )
    while reached < len(drawn) and drawn[reached].segment in state.labels:
        reached += 1
    clips = [each for each in drawn[:reached] if each.segment in state.labels]
    strata = campaigns.strata(catalogue, campaign, state.target)
    for stratum in (each for each in strata if each.number != ALREADY_LABELLED):
        labelled = sum(clip.group == stratum.number for clip in clips)
        if labelled < min(_FEWEST_PER_STRATUM, stratum.segments):
            return None
    clips += [each for each in listed if each.group == ALREADY_LABELLED]
    return Audit(
        campaign=campaign,
        strata=strata,
        clips=clips,
        labels=[state.label_of(clip.segment) or Answer.UNSURE for clip in clips],
        drawn=len(drawn),
        round=0 if campaign.options.metric else listed[0].round,
        sources=recordings.by_id(catalogue, (clip.segment.recording for clip in clips)),
    )
