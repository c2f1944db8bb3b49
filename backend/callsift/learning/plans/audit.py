"""A random sample, stratified by a frozen score. Only this can say how good that scorer is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from callsift.core.campaigns import ALREADY_LABELLED, PlanOptions, Stratum
from callsift.core.errors import CallsiftError
from callsift.core.nouns import Question
from callsift.core.option_names import option
from callsift.core.units import Floats, Integers
from callsift.learning.plans.base import FrozenList, without_segments
from callsift.learning.plans.frozen import FrozenPlan
from callsift.learning.search import scorer_for
from callsift.learning.state import SEED, TargetState
from callsift.ranking import scan
from callsift.ranking.groups import Grouping
from callsift.ranking.scan import Ranking
from callsift.ranking.scorers import Scorer
from callsift.store.archive import Archive
from callsift.store.pool import Pool

_DEFAULT_SIZE, _SMALLEST_SIZE = 300, 50
_FEWEST_A_STRATUM = 10
_EXACT_RANKS = 50_000  # Beyond this rank, strata are bounded by the quantiles of a sample.


class Audit(FrozenPlan):
    """The plan that checks a stratified random sample blind, to estimate precision and recall."""

    takes = ("size", "round", "metric")
    origin = "from an audit, which favours high scores"
    method = (
        "A random sample ({options}), stratified by score, was checked blind. Estimates are "
        "weighted by its design, with 95% intervals from a stratified Bayesian bootstrap, each "
        "bound widened by one unfavourable clip in the heaviest stratum."
    )
    is_blind = True
    is_random_sample = True

    @classmethod
    def with_defaults(cls, options: PlanOptions) -> PlanOptions:
        size = options.size or _DEFAULT_SIZE
        if size < _SMALLEST_SIZE:
            raise CallsiftError(f"{option('size')} must be at least {_SMALLEST_SIZE}.")
        return replace(options, size=size)

    @classmethod
    def freeze(
        cls, states: Sequence[TargetState], grouping: Grouping, options: PlanOptions
    ) -> FrozenList:
        frozen = FrozenList()
        for state in states:
            frozen.strata[state.target], questions = _draw(state, grouping.pool, options)
            frozen.questions.extend(questions)
        return frozen


PLAN = Audit


def _draw(
    state: TargetState, pool: Pool, options: PlanOptions
) -> tuple[list[Stratum], list[Question]]:
    """Draw one target's sample, and return its strata and its questions in random order.

    The segments that are labelled already make a stratum of their own, which is taken whole.
    """
    archive = state.archive
    scorer = scorer_for(state, options)
    size = options.size or 0
    rng = np.random.default_rng([SEED, state.target.id, len(state.verdicts)])
    pool = archive.searchable(pool)
    labelled = np.unique(archive.ids(state.labels))
    labelled = labelled[pool.groups_of(labelled) >= 0]
    rest = without_segments(pool, labelled, reach=0)

    lowest = _lowest_merits(archive, rest, scorer, size, rng)
    sizes, candidates = _candidates(archive, rest, scorer, lowest, size, rng)
    drawn = allocation(sizes, size)
    chosen = candidates[np.flatnonzero(candidates.ranks < drawn[candidates.groups])]
    strata = [
        Stratum(
            number=number,
            lowest=float(lowest[number]),
            segments=int(sizes[number]),
            probability=drawn[number] / sizes[number],
        )
        for number in np.flatnonzero(sizes).tolist()
    ]
    merits = scorer.merits(archive.rows(labelled)).max(axis=1)
    census = Ranking(labelled, merits, np.full(len(labelled), ALREADY_LABELLED))
    strata.append(Stratum(ALREADY_LABELLED, lowest=-np.inf, segments=len(labelled), probability=1))
    shuffled = chosen[rng.permutation(len(chosen.ids))]
    questions = state.questions(shuffled, options.metric) + state.questions(census, options.metric)
    return strata, questions


def rank_edges(segments: int, size: int) -> Integers:
    """Return the rank at which each stratum ends, except the last.

    Each is about twice as deep as the one before, so that a call of any rarity has several near
    its own numbers. They grow faster only if the sample is too small for so many.

    Args:
        segments: The number of segments that are ranked.
        size: The number of segments in the sample.
    """
    first = max(_FEWEST_A_STRATUM, size // 15)
    if segments <= size:
        return np.empty(0, np.int64)
    doublings = np.log2(segments / first)
    count = int(min(round(doublings), size // (2 * _FEWEST_A_STRATUM)))
    steps = np.arange(count)
    # The doublings that get no stratum of their own fall mostly on the lowest strata.
    surplus = max(0, doublings - count) * (steps / count) ** 3
    return np.asarray(first * 2 ** (steps + surplus), np.int64)


def allocation(sizes: Integers, size: int) -> Integers:
    """Return how many segments to draw from each stratum, for a sample of `size` in all.

    The strata get equal numbers, and what the small ones cannot take is shared among the rest.

    Args:
        sizes: (strata,), the number of segments in each.
        size: The number of segments in the sample.
    """
    drawn = np.zeros(len(sizes), np.int64)
    for place, stratum in enumerate(np.argsort(sizes, kind="stable")):
        drawn[stratum] = min(sizes[stratum], (size - drawn.sum()) // (len(sizes) - place))
    return drawn


def _lowest_merits(
    archive: Archive, pool: Pool, scorer: Scorer, size: int, rng: Generator
) -> Floats:
    """Return the lowest merit of each stratum, from the top one down."""
    edges = rank_edges(pool.size, size)
    [top] = scan.best(archive, pool, [scorer], _EXACT_RANKS)
    lowest = top.merits[edges[edges <= _EXACT_RANKS] - 1]
    if len(deep := edges[edges > _EXACT_RANKS]):
        sample = pool.only(pool.at(rng.integers(pool.size, size=_EXACT_RANKS)))
        [probe] = scan.best(archive, sample, [scorer], _EXACT_RANKS)
        lowest = np.append(lowest, np.quantile(probe.merits, 1 - deep / pool.size))
    return np.append(np.minimum.accumulate(lowest), -np.inf).astype(np.float32)


def _candidates(
    archive: Archive, pool: Pool, scorer: Scorer, lowest: Floats, size: int, rng: Generator
) -> tuple[Integers, Ranking]:
    """Return each stratum's exact size, and up to `size` of its segments in random order.

    Each segment draws a random lot, and each stratum keeps the segments with the lowest lots.
    """
    sizes = np.zeros(len(lowest), np.int64)
    kept = Ranking(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, np.int64))
    lots: NDArray[np.float64] = np.empty(0)
    worst_lot = np.ones(len(lowest))
    for block, by_vector in scan.scored(archive, pool, scorer):
        merits = by_vector.max(axis=1)
        strata = np.searchsorted(-lowest, -merits)
        new_lots = rng.random(len(merits))
        sizes += np.bincount(strata, minlength=len(sizes))
        if len(entering := np.flatnonzero(new_lots < worst_lot[strata])):
            kept = Ranking(
                ids=np.concatenate([kept.ids, block.ids[entering]]),
                merits=np.concatenate([kept.merits, merits[entering]]),
                groups=np.concatenate([kept.groups, strata[entering]]),
            )
            lots = np.concatenate([lots, new_lots[entering]])
            order = np.lexsort((lots, kept.groups))
            order = order[kept[order].ranks < size]
            kept, lots = kept[order], lots[order]
            is_last = kept.ranks == size - 1
            worst_lot[kept.groups[is_last]] = lots[is_last]
    return sizes, kept
