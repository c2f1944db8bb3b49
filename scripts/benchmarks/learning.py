"""What a number of verdicts buys, from one example, beside the baselines. See docs/learning.md."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from timeit import repeat

import matplotlib.figure
import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import f1_score

from callsift.learning.training import train
from scripts.benchmarks import baselines, searches
from scripts.benchmarks.baselines import Steps
from scripts.benchmarks.datasets import NAMES, RARE, Data, load
from scripts.benchmarks.measuring import start_benchmark
from scripts.benchmarks.searches import Listener, Search

BUDGETS = (10, 25, 50, 75, 100)
NOISY = "build, a tenth wrong"
BASELINES = {
    "random": baselines.random_order,
    "paper": baselines.paper,
    "plain loop": baselines.plain_loop,
    "perch-hoplite": baselines.hoplite,
}
METHODS = [*BASELINES, "find", "build", NOISY]

Figures = dict[str, list[float]]  # Each figure has a value for each budget.
Results = list[tuple[Search, str, Figures]]  # The text is the method.


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--figure", type=Path)
    given = parser.parse_args()

    whole = [each for name in (*NAMES, RARE) for each in searches.of_whole_archive(load(name))]
    results = run_all(whole, given.methods)
    show("Whole archives", results, lambda search: search.data)
    untuned = [result for result in results if not result[0].was_tuned_on]
    show("Classes that were not tuned on", untuned, lambda search: search.data)
    ours = [r for r in results if r[0].data != "nips4bplus" and r[1] not in BASELINES]
    show("By class", ours, lambda search: f"{search.data} {search.label}")
    if given.figure:
        draw(results, given.figure)

    split = [each for name in NAMES for each in searches.with_held_out_recordings(load(name))]
    results = run_all(split, [method for method in given.methods if method != NOISY])
    show("With recordings held out", results, lambda search: search.data)
    time_a_round(load("danum"))


def run_all(every: Iterable[Search], methods: list[str]) -> Results:
    jobs = [(search, method) for search in every for method in methods]
    figures = Parallel(-1)(delayed(measure)(*job) for job in jobs)
    return [(*job, each) for job, each in zip(jobs, figures, strict=True)]


def measure(search: Search, method: str) -> Figures:
    data, listener = load(search.data), Listener(search, noise=0.1 if method == NOISY else 0)
    steps = islice(_steps(search, method, listener), max(BUDGETS))
    figures: Figures = defaultdict(list)
    for count, trained in enumerate(steps, 1):
        if count not in BUDGETS:
            continue
        if len(search.held_out):
            predicted = trained()(data.embeddings[search.held_out]) >= 0
            truth = data.truth[search.label][search.held_out]
            figures["held-out F1"].append(f1_score(truth, predicted))
            figures["found"].append(listener.found())
        else:
            figures["table F1"].append(listener.table_f1(trained()))
    return figures


def _steps(search: Search, method: str, listener: Listener) -> Steps:
    if baseline := BASELINES.get(method):
        embeddings, rng = load(search.data).embeddings, np.random.default_rng(search.seed)
        return baseline(embeddings[search.pool], embeddings[search.example], listener.ask, rng)
    plan = "build" if method == NOISY else method
    return (step.recogniser for step in searches.run_callsift(plan, search, listener.ask))


def show(title: str, results: Results, subject: Callable[[Search], str]) -> None:
    """Print means over searches, with their standard errors."""
    rows = defaultdict(list)
    for search, method, figures in results:
        for figure, values in figures.items():
            rows[figure, subject(search), method].append(values)
    print(f"\n{title}\n\n| figure | data | method | searches | {' | '.join(map(str, BUDGETS))} |")
    print("|---" * (4 + len(BUDGETS)) + "|")
    for key in sorted(rows, key=lambda key: key[0]):
        means, spreads = np.mean(rows[key], axis=0), np.std(rows[key], axis=0, ddof=1)
        errors = spreads / len(rows[key]) ** 0.5
        cells = (f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means, errors, strict=True))
        print(f"| {' | '.join(key)} | {len(rows[key])} | {' | '.join(cells)} |", flush=True)


def draw(results: Results, path: Path) -> None:
    sheet = matplotlib.figure.Figure((11, 3.2), layout="constrained")
    names = *NAMES, RARE
    lines = {"find": "--", "build": "-", NOISY: ":"}
    for name, axes in zip(names, sheet.subplots(1, len(names), sharey=True), strict=True):
        for method in dict.fromkeys(method for _, method, _ in results):
            runs = [f["table F1"] for search, m, f in results if (search.data, m) == (name, method)]
            colour = None if method in BASELINES else "black"
            axes.plot(BUDGETS, np.mean(runs, axis=0), label=method, c=colour, ls=lines.get(method))
        axes.set(title=name, xlabel="verdicts", ylim=(0, 1))
    sheet.axes[0].set_ylabel("table F1")
    handles, labels = sheet.axes[0].get_legend_handles_labels()
    sheet.legend(handles, labels, loc="outside right center", frameon=False)
    sheet.savefig(path, dpi=100)


def time_a_round(data: Data) -> None:
    """Time training. The audio has under 5,000 segments, so they are drawn with replacement."""
    rng = np.random.default_rng(0)
    for count in (200, 5000):
        rows = rng.choice(len(data.ids), count)
        labels = data.truth["gibbon_female"][rows] != (rng.random(count) < 0.1)
        one_round = partial(train, data.archive, data.embeddings[:1], data.ids[rows], labels, 0)
        seconds = np.median(repeat(one_round, number=1))
        print(f"A round on {count:,} labels, a tenth of them wrong: {seconds:.3f} s")


if __name__ == "__main__":
    main()
