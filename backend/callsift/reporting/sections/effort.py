"""What the listening cost, and what it found."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from callsift.core.errors import MissingDataError
from callsift.core.nouns import VERDICTS, Answer
from callsift.core.option_names import Command
from callsift.core.text import counted
from callsift.learning.labels import agreement
from callsift.learning.state import TargetState
from callsift.learning.status import AnnotatorStatus
from callsift.reporting import drawing
from callsift.reporting.document import Item, Table, Text

_MOST_IN_A_KEY = 8


def progress(state: TargetState, names: dict[int | None, str]) -> Iterator[Item]:
    given = [v for v in state.verdicts if v.answer in VERDICTS and v.campaign]
    if not given:
        raise MissingDataError(
            "No verdict has been given in a campaign.", Command("label", state.target.name)
        )
    seen, is_new = set(), []
    for verdict in given:
        is_new.append(
            verdict.segment not in seen and state.labels[verdict.segment] == Answer.POSITIVE
        )
        seen.add(verdict.segment)
    found, sources = np.cumsum([0, *is_new]), [names[verdict.campaign] for verdict in given]

    def panel(axes: Axes) -> None:
        lines, campaigns = [], list(dict.fromkeys(sources))
        for campaign in campaigns:
            its = np.array([source == campaign for source in sources])
            ends = np.where(np.append(its, False) | np.append(False, its), found, np.nan)
            lines += axes.plot(ends, lw=2)
        axes.set(
            xlabel="verdicts given", ylabel="positives found", xlim=(0, len(given)), ylim=(0, None)
        )
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(lines[:_MOST_IN_A_KEY], campaigns[:_MOST_IN_A_KEY])

    yield drawing.figure("progress", "Positives found against verdicts given.", panel, height=2.8)
    rows = list(zip(range(1, len(given) + 1), sources, found[1:].tolist(), strict=True))
    yield Table(
        "progress",
        "Positives after each verdict.",
        ["verdicts", "campaign", "positives"],
        rows,
        shown=False,
    )


def annotators(people: Sequence[AnnotatorStatus], states: Sequence[TargetState]) -> Iterator[Item]:
    first = states[0].target.name
    if not people:
        raise MissingDataError("There are no verdicts yet.", Command("label", first))
    rows = [
        (
            p.name + " (left out)" * p.left_out,
            p.verdicts,
            p.positives,
            p.minutes or None,
            p.pairs,
            p.positive_agreement,
            p.negative_agreement,
        )
        for p in people
    ]
    columns = [
        "annotator",
        "verdicts",
        "positive",
        "minutes",
        "pairs",
        "agreement on positives",
        "on negatives",
    ]
    yield Table(
        "annotators",
        "Time is as Label Studio measured it, up to two minutes a clip.",
        columns,
        rows,
    )
    overall = agreement(state.verdicts for state in states)
    if not overall.pairs:
        raise MissingDataError(
            "Agreement needs clips that two people have judged.",
            Command("label", first, annotators=2, fraction=0.2),
        )
    said = (("yes", overall.positive), ("no", overall.negative))
    shares = [
        f"when one said {word}, the other agreed {share:.0%} of the time"
        for word, share in said
        if share is not None
    ]
    yield Text(
        f"Over {counted(overall.pairs, 'pair')} of verdicts on the same clip, {'; '.join(shares)}."
    )
