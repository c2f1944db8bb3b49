"""The `build` plan against known answers, with the queue and the lag that it has when live."""

from collections.abc import Callable, Iterator, Sequence

from callsift.core.nouns import Answer, Example, Segment, Target, Verdict
from callsift.core.options import Metric
from callsift.learning.knowledge import Knowledge
from callsift.learning.plans import build
from callsift.store.archive import Archive


def simulate(
    archive: Archive,
    target: Target,
    examples: Sequence[Example],
    ask: Callable[[Segment], Answer],
    metric: Metric | None = None,
) -> Iterator[Knowledge]:
    """What is known after each verdict, while the archive lasts. It learns only through `ask`."""
    known = Knowledge(archive, target, examples, [])
    asked: list[Segment] = []
    while True:
        given = len(known.verdicts)
        # One task is on the screen, and the rest are spare.
        if missing := max(0, max(build.SEEDS, given + 1 + build.SPARES) - len(asked)):
            asked += [
                each.segment
                for each in build.questions(
                    known, archive.pool, archive.ids(asked), metric, missing
                )
            ]
        if given == len(asked):
            return
        verdict = Verdict(given + 1, asked[given], "simulated", ask(asked[given]))
        yield (known := Knowledge(archive, target, examples, [*known.verdicts, verdict]))
