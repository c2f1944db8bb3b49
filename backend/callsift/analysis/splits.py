"""Distance against the classifier on held-out labels, as in Allen-Ankins et al. (2025)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from callsift.core.errors import MissingDataError
from callsift.core.nouns import Recording, Segment
from callsift.core.option_names import Command
from callsift.core.options import Split
from callsift.core.selection import night_of
from callsift.core.units import Floats, Integers
from callsift.learning.state import SEED, TargetState
from callsift.learning.training import train
from callsift.ranking.scorers import Scorer
from callsift.store import recordings
from callsift.store.catalogue import Catalogue

REPEATS = 20
_TEST_SHARE = 0.3
_FEWEST = 5  # labels of each kind


@dataclass(frozen=True)
class Comparison:
    """The arrays have a value for each of the target's labels."""

    segments: list[Segment]
    sources: dict[int, Recording]
    is_target: NDArray[np.bool]
    blocks: Integers  # what is kept together
    distances: Floats  # Euclidean
    centred: Floats
    held_out: Floats  # (splits, labels): the classifier's score, or NaN where it trained

    def tests(self) -> Iterator[tuple[NDArray[np.bool], dict[str, Floats]]]:
        """For each split, the truth and each method's merits."""
        for scores in self.held_out:
            tested = ~np.isnan(scores)
            merits = {
                "Euclidean distance": -self.distances,
                "centred distance": self.centred,
                "classifier": scores,
            }
            yield self.is_target[tested], {name: each[tested] for name, each in merits.items()}

    def mean_held_out(self) -> Floats:
        """NaN for a label that no split tested."""
        tested = (~np.isnan(self.held_out)).sum(axis=0)
        return np.asarray(np.nansum(self.held_out, axis=0) / np.where(tested, tested, np.nan))


def compare(catalogue: Catalogue, state: TargetState, split: Split) -> Comparison:
    archive, is_target = state.archive, state.is_target
    segments = archive.segments(state.ids)
    sources = recordings.by_id(catalogue, (each.recording for each in segments))
    blocks = _blocks(segments, sources, split)
    tests = list(islice(_test_sides(blocks, is_target), REPEATS))
    if min(is_target.sum(), (~is_target).sum()) < _FEWEST or not tests:
        raise MissingDataError(
            f"A 70:30 split needs {_FEWEST} positive and {_FEWEST} negative labels, each kind from "
            f"more than one {split}. There are {is_target.sum()} and {(~is_target).sum()}.",
            Command("label", state.target.name),
        )
    rows, held_out = archive.rows(state.ids), np.full((len(tests), len(segments)), np.nan, "f4")
    for scores, tested in zip(held_out, tests, strict=True):
        kept = state.ids[~tested], is_target[~tested]
        fit = train(archive, state.example_embeddings, *kept, SEED, unseen=state.ids[tested])
        scores[tested] = Scorer.linear([fit.weights], [fit.bias]).merits(rows)[tested, 0]
    euclidean, centred = state.nearness("euclidean"), state.nearness("centred")
    distances = euclidean.scores(euclidean.merits(rows).max(axis=1))
    return Comparison(
        segments, sources, is_target, blocks, distances, centred.merits(rows).max(axis=1), held_out
    )


def _blocks(segments: Sequence[Segment], sources: dict[int, Recording], split: Split) -> Integers:
    """Clips of one night sound alike, so a split through it would flatter the classifier."""

    def block(segment: Segment) -> object:
        source = sources[segment.recording]
        if split == "site":
            return source.site
        if split == "night" and source.is_timed and not source.is_only_utc:
            return source.site, night_of(source.local_time(segment.start_us))
        return source.id

    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(block(each), len(numbers)) for each in segments], np.int64)


def _test_sides(blocks: Integers, is_target: NDArray[np.bool]) -> Iterator[NDArray[np.bool]]:
    """Different ones, of whole blocks, with both kinds of label on each side."""
    rng, sizes, seen = np.random.default_rng(SEED), np.bincount(blocks), set()
    for _ in range(50 * REPEATS if len(sizes) else 0):
        order = rng.permutation(len(sizes))
        count = np.abs(np.cumsum(sizes[order]) - _TEST_SHARE * len(blocks)).argmin() + 1
        tested = np.isin(blocks, order[:count])
        is_mixed = all(len(set(is_target[side])) == 2 for side in (tested, ~tested))
        if is_mixed and tested.tobytes() not in seen:
            seen.add(tested.tobytes())
            yield tested
