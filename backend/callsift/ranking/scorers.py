"""What ranks segments. Both metrics and the recogniser cost one dot product a vector."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from callsift.core.nouns import Round
from callsift.core.options import Metric
from callsift.core.units import Floats
from callsift.ranking.kernel import dots
from callsift.store.rows import Rows, unit_length


class Scorer(Protocol):
    def merits(self, rows: Rows) -> Floats:
        """(rows, vectors), where higher is better. A segment ranks by its best."""

    def scores(self, merits: Floats) -> Floats:
        """Merits as users see them."""


@dataclass(frozen=True)
class Linear:
    """`weights @ x / |x| + bias`, for each row of weights."""

    weights: Floats
    biases: Floats

    def merits(self, rows: Rows) -> Floats:
        _, _, length = rows.trailer()
        return dots(rows, self.weights) / length + self.biases

    def scores(self, merits: Floats) -> Floats:
        return merits


@dataclass(frozen=True)
class Euclidean:
    """The distance between raw embeddings, as in Allen-Ankins et al. (2025)."""

    examples: Floats

    def merits(self, rows: Rows) -> Floats:
        _, _, length = rows.trailer()
        squared: Floats = length**2 - 2 * dots(rows, self.examples) + (self.examples**2).sum(1)
        return -squared

    def scores(self, merits: Floats) -> Floats:
        distances: Floats = np.sqrt(np.maximum(-merits, 0))
        return distances


def nearness(metric: Metric, examples: Floats, mean: Floats) -> Scorer:
    if metric == Metric.EUCLIDEAN:
        return Euclidean(examples)
    centred = unit_length(examples) - mean
    return Linear(centred, -centred @ mean)


def recogniser(trained: Round) -> Scorer:
    return Linear(trained.weights[None], np.array([trained.bias], np.float32))


def confidences(trained: Round, rows: Rows) -> list[float]:
    """The recogniser's score through a sigmoid. Every confidence shown anywhere comes from here."""
    scores = recogniser(trained).merits(rows)[:, 0].astype(np.float64)
    return [round(value, 6) for value in (1 / (1 + np.exp(-scores))).tolist()]
