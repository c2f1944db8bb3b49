"""Which sections a report has, in what order."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from callsift.analysis import audits, presence, splits, surveys
from callsift.analysis.activity import hours_of
from callsift.core.errors import CallsiftError, MissingDataError
from callsift.core.nouns import Site
from callsift.core.option_names import option, written_for_others
from callsift.core.options import Split
from callsift.learning import plans, status
from callsift.learning.detections import THRESHOLD
from callsift.learning.search import train_labelled
from callsift.learning.state import StoredTargetState
from callsift.reporting.document import Item, Section, Text
from callsift.reporting.sections import (
    accuracy,
    activity,
    comparison,
    effort,
    gallery,
    methods,
    occurrence,
    richness,
)
from callsift.store import campaigns
from callsift.store.catalogue import Catalogue

# With more targets than this, a report that had every section would be too large to open.
_MOST_IN_FULL = 5


@dataclass(frozen=True)
class ReportOptions:
    """What a user can choose about a report.

    Attributes:
        campaign: The name of the `best` campaign that rates come from, if there are several.
        audit: The name of the audit to use; the newest by default.
        threshold: The least confidence of a predicted detection.
        precision: A precision to find the threshold for, besides 80%, 90% and 95%.
        split: What the 70:30 split keeps on one side.
    """

    campaign: str | None = None
    audit: str | None = None
    threshold: float = THRESHOLD
    precision: float | None = None
    split: Split = "night"

    def __post_init__(self) -> None:
        is_precision_valid = self.precision is None or 0 < self.precision <= 1
        if not (0 <= self.threshold <= 1 and is_precision_valid):
            raise CallsiftError(
                f"{option('threshold')} and {option('precision')} are from 0 to 1, like 0.9."
            )


class Report:
    """A report on one or more targets. Nothing is worked out until `sections` is called."""

    def __init__(
        self, catalogue: Catalogue, states: Sequence[StoredTargetState], options: ReportOptions
    ) -> None:
        has_defaults = options.threshold == THRESHOLD and options.split == "night"
        if len(states) > _MOST_IN_FULL and not has_defaults:
            raise CallsiftError(
                f"{option('threshold')} and {option('split')} are for sections that a report on "
                f"more than {_MOST_IN_FULL} targets leaves out. Report on fewer."
            )
        self._catalogue = catalogue
        self._states = states
        self._options = options
        self._campaigns = campaigns.every(catalogue)
        self._survey = cache(lambda: surveys.read(catalogue, states, options.campaign))
        self._hours = cache(lambda: hours_of(catalogue))
        self.title = ", ".join(state.target.name for state in states)
        if len(states) > _MOST_IN_FULL:
            self.title = f"{len(states)} targets"

    def sections(self) -> list[Section]:
        """Work out every section, in order."""
        with written_for_others():
            return list(self._sections())

    def _sections(self) -> Iterator[Section]:
        catalogue, states = self._catalogue, self._states
        train_labelled(states)
        if len(states) > 1:
            yield Section.of(
                "Richness",
                None,
                lambda: richness.by_site(self._survey(), self._places),
                self._richness_by_month,
            )
        for state in states:
            yield from self._of_target(state)
        people = status.of_annotators(
            catalogue,
            [state.target for state in states],
            states[0].last_verdict,
            states[0].left_out,
        )
        yield Section.of("Annotators", None, lambda: effort.annotators(people, states))
        yield Section.of(
            "Methods", None, lambda: methods.describe(catalogue, states), self._left_out
        )

    def _of_target(self, state: StoredTargetState) -> Iterator[Section]:
        """Yield the sections that are about one target."""
        catalogue, options = self._catalogue, self._options
        name = state.target.name
        precisions = sorted({0.8, 0.9, 0.95, options.precision or 0.8})
        audited = Section.of(
            "Precision and recall in the archive",
            name,
            lambda: accuracy.describe(
                audits.latest(catalogue, state, options.audit), state.train().number, precisions
            ),
        )
        is_in_full = len(self._states) <= _MOST_IN_FULL
        if is_in_full or not isinstance(audited.items[0], MissingDataError):
            yield audited
        survey = None
        with suppress(MissingDataError):
            survey = self._survey() if self._survey().has_sites_of(state.target) else None
        presences = presence.at_sites(catalogue, state, self._places, survey)
        yield Section.of(
            "Where it was confirmed",
            name,
            lambda: occurrence.describe(presences, state, survey),
            lambda: self._why_no_rates(state),
        )
        if not is_in_full:
            return
        yield Section.of(
            "Predicted activity",
            name,
            lambda: activity.describe(state, self._hours(), options.threshold),
        )
        compared = cache(lambda: splits.compare(catalogue, state, options.split))
        origins: dict[int | None, str] = {
            None: "imported",
            **{each.id: plans.named(each.options.plan).origin for each in self._campaigns},
        }
        yield Section.of(
            "Distance against the classifier",
            name,
            lambda: comparison.describe(compared(), state, origins, options.split),
        )
        held_out = None
        with suppress(MissingDataError):
            held_out = compared().mean_held_out()
        yield Section.of(
            "Progress",
            name,
            lambda: effort.progress(state, {each.id: each.name for each in self._campaigns}),
        )
        yield Section.of("Clips", name, lambda: gallery.describe(catalogue, state, held_out))

    @cached_property
    def _places(self) -> dict[Site, bool]:
        return presence.recorded_by_site(self._catalogue)

    def _richness_by_month(self) -> Iterator[Item]:
        try:
            survey = self._survey()
        except MissingDataError:
            return  # The part on richness by site has already said what is missing.
        yield from richness.by_month(survey)

    def _why_no_rates(self, state: StoredTargetState) -> Iterator[Item]:
        """Raise the reason why a target has no rates, if it has none. This yields no items."""
        survey = self._survey()
        survey.require_sites()
        if state.target not in survey.outcomes or not survey.occasion:
            raise MissingDataError(
                f"{survey.campaign.name} did not ask about this night by night, so has no rates.",
                surveys.survey_command([state.target]),
            )
        yield from ()

    def _left_out(self) -> Iterator[Item]:
        """Yield a caveat if there are too many targets for every section to be included."""
        if len(self._states) > _MOST_IN_FULL:
            yield Text(
                "With so many targets, predicted activity, the comparison with distance, progress "
                "and clips are left out. A report on one target has them.",
                is_caveat=True,
            )
