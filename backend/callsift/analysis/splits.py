"""Distance against the classifier on held-out labels, as in Allen-Ankins et al. (2025)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from callsift.core.errors import MissingDataError
from callsift.core.nouns import Recording, Segment
from callsift.core.option_names import command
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
_FEWEST = 5  # A comparison needs this many positive labels, and as many negative.


@dataclass(frozen=True)
class Comparison:
    """How each method scored a target's labelled segments, over several train-test splits.

    The arrays have shape (labels,), except for `held_out`.

    Attributes:
        segments: The labelled segments.
        sources: Their recordings, by id.
        is_target: Whether each label is positive.
        blocks: The number of each segment's block, such as its night. No split divides a block.
        distances: The Euclidean distance to the nearest example.
        centred: The merit by centred distance to the nearest example. Higher is nearer.
        held_out: The classifier's scores, of shape (splits, labels). A score is NaN where the
            classifier of that split trained on the label.
    """

    segments: list[Segment]
    sources: dict[int, Recording]
    is_target: NDArray[np.bool]
    blocks: Integers
    distances: Floats
    centred: Floats
    held_out: Floats

    def tests(self) -> Iterator[tuple[NDArray[np.bool], dict[str, Floats]]]:
        """Yield, for each split, the truth of its test labels and each method's merits for them."""
        for scores in self.held_out:
            tested = ~np.isnan(scores)
            merits = {
                "Euclidean distance": -self.distances,
                "centred distance": self.centred,
                "classifier": scores,
            }
            yield self.is_target[tested], {name: each[tested] for name, each in merits.items()}

    def mean_held_out(self) -> Floats:
        """Return each label's mean score while held out, or NaN if no split tested it."""
        tested = (~np.isnan(self.held_out)).sum(axis=0)
        return np.asarray(np.nansum(self.held_out, axis=0) / np.where(tested, tested, np.nan))


def compare(catalogue: Catalogue, state: TargetState, split: Split) -> Comparison:
    """Split a target's labels about 70:30 in several ways, and score the smaller side of each.

    `split` says what is kept on one side: each night, each recording or each site.
    """
    archive, is_target = state.archive, state.is_target
    segments = archive.segments(state.ids)
    sources = recordings.by_id(catalogue, (each.recording for each in segments))
    blocks = _blocks(segments, sources, split)
    tests = list(islice(_test_sides(blocks, is_target), REPEATS))
    if min(is_target.sum(), (~is_target).sum()) < _FEWEST or not tests:
        raise MissingDataError(
            f"A 70:30 split needs {_FEWEST} positive and {_FEWEST} negative labels, each kind from "
            f"more than one {split}. There are {is_target.sum()} and {(~is_target).sum()}.",
            command("label", state.target.name),
        )
    rows = archive.rows(state.ids)
    held_out = np.full((len(tests), len(segments)), np.nan, "f4")
    for scores, tested in zip(held_out, tests, strict=True):
        fit = train(
            archive,
            state.example_embeddings,
            state.ids[~tested],
            is_target[~tested],
            SEED,
            unseen=state.ids[tested],
        )
        scores[tested] = Scorer.linear([fit.weights], [fit.bias]).merits(rows)[tested, 0]
    euclidean, centred = state.nearness("euclidean"), state.nearness("centred")
    return Comparison(
        segments=segments,
        sources=sources,
        is_target=is_target,
        blocks=blocks,
        distances=euclidean.scores(euclidean.merits(rows).max(axis=1)),
        centred=centred.merits(rows).max(axis=1),
        held_out=held_out,
    )


def _blocks(segments: Sequence[Segment], sources: dict[int, Recording], split: Split) -> Integers:
    """Number each segment by the block, such as a site's night, that a split must keep whole.

    Clips of one night sound alike, so a split through it would flatter the classifier.
    """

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
    """Yield distinct masks of test labels, in whole blocks, with both labels on each side."""
    rng = np.random.default_rng(SEED)
    sizes = np.bincount(blocks)
    seen = set()
    for _ in range(50 * REPEATS if len(sizes) else 0):
        order = rng.permutation(len(sizes))
        count = np.abs(np.cumsum(sizes[order]) - _TEST_SHARE * len(blocks)).argmin() + 1
        tested = np.isin(blocks, order[:count])
        is_mixed = all(len(set(is_target[side])) == 2 for side in (tested, ~tested))
        if is_mixed and tested.tobytes() not in seen:
            seen.add(tested.tobytes())
            yield tested
