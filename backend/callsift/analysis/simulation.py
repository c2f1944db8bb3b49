"""Simulating a campaign against a table of known labels."""

import logging
import random
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from callsift.core.campaigns import PlanOptions
from callsift.core.errors import CallsiftError
from callsift.core.framing import IDS_PER_RECORDING
from callsift.core.nouns import Answer, Question, Target
from callsift.core.option_names import option
from callsift.core.options import PLANS
from callsift.core.text import counted, label_key, quoted_list
from callsift.core.units import SECOND
from callsift.embedding.discovery import existing_path
from callsift.formats import labels
from callsift.importing.labels.importer import segments_under
from callsift.importing.labels.match_by_path import PathMatcher, mention
from callsift.learning import plans
from callsift.learning.plans.open_ended import OpenEndedPlan
from callsift.learning.simulation import simulate
from callsift.store import campaigns
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SimulatedVerdict:
    """A verdict that a simulation gave, with the segment that it is on."""

    file: Path
    start_s: float
    end_s: float
    verdict: Answer


def simulate_against_truth(
    catalogue: Catalogue,
    target: Target,
    table: Path,
    verdicts: int,
    noise: float,
    seed: int,
    options: PlanOptions,
) -> list[SimulatedVerdict]:
    """Run a plan with a table of known labels as the annotator, and return the verdicts.

    It starts from the examples alone, whatever verdicts the workspace has, and changes nothing.
    Only the recordings that the table names are searched.

    Args:
        catalogue: The workspace's catalogue.
        target: The target to look for.
        table: The file of known labels.
        verdicts: The most verdicts to give.
        noise: The chance that each verdict is wrong.
        seed: Decides which verdicts are wrong.
        options: The plan, which must be open-ended, and its options.
    """
    if verdicts < 1 or not 0 <= noise <= 1:
        raise CallsiftError(
            f"Give at least one verdict, and {option('noise')} as a share from 0 to 1."
        )
    if not issubclass(plans.named(options.plan), OpenEndedPlan):
        choices = [
            option("plan", name) for name in PLANS if issubclass(plans.named(name), OpenEndedPlan)
        ]
        raise CallsiftError(f"`simulate` takes {' or '.join(choices)}.")
    marks = labels.read(existing_path(table))
    target_marks = [mark for mark in marks if label_key(target.name) in map(label_key, mark.names)]
    if not target_marks:
        names = quoted_list(sorted({mark.names[0] for mark in marks if mark.names}), 20) or "none"
        raise CallsiftError(
            f"No row of {table} has the label '{target.name}'. Its labels are: {names}."
        )
    located = PathMatcher(catalogue).locate(set(map(mention, marks)))
    sources = {each: found for each, found in located.items() if not isinstance(found, str)}
    if not sources:
        raise CallsiftError(f"None of the recordings in {table} is embedded. Embed them first.")
    if missing := len(located) - len(sources):
        log.warning("Named in the table, but not embedded: %s.", counted(missing, "recording"))

    archive = Archive(catalogue).require_segments()
    calls = {
        segment[:2]
        for mark in target_marks
        if mark.answer == Answer.POSITIVE and mention(mark) in sources
        for segment in segments_under(mark, sources[mention(mark)], archive.framing)
    }
    paths = {each.id: each.path for each in sources.values()}
    chance = random.Random(seed)

    def ask(question: Question) -> Answer:
        is_call = question.segment[:2] in calls
        is_mistake = chance.random() < noise
        return Answer.POSITIVE if is_call != is_mistake else Answer.NEGATIVE

    first_ids = np.array(sorted(paths), np.int64) * IDS_PER_RECORDING
    pool = archive.pool.within(first_ids, first_ids + IDS_PER_RECORDING)
    archive = archive.narrowed(pool).require_segments()
    with closing(catalogue.scratch_copy()) as scratch:
        plan = plans.for_campaign(scratch, campaigns.create(scratch, None, options, [target]))
        with closing(simulate(plan, archive, ask)) as steps:
            asked = [(question.segment, answer) for question, answer in islice(steps, verdicts)]
        log.info("After %s: %s.", counted(len(asked), "verdict"), plan.progress().summary)
    return [
        SimulatedVerdict(paths[recording], start_us / SECOND, end_us / SECOND, answer)
        for (recording, start_us, end_us), answer in asked
    ]
