"""What the listening cost, and what it found."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from callsift.core.errors import MissingDataError
from callsift.core.nouns import VERDICTS, Answer
from callsift.core.option_names import command
from callsift.core.text import counted
from callsift.learning.labels import agreement
from callsift.learning.state import TargetState
from callsift.learning.status import AnnotatorStatus
from callsift.reporting import drawing
from callsift.reporting.document import Item, Table, Text

_MOST_IN_A_KEY = 8


def progress(state: TargetState, campaign_names: dict[int | None, str]) -> Iterator[Item]:
    """Yield the figure and table of positives found against verdicts given.

    `campaign_names` gives each campaign's name by its id. Imported verdicts are not counted.
    """
    given = [
        verdict for verdict in state.verdicts if verdict.answer in VERDICTS and verdict.campaign
    ]
    if not given:
        raise MissingDataError(
            "No verdict has been given in a campaign.", command("label", state.target.name)
        )
    seen, is_new_positive = set(), []
    for verdict in given:
        is_new_positive.append(
            verdict.segment not in seen and state.labels[verdict.segment] == Answer.POSITIVE
        )
        seen.add(verdict.segment)
    found = np.cumsum([0, *is_new_positive])
    sources = [campaign_names[verdict.campaign] for verdict in given]

    def panel(axes: Axes) -> None:
        lines = []
        campaigns = list(dict.fromkeys(sources))
        for campaign in campaigns:
            is_in_campaign = np.array([source == campaign for source in sources])
            # A verdict is a step between two points, and the line is broken everywhere else.
            is_drawn = np.append(is_in_campaign, False) | np.append(False, is_in_campaign)
            lines += axes.plot(np.where(is_drawn, found, np.nan), lw=2)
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
    """Yield a table of each annotator's work, and a sentence on how well they agree."""
    first_target = states[0].target.name
    if not people:
        raise MissingDataError("There are no verdicts yet.", command("label", first_target))
    rows = [
        (
            f"{person.name} (left out)" if person.left_out else person.name,
            person.verdicts,
            person.positives,
            person.minutes or None,
            person.pairs,
            person.positive_agreement,
            person.negative_agreement,
        )
        for person in people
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
            command("label", first_target, annotators=2, fraction=0.2),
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
