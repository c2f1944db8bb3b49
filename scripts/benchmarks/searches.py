"""The searches that the learning benchmarks run, and callsift's side of each."""

import math
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.metrics import f1_score

from callsift.core.campaigns import PlanOptions
from callsift.core.nouns import Answer, Question, Sound
from callsift.core.units import Floats, Integers
from callsift.learning import plans
from callsift.learning.simulation import simulate
from callsift.learning.state import StoredTargetState
from callsift.store import campaigns, examples, targets
from callsift.store.rows import unit_length
from scripts.benchmarks.baselines import Ask, Recogniser
from scripts.benchmarks.datasets import Data, load

_WHOLE_SEARCHES_PER_CLASS = {"danum": 12, "nips4bplus": 4, "powdermill": 12, "rare": 12}
_SPLIT_SEARCHES_PER_CLASS = {"danum": 12, "nips4bplus": 2, "powdermill": 8}
_FIRST_UNTUNED_SEED = 100  # The settings were chosen on examples from lower seeds.


@dataclass(frozen=True)
class Search:
    """One class of a data set, to be found from one example.

    Attributes:
        data: The data set's name.
        label: The class to find.
        seed: Tells the searches of one class apart.
        example: The row of the data that is the example.
        pool: The rows that may be asked about.
        held_out: The rows that are kept for testing the recogniser.
        was_tuned_on: Whether the class was among those that the settings were chosen on.
    """

    data: str
    label: str
    seed: int
    example: int
    pool: Integers
    held_out: Integers
    was_tuned_on: bool = True


def of_whole_archive(data: Data) -> Iterator[Search]:
    """Yield searches of everything, for each class that has 20 segments in 3 groups."""
    labels = [
        label
        for label, truth in data.truth.items()
        if truth.sum() >= 20 and len(set(data.groups[truth])) >= 3
    ]
    everything = np.arange(len(data.ids))
    for index, label in enumerate(labels):
        is_tuned = data.name != "nips4bplus" or index % 2 == 0
        for seed in range(_WHOLE_SEARCHES_PER_CLASS[data.name]):
            rng = _rng_for(label, _FIRST_UNTUNED_SEED + seed)
            example = rng.choice(np.flatnonzero(data.truth[label]))
            yield Search(
                data=data.name,
                label=label,
                seed=seed,
                example=example,
                pool=everything,
                held_out=everything[:0],
                was_tuned_on=is_tuned,
            )


def with_held_out_recordings(data: Data) -> Iterator[Search]:
    """Yield searches that never see the example's recording, nor a fifth of the others."""
    fewest_groups = min(4, len(set(data.groups)))
    for label, truth in data.truth.items():
        if len(set(data.groups[truth])) < fewest_groups or not 8 <= truth.sum() < len(truth) / 2:
            continue
        for seed in range(_SPLIT_SEARCHES_PER_CLASS[data.name]):
            rng = _rng_for(label, seed)
            example = rng.choice(np.flatnonzero(truth))
            others = data.groups != data.groups[example]
            with_calls = np.unique(data.groups[others & truth])
            without_calls = np.setdiff1d(data.groups, data.groups[truth])
            fifths = [
                rng.choice(groups, math.ceil(len(groups) / 5), replace=False)
                for groups in (with_calls, without_calls)
            ]
            held_out = np.isin(data.groups, np.concatenate(fifths))
            pool = others & ~held_out
            if data.name == "danum":  # Its targets are too common, so only 18 clips stay.
                surplus = rng.permutation(np.unique(data.files[pool & truth]))[18:]
                pool &= ~np.isin(data.files, surplus)
            if truth[pool].sum() >= 3:
                yield Search(
                    data=data.name,
                    label=label,
                    seed=seed,
                    example=example,
                    pool=np.flatnonzero(pool),
                    held_out=np.flatnonzero(held_out),
                )


@dataclass(frozen=True)
class Step:
    """A campaign just after a verdict. It is valid only until the next one."""

    plan: plans.Plan
    state: StoredTargetState

    def recogniser(self) -> Recogniser:
        """Train on the verdicts so far, and return a function that scores embeddings."""
        trained = self.state.train()

        def scores(embeddings: Floats) -> Floats:
            return np.asarray(unit_length(embeddings) @ trained.weights + trained.bias)

        return scores


def run_callsift(plan_name: str, search: Search, ask: Ask) -> Iterator[Step]:
    """Run a real campaign on a scratch catalogue. `ask` takes a row of the search's pool."""
    data = load(search.data)
    ids = data.ids[search.pool]
    example = data.embeddings[search.example]
    archive = data.archive.narrowed(data.archive.pool.only(ids))

    def answer(question: Question) -> Answer:
        row = int(np.searchsorted(ids, archive.framing.id_of(question.segment)))
        return Answer.POSITIVE if ask(row) else Answer.NEGATIVE

    with closing(data.catalogue.scratch_copy()) as scratch:
        target = targets.create(scratch, search.label)
        examples.add(scratch, target, Path(), Sound(example, 1), example)
        campaign = campaigns.create(scratch, None, PlanOptions(plan_name), [target])
        plan = plans.for_campaign(scratch, campaign)
        with closing(simulate(plan, archive, answer)) as verdicts:
            for _ in verdicts:
                yield Step(plan, StoredTargetState(scratch, archive, target))


class Listener:
    """A simulated annotator, which answers for a search's pool and scores the resulting table.

    Args:
        search: Supplies the truth.
        noise: The chance that a hearing is wrong. Each one errs independently.
    """

    def __init__(self, search: Search, noise: float = 0) -> None:
        data = load(search.data)
        self.truth = data.truth[search.label][search.pool]
        self._embeddings = data.embeddings[search.pool]
        self._noise = noise
        self._rng = np.random.default_rng([search.example, search.seed])
        self._votes = np.zeros(len(self.truth), np.int64)
        self._hearings = 0

    def ask(self, row: int) -> bool:
        """Return whether a row of the pool is heard as the call, and record that verdict."""
        says_yes = bool(self.truth[row] != (self._rng.random() < self._noise))
        self._votes[row] += 1 if says_yes else -1
        self._hearings += 1
        return says_yes

    def found(self) -> float:
        """Return the calls confirmed, as a share of the most that could have been."""
        confirmed = np.sum(self.truth & (self._votes > 0))
        return float(confirmed / min(self._hearings, self.truth.sum()))

    def table_f1(self, recogniser: Recogniser) -> float:
        """Return the F1 of what is confirmed, plus what is predicted and not rejected."""
        predicted = recogniser(self._embeddings) >= 0
        table = np.where(self._votes == 0, predicted, self._votes > 0)
        return float(f1_score(self.truth, table))


def _rng_for(label: str, seed: int) -> Generator:
    return np.random.default_rng([zlib.crc32(label.encode()), seed])
