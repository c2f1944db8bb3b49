"""The `build` plan against known answers, with the queue and the lag that it has when live."""

from collections.abc import Callable, Iterator, Sequence

from callsift.core.nouns import Answer, Example, Segment, Target, Verdict
from callsift.core.options import Metric
from callsift.learning.plans import build
from callsift.learning.state import TargetState
from callsift.store.archive import Archive


def simulate(
    archive: Archive,
    target: Target,
    examples: Sequence[Example],
    ask: Callable[[Segment], Answer],
    metric: Metric | None = None,
) -> Iterator[TargetState]:
    """What is known after each verdict, while the archive lasts. It learns only through `ask`."""
    state = TargetState(archive, target, examples, [])
    asked: list[Segment] = []
    while True:
        given = len(state.verdicts)
        # One task is on the screen, and the rest are spare.
        if missing := max(0, max(build.SEEDS, given + 1 + build.SPARES) - len(asked)):
            asked += [
                each.segment
                for each in build.questions(
                    state, archive.pool, archive.ids(asked), metric, missing
                )
            ]
        if given == len(asked):
            return
        verdict = Verdict(given + 1, asked[given], "simulated", ask(asked[given]))
        yield (state := TargetState(archive, target, examples, [*state.verdicts, verdict]))
