"""What a workspace knows about one target at one moment."""

import hashlib
from functools import cached_property

import numpy as np

from callsift.core.nouns import Answer, Round, Target
from callsift.core.options import Metric
from callsift.learning.labels import resolve
from callsift.learning.training import train
from callsift.ranking.scorers import Scorer, nearness
from callsift.store import rounds, targets, verdicts
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

_SEED = 0


class Knowledge:
    def __init__(self, catalogue: Catalogue, archive: Archive, target: Target) -> None:
        self._catalogue = catalogue
        self.target = target
        self.examples = targets.examples(catalogue, target)
        with catalogue.transaction():
            self.verdicts = verdicts.standing(catalogue, target)
            self._last_verdict = verdicts.last_id(catalogue)
        self.archive = archive.refreshed()  # after the verdicts, so that it holds their segments
        self.labels = resolve(self.verdicts)
        decided = sorted(item for item in self.labels.items() if item[1] != Answer.UNSURE)
        ids = self.archive.ids(segment for segment, _ in decided)
        held = self.archive.holds(ids)  # an imported label can be on a part that is not embedded
        self._ids = ids[held]
        self._is_target = np.array([label == Answer.POSITIVE for _, label in decided], bool)[held]
        self._embeddings = np.stack([example.embedding for example in self.examples])

    @property
    def has_labels(self) -> bool:
        return bool(len(self._ids))

    def nearness(self, metric: Metric) -> Scorer:
        return nearness(metric, self._embeddings, self.archive.mean)

    @cached_property
    def round(self) -> Round:
        """The current recogniser, trained now if the labels or examples have changed.

        Before any label it is round 0, which learns from the examples alone and is not stored.
        """
        basis = self._basis()
        stored = rounds.latest(self._catalogue, self.target)
        if stored and stored.basis == basis:
            return stored
        weights, bias = train(self.archive, self._embeddings, self._ids, self._is_target, _SEED)
        trained = Round(0, weights, bias, _SEED, self._last_verdict, basis)
        return rounds.append(self._catalogue, self.target, trained) if self.has_labels else trained

    def _basis(self) -> str:
        examples = [-example.id for example in self.examples]
        parts = examples, self._ids, self._is_target
        return hashlib.sha256(np.concatenate(parts, dtype="<i8").tobytes()).hexdigest()
