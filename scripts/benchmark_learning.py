"""Calls found for verdicts given, from one example, beside the baselines. See docs/learning.md."""

import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from timeit import repeat

import matplotlib.figure
import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from sklearn.metrics import average_precision_score

from callsift.core.campaigns import PlanOptions
from callsift.core.nouns import Answer, Question, Sound
from callsift.core.units import Floats, Integers
from callsift.learning import acquisition, plans
from callsift.learning.simulation import simulate
from callsift.learning.state import StoredTargetState
from callsift.learning.training import train
from callsift.reporting.estimates import Numbers
from callsift.store import campaigns, examples, targets
from callsift.store.rows import unit_length
from scripts import baselines
from scripts.baselines import Ask, Recogniser, Steps
from scripts.datasets import NAMES, Data, load
from scripts.measuring import begin

BUDGETS = (25, 50, 100, 200)
SEARCHES_A_CLASS = {"danum": 12, "nips4bplus": 2, "powdermill": 8}
NOISY = "callsift, 10% wrong"
BASELINES = {
    "random": baselines.random_order,
    "paper": baselines.paper,
    "plain loop": baselines.plain_loop,
    "perch-hoplite": baselines.hoplite,
}
METHODS = [*BASELINES, "callsift", NOISY]


@dataclass(frozen=True)
class Search:
    """Rows of a data set."""

    data: str
    label: str
    seed: int
    example: int
    pool: Integers
    held_out: Integers
    was_tuned_on: bool


def main() -> None:
    parser = begin(__doc__)
    parser.add_argument("--verdicts", type=int, default=200, choices=BUDGETS)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument(
        "--without", nargs="+", default=[], help="clues of `acquisition` to leave out"
    )
    parser.add_argument("--figure", type=Path)
    given = parser.parse_args()
    every = [search for name in NAMES for search in searches(load(name))]
    jobs = (delayed(run)(each, given.methods, given.verdicts, given.without) for each in every)
    results = list(zip(every, Parallel(-1)(jobs), strict=True))
    for name in NAMES:
        show(name, [result for search, result in results if search.data == name], given.verdicts)
    untuned = [
        r for search, r in results if search.data == "nips4bplus" and not search.was_tuned_on
    ]
    show("nips4bplus, classes not tuned on", untuned, given.verdicts)
    show_classes("danum", results)
    if given.figure:
        draw(results, given.figure)
    time_a_round(load("danum"))


def searches(data: Data) -> Iterator[Search]:
    """For each class that is in enough groups, and is not in most of the audio."""
    fewest_groups = min(4, len(set(data.groups)))
    labels = [
        label
        for label, truth in data.truth.items()
        if len(set(data.groups[truth])) >= fewest_groups and 8 <= truth.sum() < 0.5 * len(truth)
    ]
    for place, label in enumerate(labels):
        truth = data.truth[label]
        for seed in range(SEARCHES_A_CLASS[data.name]):
            rng = np.random.default_rng([zlib.crc32(label.encode()), seed])
            example = rng.choice(np.flatnonzero(truth))
            others = data.groups != data.groups[example]
            kinds = (
                np.unique(data.groups[others & truth]),
                np.setdiff1d(data.groups, data.groups[truth]),
            )
            fifths = [rng.choice(groups, -(-len(groups) // 5), replace=False) for groups in kinds]
            held_out = np.isin(data.groups, np.concatenate(fifths))
            pool = others & ~held_out
            if data.name == "danum":  # make the target rare
                pool &= ~np.isin(
                    data.files, rng.permutation(np.unique(data.files[pool & truth]))[18:]
                )
            if truth[pool].sum() >= 3:
                rows = np.flatnonzero(pool), np.flatnonzero(held_out)
                yield Search(data.name, label, seed, example, *rows, was_tuned_on=place % 2 == 0)


def run(
    search: Search, methods: list[str], verdicts: int, without: list[str]
) -> dict[str, Numbers]:
    """By method, (3, verdicts): found, recordings found, and at each budget average precision."""
    for weights in (acquisition.WEIGHTS, acquisition.WEIGHTS_WHEN_LOST):
        weights.update(dict.fromkeys(weights.keys() & set(without), 0))
    return {method: _measure(search, method, verdicts) for method in methods}


def _measure(search: Search, method: str, verdicts: int) -> Numbers:
    data, rng = load(search.data), np.random.default_rng(search.seed)
    truth, files = data.truth[search.label][search.pool], data.files[search.pool]
    wrong = np.random.default_rng([search.example, 1]).random(len(truth)) < 0.1 * (method == NOISY)
    asked: list[int] = []

    def ask(row: int) -> bool:
        asked.append(row)
        return bool(truth[row] != wrong[row])

    strategy = BASELINES.get(method) or partial(ours, data, search)
    steps = strategy(data.embeddings[search.pool], data.embeddings[search.example], ask, rng)
    figures = np.full((3, verdicts), np.nan)
    for count, recogniser in enumerate(islice(steps, verdicts), 1):
        hits = np.array(asked)[truth[asked]]
        figures[0, count - 1 :] = len(hits) / min(count, truth.sum())
        figures[1, count - 1 :] = len(set(files[hits])) / min(count, len(set(files[truth])))
        if count in BUDGETS:
            scores = recogniser()(data.embeddings[search.held_out])
            figures[2, count - 1 :] = average_precision_score(
                data.truth[search.label][search.held_out], scores
            )
    return figures


def ours(
    data: Data, search: Search, pool: Floats, example: Floats, ask: Ask, rng: Generator
) -> Steps:
    ids = data.ids[search.pool]
    archive = data.archive.narrowed(data.archive.pool.only(ids))

    def answer(question: Question) -> Answer:
        row = int(np.searchsorted(ids, archive.framing.id_of(question.segment)))
        return Answer.POSITIVE if ask(row) else Answer.NEGATIVE

    with closing(data.catalogue.scratch_copy()) as scratch:
        target = targets.create(scratch, search.label)
        examples.add(scratch, target, Path(), Sound(example, 1), example)
        campaign = campaigns.create(scratch, None, PlanOptions("build"), [target])

        def recogniser() -> Recogniser:
            weights = StoredTargetState(scratch, archive, target).round.weights
            return lambda embeddings: unit_length(embeddings) @ weights

        for _ in simulate(plans.for_campaign(scratch, campaign), archive, answer):
            yield recogniser


def show(title: str, results: list[dict[str, Numbers]], verdicts: int) -> None:
    budgets = [budget for budget in BUDGETS if budget <= verdicts]
    print(f"\n{title}: {len(results)} searches\n\n| | method | {' | '.join(map(str, budgets))} |")
    print("|---" * (2 + len(budgets)) + "|")
    for row, figure in enumerate(("found", "recordings", "held-out AP")):
        for method in results[0]:
            values = np.array([result[method][row] for result in results])[:, np.array(budgets) - 1]
            errors = values.std(axis=0, ddof=1) / len(values) ** 0.5
            cells = (
                f"{mean:.3f} ± {error:.3f}"
                for mean, error in zip(values.mean(axis=0), errors, strict=True)
            )
            print(f"| {figure} | {method} | {' | '.join(cells)} |")


def show_classes(name: str, results: list[tuple[Search, dict[str, Numbers]]]) -> None:
    methods = list(results[0][1])
    print(f"\n{name}, found at 50 by class\n\n| class | {' | '.join(methods)} |")
    print("|---" * (1 + len(methods)) + "|")
    for label in dict.fromkeys(search.label for search, _ in results if search.data == name):
        its = [result for search, result in results if (search.data, search.label) == (name, label)]
        means = (np.mean([result[method][0, :50][-1] for result in its]) for method in methods)
        print(f"| {label} | {' | '.join(f'{mean:.2f}' for mean in means)} |")


def draw(results: list[tuple[Search, dict[str, Numbers]]], path: Path) -> None:
    sheet = matplotlib.figure.Figure((10, 3.4), layout="constrained")
    for name, axes in zip(NAMES, sheet.subplots(1, len(NAMES), sharey=True), strict=True):
        for method in results[0][1]:
            found = np.mean([r[method][0] for search, r in results if search.data == name], axis=0)
            style = (
                {"color": "black", "ls": ":" if method == NOISY else "-"}
                if method not in BASELINES
                else {}
            )
            axes.plot(np.arange(1, len(found) + 1)[9:], found[9:], label=method, **style)
        axes.set(title=name, xlabel="verdicts", ylim=(0, 1))
    sheet.axes[0].set_ylabel("found")
    sheet.legend(
        *sheet.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False
    )
    sheet.savefig(path, dpi=100)


def time_a_round(data: Data) -> None:
    """The audio has fewer than 5,000 segments, so they are drawn with replacement."""
    rng = np.random.default_rng(0)
    rows = rng.choice(len(data.ids), 5000)
    labels = data.truth["gibbon_female"][rows] != (rng.random(len(rows)) < 0.1)
    seconds = repeat(
        lambda: train(data.archive, data.embeddings[:1], data.ids[rows], labels, 0), number=1
    )
    print(f"\nA round on 5,000 labels, a tenth of them wrong: {np.median(seconds):.3f} s")


if __name__ == "__main__":
    main()
