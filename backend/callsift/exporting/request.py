"""What was asked of an export."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from callsift.core.errors import CallsiftError
from callsift.core.files import output_file
from callsift.core.nouns import Round
from callsift.core.option_names import command, option
from callsift.core.options import Layout
from callsift.core.selection import Selection
from callsift.formats.file_names import safe_name, unique_names
from callsift.learning.detections import threshold_warning
from callsift.learning.state import StoredTargetState
from callsift.ranking.groups import divide
from callsift.ranking.scorers import Scorer, recogniser
from callsift.store.catalogue import Catalogue
from callsift.store.pool import Pool

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Query:
    """The targets, and the part of the archive, that a table is wanted for."""

    catalogue: Catalogue
    states: Sequence[StoredTargetState]
    selection: Selection = field(default_factory=Selection)
    threshold: float | None = None  # This is the least confidence of a prediction.
    merge: bool = False
    confirmed: bool = False

    def __post_init__(self) -> None:
        if not 0 <= (self.threshold or 0) <= 1:
            raise CallsiftError(f"{option('threshold')} is a confidence, from 0 to 1.")
        if self.confirmed and self.threshold is not None:
            raise CallsiftError(
                f"{option('threshold')} is for predictions, so it cannot go with "
                f"{option('confirmed', True)}."
            )

    def pool(self) -> Pool:
        """Return the selected segments, and warn of recordings left out for lack of a time."""
        grouping = divide(self.catalogue, self.selection)
        grouping.announce()
        return grouping.pool

    def train(self) -> list[Round]:
        """Return each target's recogniser, which is trained now if it is out of date."""
        if untrained := [state.target.name for state in self.states if not state.has_labels]:
            raise CallsiftError(
                f"'{untrained[0]}' has no labels, so it has no recogniser yet. Run: "
                f"{command('label', untrained[0])}"
            )
        return [state.train() for state in self.states]

    def scorer(self) -> Scorer:
        """Train the recognisers, and return them as one scorer with a vector for each target."""
        return Scorer.joined(list(map(recogniser, self.train())))

    def warn_of_guessed_thresholds(self) -> None:
        for warning in filter(None, map(threshold_warning, self.states)):
            log.warning("%s", warning)


@dataclass(frozen=True, kw_only=True)
class ExportRequest(Query):
    """A query, and where and how to write its result."""

    out: Path
    layout: Layout | None = None
    campaign: str | None = None
    round: int | None = None  # The states are as of this round.

    def given(self) -> list[str]:
        """Name the options that have a value, by their keywords."""
        where = self.selection
        is_given = {
            "threshold": self.threshold is not None,
            "merge": self.merge,
            "confirmed": self.confirmed,
            "layout": self.layout,
            "campaign": self.campaign,
            "round": self.round is not None,
            "site": where.sites,
            "region": where.regions,
            "since": where.since,
            "until": where.until,
            "hours": where.hours,
        }
        return [keyword for keyword, value in is_given.items() if value]

    def file(self, *suffixes: str) -> Path:
        """Return `out`, after checking that it is safe to write in a format with these suffixes."""
        return output_file(self.out, *suffixes)

    def file_for_each(self, *suffixes: str) -> list[Path]:
        """Return the path of a file for each target.

        With one target it is `out`, if that names a file. Otherwise `out` is the files' folder, and
        they take the first of the suffixes.
        """
        if len(self.states) == 1 and self.out.suffix and not self.out.is_dir():
            return [self.file(*suffixes)]
        names = unique_names(safe_name(state.target.name) for state in self.states)
        return [self.out / f"{name}{suffixes[0]}" for name in names]

    def fresh_folder(self, pattern: str) -> Path:
        """Return `out` as a folder, and refuse it if any file in it matches the glob `pattern`.

        People correct exported files by hand, so an earlier export is never written over.
        """
        if next(self.out.rglob(pattern), None):
            raise CallsiftError(
                f"{self.out} holds an earlier export. Move it, or choose another {option('out')}."
            )
        return self.out
