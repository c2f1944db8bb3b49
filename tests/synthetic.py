"""Workspaces of given vectors, and verdicts on them, without audio or Label Studio."""

from itertools import count
from pathlib import Path

import numpy as np

from callsift.core.campaigns import PlanOptions
from callsift.core.nouns import Annotation, Answer, Question, RecordingRole, Segment, Sound
from callsift.core.units import SECOND
from callsift.learning import plans
from callsift.learning.campaigns import open_campaign
from callsift.learning.simulation import simulate
from callsift.store import campaigns, examples, recordings, shards, targets, tasks, verdicts
from callsift.store.archive import Archive
from callsift.store.shards import EmbeddedBatch

_numbers = count(1)


def store(catalogue, name, pieces, site="site"):
    """`pieces` lists a recording's (first segment, vectors). Each goes in a shard of its own."""
    known = {each.path.name: each.id for each in recordings.every(catalogue)}
    recording = known.get(name) or recordings.create(
        catalogue, Path(name), site, None, RecordingRole.ARCHIVE
    )
    stored = []
    for first, vectors in pieces:
        numbers = list(range(first, first + len(vectors)))
        stored += [Segment(recording, 3 * n * SECOND, 3 * (n + 1) * SECOND) for n in numbers]
        with shards.writing(catalogue) as writer:
            writer.add(
                EmbeddedBatch(recording, numbers, np.float32(vectors), [], stored[-1].end_us)
            )
    return stored


def graded(count, seed=0):
    """Vectors in which a call has every strength from none to loud, and those strengths."""
    rng = np.random.default_rng(seed)
    strength = rng.exponential(1, count)
    vectors = 1 + rng.normal(0, 0.1, (count, 320))
    vectors[:, :40] += strength[:, None] / 2
    return vectors.astype("f4"), strength


def target_of(catalogue, *vectors):
    """A target with these vectors as its examples."""
    target = targets.create(catalogue, "call")
    for vector in vectors:
        examples.add(catalogue, target, Path("example"), Sound(vector, 1), vector)
    return target


def campaign_steps(catalogue, target, judge, plan="build"):
    """Start a campaign. Returns its plan, and an iterator that gives it one verdict at a time."""
    chosen = plans.for_campaign(catalogue, open_campaign(catalogue, [target], PlanOptions(plan)))

    def answer(question):
        said = judge(question)
        return Answer(said if isinstance(said, str) else "positive" if said else "negative")

    return chosen, simulate(chosen, Archive(catalogue), answer)


def answer(catalogue, target, segment, verdict, annotator="ann", campaign=None):
    """Record a verdict the way a campaign does. Returns its task's key."""
    campaign = campaign or open_campaign(catalogue, [target], PlanOptions("build"))
    [project] = campaigns.projects(catalogue, campaign) or [
        campaigns.add_project(catalogue, campaign, 0, "")
    ]
    example = examples.of(catalogue, target)[0].id
    key = tasks.create(catalogue, project, Question(target, segment, example, 0, 0.5)).key
    given = Annotation(next(_numbers), annotator, Answer(verdict), "2026-01-01T00:00:00Z", 1)
    overrides = plans.named(campaign.options.plan).overrides
    verdicts.reconcile(catalogue, key, 1, [given], overrides=overrides)
    return key
