"""How often an audit's 95% intervals hold the truth, over simulated audits of 300 verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from callsift.analysis.estimates import Estimates, Interval, Numbers
from callsift.core.campaigns import Stratum
from callsift.learning.plans.audit import allocation, rank_edges
from scripts.benchmarks.datasets import NAMES, load
from scripts.benchmarks.measuring import start_benchmark

SIZE = 300
Truth = NDArray[np.bool]
Population = tuple[Numbers, Truth]  # These are each segment's merit and truth, the best first.


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--audits", type=int, default=1000)
    audits = parser.parse_args().audits
    rng = np.random.default_rng(0)
    real = list(real_populations(rng))
    print(f"{len(real)} rankings of real audio")
    cases: dict[str, Callable[[int], Population]] = {
        "real audio": lambda number: real[number % len(real)],
        "real audio, thinned to 1%": lambda number: thinned(*real[number % len(real)], rng),
        "generated, 0.01%": lambda number: generated(rng),
    }
    print("| population | figure | held | median width |\n|---|---|---|---|")
    for case, population in cases.items():
        results = defaultdict(list)
        for number in range(audits):
            for figure, is_held, width in audit(*population(number), rng):
                # Where every segment was heard, an interval that holds proves nothing.
                if width > 1e-9 or not is_held:
                    results[figure].append((is_held, width))
        for figure, outcomes in results.items():
            held, widths = np.array(outcomes).T
            print(
                f"| {case} | {figure} | {held.mean():.1%} of {len(held)} | "
                f"{np.median(widths):.2f} |"
            )


def real_populations(rng: Generator) -> Iterator[Population]:
    """Yield each class with 25 segments or more, ranked by centred distance from one of them."""
    for data in map(load, NAMES):
        units = data.embeddings / np.linalg.norm(data.embeddings, axis=1, keepdims=True)
        centred = units - units.mean(axis=0)
        for truth in (each for each in data.truth.values() if each.sum() >= 25):
            yield ranked(centred @ centred[rng.choice(np.flatnonzero(truth))], truth)


def thinned(merits: Numbers, truth: Truth, rng: Generator) -> Population:
    """Drop calls at random until they are about 1% of the segments, but keep at least two."""
    surplus = max(0, truth.sum() - max(2, round((~truth).sum() / 99)))
    keep = np.delete(
        np.arange(len(truth)), rng.choice(np.flatnonzero(truth), surplus, replace=False)
    )
    return merits[keep], truth[keep]


def generated(rng: Generator) -> Population:
    """Return a million segments with 100 calls, of which 30 are faint."""
    merits = rng.normal(size=1_000_000)
    merits[:70] += 4.5
    merits[70:100] += 2
    return ranked(merits, np.arange(len(merits)) < 100)


def ranked(merits: Numbers, truth: Truth) -> Population:
    """Sort segments by merit, the best first."""
    order = np.argsort(-merits)
    return merits[order].astype(np.float64), truth[order]


def sample(merits: Numbers, truth: Truth, rng: Generator) -> Estimates:
    """Draw an audit of a ranked population by the product's own design, and estimate from it."""
    ends = np.append(rank_edges(len(merits), SIZE), len(merits))
    sizes = np.diff(ends, prepend=0)
    drawn = allocation(sizes, SIZE)
    lowest = np.append(merits[ends[:-1] - 1], -np.inf)
    strata, ranks = [], []
    for number, size in enumerate(sizes):
        strata.append(Stratum(number, lowest[number], size, probability=drawn[number] / size))
        ranks.append(ends[number] - 1 - rng.choice(size, drawn[number], replace=False))
    picks = np.concatenate(ranks)
    return Estimates(strata, np.repeat(np.arange(len(ends)), drawn), merits[picks], truth[picks])


def audit(merits: Numbers, truth: Truth, rng: Generator) -> Iterator[tuple[str, bool, float]]:
    """Simulate one audit, and yield each figure's name, whether its interval held, and its width.

    The threshold admits from a half to three times as many segments as there are calls.
    """
    estimates = sample(merits, truth, rng)
    total = truth.sum()
    threshold = merits[min(len(merits) - 1, int(total * rng.uniform(0.5, 3)))]

    def check(
        figure: str, interval: Interval, true: float, scale: float = 1
    ) -> tuple[str, bool, float]:
        low, high = np.ravel(interval.low)[0], np.ravel(interval.high)[0]
        return figure, low - 1e-9 <= true <= high + 1e-9, (high - low) / scale

    yield check("precision", estimates.precision(threshold), truth[merits >= threshold].mean())
    yield check("calls in all, width as a multiple", estimates.count(-np.inf), total, total)
    above = truth[merits >= estimates.floor]
    # The report gives these two only if a clip above the floor was positive.
    if (estimates.truth[estimates.merits >= estimates.floor] == 1).any():
        found = truth[merits >= max(threshold, estimates.floor)].sum()
        yield check("recall above the floor", estimates.recall(threshold), found / above.sum())
        area = (np.cumsum(above) / np.arange(1, len(above) + 1))[above].mean()
        yield check("average precision above the floor", estimates.average_precision(), area)


if __name__ == "__main__":
    main()
