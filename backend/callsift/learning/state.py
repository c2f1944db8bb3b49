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
    """A target's examples, verdicts and labels. It has a recogniser once `train` is called.

    Attributes:
        labels: The label of each segment that has a verdict.
        example_embeddings: (examples, dimensions), as the encoder gave them.
        ids: (labels,), the embedded segments that are positive or negative, in order of id.
        is_target: (labels,), true for the positives among `ids`.
    """

    def __init__(
        self, archive: Archive, target: Target, examples: Sequence[Example], verdicts: list[Verdict]
    ) -> None:
        self.archive = archive
        self.target = target
        self._round: Round | None = None
        self._fit: Fit | None = None
        self.examples = examples
        self.verdicts = verdicts
        self.labels = resolve(verdicts)
        self.example_embeddings = np.stack([example.embedding for example in examples])
        # Several of another encoder's segments can share one id. The last in `_PRECEDENCE` wins.
        ordered = sorted(self.labels.items(), key=lambda pair: _PRECEDENCE.index(pair[1]))
        self._label_by_id = {archive.framing.id_of(segment): label for segment, label in ordered}
        decided = [each for each, label in self._label_by_id.items() if label != Answer.UNSURE]
        ids = np.sort(decided).astype(np.int64)
        # An imported label can be on a part of a recording that is not embedded.
        self.ids = ids[archive.holds(ids)]
        self.is_target = np.array(
            [self._label_by_id[each] == Answer.POSITIVE for each in self.ids.tolist()], bool
        )

    def label_of(self, segment: Segment) -> Answer | None:
        """Return a segment's label, or None if it has no verdict."""
        return self._label_by_id.get(self.archive.framing.id_of(segment))

    def signs(self, ids: Integers) -> Integers:
        """Return 1 for each segment that is labelled positive, -1 if negative, and otherwise 0."""
        if not self.has_labels:
            return np.zeros(len(ids), np.int64)
        places = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return np.where(self.ids[places] == ids, np.where(self.is_target[places], 1, -1), 0)

    @property
    def has_labels(self) -> bool:
        """Whether any embedded segment is labelled positive or negative."""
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
        """Return a scorer of nearness to each example. The default metric is "centred"."""
        return nearness(metric or "centred", self.example_embeddings, self.archive.mean)

    def scorer(self, first_metric: Metric | None = None) -> Scorer:
        """Return the recogniser, or until there are labels, nearness by `first_metric`."""
        return recogniser(self.round) if self.has_labels else self.nearness(first_metric)

    def nearest_examples(self, ids: Integers, metric: Metric | None = None) -> Integers:
        """Return, for each segment, the index in `examples` of its nearest example."""
        return np.asarray(self.nearness(metric).merits(self.archive.rows(ids)).argmax(axis=1))

    def questions(self, ranking: Ranking, metric: Metric | None = None) -> list[Question]:
        """Turn a ranking into questions, each with the example that is nearest by `metric`."""
        rows = self.archive.rows(ranking.ids)
        round_number = self.round.number
        nearest = self.nearest_examples(ranking.ids, metric)
        return [
            Question(
                target=self.target,
                segment=segment,
                example=self.examples[example].id,
                round=round_number,
                confidence=confidence,
                merit=merit,
                group=group,
            )
            for segment, example, confidence, merit, group in zip(
                self.archive.segments(ranking.ids),
                nearest.tolist(),
                confidences(self.round, rows),
                ranking.merits.tolist(),
                ranking.groups.tolist(),
                strict=True,
            )
        ]

    def newest_labelled(self, is_target: bool, count: int) -> Integers:
        """Return the ids of the `count` newest positives, or else negatives, oldest first."""
        is_of_kind = np.isin(self.answered, self.ids[self.is_target == is_target])
        return self.answered[is_of_kind][-count:]

    @cached_property
    def answered(self) -> Integers:
        """The ids of the segments that have any answer, even a skip, oldest first."""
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
        """Return a digest of all that training depends on, to show when a round is out of date."""
        parts = [RECIPE], [-example.id for example in self.examples], self.ids, self.is_target
        return hashlib.sha256(np.concatenate(parts, dtype="<i8").tobytes()).hexdigest()


class StoredTargetState(TargetState):
    """A target's state as the workspace has it now, or had it at round `round_number`."""

    def __init__(
        self,
        catalogue: Catalogue,
        archive: Archive,
        target: Target,
        round_number: int | None = None,
    ) -> None:
        self._catalogue = catalogue
        earlier = None if round_number is None else rounds.numbered(catalogue, target, round_number)
        self._earlier_round = earlier
        with catalogue.snapshot():
            self.last_verdict = earlier.last_verdict if earlier else verdicts.last_id(catalogue)
            self.left_out = earlier.left_out if earlier else verdicts.left_out(catalogue)
            target_examples = examples.of(catalogue, target, earlier.examples if earlier else None)
            standing = verdicts.standing(
                catalogue, target, as_of=self.last_verdict, without=self.left_out
            )
        # The archive is refreshed after the verdicts are read, so that it holds their segments.
        super().__init__(archive.refreshed(), target, target_examples, standing)

    def _current_round(self) -> Round:
        """Return the stored round, or train and store one if the labels or examples have changed.

        Before any label it is round 0, which learns from the examples alone and is not stored.
        """
        if self._earlier_round:
            return self._earlier_round
        stored = rounds.latest(self._catalogue, self.target)
        if stored and stored.basis == self._basis():
            if self.verdicts and self.verdicts[-1].id > stored.last_verdict:
                rounds.extend(self._catalogue, self.target, stored.number, self.last_verdict)
            return stored
        trained = replace(
            super()._current_round(), last_verdict=self.last_verdict, left_out=self.left_out
        )
        return rounds.append(self._catalogue, self.target, trained) if self.has_labels else trained
