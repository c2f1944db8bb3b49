"""What is known about one target at one moment."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from callsift.core.nouns import Answer, Example, Question, Round, Segment, Target, Verdict
from callsift.core.options import Metric
from callsift.core.units import Integers
from callsift.learning.labels import resolve
from callsift.learning.training import RECIPE, Fit, train
from callsift.ranking.scan import Ranking
from callsift.ranking.scorers import Scorer, confidences, nearness, recogniser
from callsift.store import examples, rounds, verdicts
from callsift.store.archive import Archive
from callsift.store.catalogue import Catalogue

SEED = 0
_PRECEDENCE = (Answer.NEGATIVE, Answer.UNSURE, Answer.POSITIVE)


class TargetState:
    """A target's examples, verdicts and labels. It has a recogniser once `train` is called."""

    def __init__(
        self, archive: Archive, target: Target, shown: Sequence[Example], given: list[Verdict]
    ) -> None:
        self.archive = archive
        self.target = target
        self._round: Round | None = None
        self._fit: Fit | None = None
        self.examples = shown
        self.verdicts = given
        self.labels = resolve(given)
        self.example_embeddings = np.stack([example.embedding for example in shown])
        # Verdicts that came from another encoder's segments can share one of ours.
        ordered = sorted(self.labels.items(), key=lambda pair: _PRECEDENCE.index(pair[1]))
        self._by_id = {archive.framing.id_of(segment): label for segment, label in ordered}
        ids = np.sort(
            [each for each, label in self._by_id.items() if label != Answer.UNSURE]
        ).astype(np.int64)
        self.ids = ids[
            archive.holds(ids)
        ]  # an imported label can be on a part that is not embedded
        self.is_target = np.array(
            [self._by_id[each] == Answer.POSITIVE for each in self.ids.tolist()], bool
        )

    def label_of(self, segment: Segment) -> Answer | None:
        return self._by_id.get(self.archive.framing.id_of(segment))

    def signs(self, ids: Integers) -> Integers:
        """Return 1 for each segment that is labelled positive, -1 if negative, and otherwise 0."""
        if not self.has_labels:
            return np.zeros(len(ids), np.int64)
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == ids, np.where(self.is_target[places], 1, -1), 0)

    @property
    def has_labels(self) -> bool:
        return bool(len(self.ids))

    @property
    def round(self) -> Round:
        """The recogniser that `train` gave."""
        assert self._round, "Call train() first."
        return self._round

    def train(self) -> Round:
        """Give the target the recogniser that its examples and labels call for, and return it."""
        self._round = self._round or self._current_round()
        return self._round

    def fit(self) -> Fit:
        """Fit the SVM, once, and return all that the fit showed. Nothing is stored."""
        if not self._fit:
            self._fit = train(self.archive, self.example_embeddings, self.ids, self.is_target, SEED)
        return self._fit

    def nearness(self, metric: Metric | None = None) -> Scorer:
        return nearness(metric or "centred", self.example_embeddings, self.archive.mean)

    def scorer(self, first_metric: Metric | None = None) -> Scorer:
        """Distance until there are labels, and then the recogniser."""
        return recogniser(self.round) if self.has_labels else self.nearness(first_metric)

    def nearest_examples(self, ids: Integers, metric: Metric | None = None) -> Integers:
        """Return the place in `examples` of each segment's nearest one."""
        return np.asarray(self.nearness(metric).merits(self.archive.rows(ids)).argmax(axis=1))

    def questions(self, ranking: Ranking, metric: Metric | None = None) -> list[Question]:
        rows, number = self.archive.rows(ranking.ids), self.round.number
        nearest = self.nearest_examples(ranking.ids, metric)
        return [
            Question(
                self.target, segment, self.examples[example].id, number, sureness, merit, group
            )
            for segment, example, sureness, merit, group in zip(
                self.archive.segments(ranking.ids),
                nearest.tolist(),
                confidences(self.round, rows),
                ranking.merits.tolist(),
                ranking.groups.tolist(),
                strict=True,
            )
        ]

    def newest(self, is_target: bool, count: int) -> Integers:
        """Of the labels of one kind."""
        heard = self.answered
        return heard[np.isin(heard, self.ids[self.is_target == is_target])][-count:]

    @cached_property
    def answered(self) -> Integers:
        """In order, and skips too."""
        return self.archive.ids(dict.fromkeys(verdict.segment for verdict in self.verdicts))

    def _current_round(self) -> Round:
        fit = self.fit()
        return Round(
            number=0,
            weights=fit.weights,
            bias=fit.bias,
            seed=SEED,
            last_verdict=0,
            basis=self._basis(),
            examples=tuple(example.id for example in self.examples),
            is_threshold_placed=fit.is_threshold_placed,
        )

    def _basis(self) -> str:
        parts = [RECIPE], [-example.id for example in self.examples], self.ids, self.is_target
        return hashlib.sha256(np.concatenate(parts, dtype="<i8").tobytes()).hexdigest()


class StoredTargetState(TargetState):
    """What the workspace knows now, or knew at an earlier round."""

    def __init__(
        self,
        catalogue: Catalogue,
        archive: Archive,
        target: Target,
        round_number: int | None = None,
    ) -> None:
        self._catalogue = catalogue
        then = None if round_number is None else rounds.numbered(catalogue, target, round_number)
        self._then = then
        with catalogue.snapshot():
            self.last_verdict = then.last_verdict if then else verdicts.last_id(catalogue)
            self.left_out = then.left_out if then else verdicts.left_out(catalogue)
            shown = examples.of(catalogue, target, then.examples if then else None)
            given = verdicts.standing(
                catalogue, target, as_of=self.last_verdict, without=self.left_out
            )
        # After the verdicts, so that it holds their segments.
        super().__init__(archive.refreshed(), target, shown, given)

    def _current_round(self) -> Round:
        """Return the stored round, or train and store one if the labels or examples have changed.

        Before any label it is round 0, which learns from the examples alone and is not stored.
        """
        if self._then:
            return self._then
        stored = rounds.latest(self._catalogue, self.target)
        if stored and stored.basis == self._basis():
            if self.verdicts and self.verdicts[-1].id > stored.last_verdict:
                rounds.extend(self._catalogue, self.target, stored.number, self.last_verdict)
            return stored
        trained = replace(
            super()._current_round(), last_verdict=self.last_verdict, left_out=self.left_out
        )
        return rounds.append(self._catalogue, self.target, trained) if self.has_labels else trained
