"""How much 200 more verdicts add to table F1, once `build` has said that its table has settled."""

from collections import defaultdict
from itertools import islice

import numpy as np
from joblib import Parallel, delayed

from scripts.benchmarks import searches
from scripts.benchmarks.datasets import NAMES, RARE, load
from scripts.benchmarks.measuring import start_benchmark
from scripts.benchmarks.searches import Listener, Search

MOST_VERDICTS = 300  # A search that has not settled by then is given up.
FURTHER_VERDICTS = 200


def main() -> None:
    parser = start_benchmark(__doc__)
    parser.add_argument("--seeds", type=int, default=4, help="the most searches for each class")
    seeds = parser.parse_args().seeds
    all_searches = [
        each for name in (*NAMES, RARE) for each in searches.of_whole_archive(load(name))
    ]
    chosen = [
        each
        for each in all_searches
        if each.seed < (seeds // 2 if each.data == NAMES[1] else seeds)
    ]
    outcomes = defaultdict(list)
    for search, outcome in zip(chosen, Parallel(-1)(map(delayed(run), chosen)), strict=True):
        outcomes[search.data].append(outcome)
        outcomes["all"].append(outcome)
    print("| data | searches | settled | median verdicts | table F1 then | gain under 0.05 |")
    print("|---" * 6 + "|")
    for name, results in outcomes.items():
        verdicts, then, later = np.array([each for each in results if each]).T
        print(
            f"| {name} | {len(results)} | {len(verdicts)} | {np.median(verdicts):.0f} | "
            f"{then.mean():.3f} | {np.mean(later - then < 0.05):.0%} |"
        )


def run(search: Search) -> tuple[int, float, float] | None:
    """Return the verdicts needed to settle, table F1 then, and table F1 after the further ones.

    It returns None if the search never settles.
    """
    listener = Listener(search)
    steps = searches.run_callsift("build", search, listener.ask)
    for count, step in enumerate(islice(steps, MOST_VERDICTS), 1):
        if step.plan.progress().finished:
            then = later = listener.table_f1(step.recogniser())
            for further in islice(steps, FURTHER_VERDICTS):  # A small archive can run out first.
                later = listener.table_f1(further.recogniser())
            return count, then, later
    return None


if __name__ == "__main__":
    main()
