"""Scorers, which rank segments. Each metric and recogniser costs one dot product a vector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from callsift.core.nouns import Round
from callsift.core.options import Metric
from callsift.core.units import Floats, Integers
from callsift.encoders.runtimes import onnx_session
from callsift.ranking import kernels
from callsift.store.rows import Rows, unit_length

_FEW_VECTORS = 6  # Beyond this, widening the rows once and multiplying matrices is faster.
_MANY_ROWS = 5000
_TILE = 128  # This many rows, as floats, stay in a core's own cache.


@dataclass(frozen=True)
class Scorer:
    """A set of vectors v, which ranks a segment x by its highest merit over them.

    A merit is `v @ x / |x| + bias`, or for a distance `-|v - x|²`. For a doubt it is `-|v @ x / |x|
    + bias|`, which is highest at a recogniser's threshold.

    Attributes:
        vectors: (vectors, dimensions).
        biases: (vectors,). For a distance, the bias is `-|v|²`.
        is_distance: (vectors,), true where the merit is a distance.
        is_doubt: (vectors,), true where the merit is a doubt.
    """

    vectors: Floats
    biases: Floats
    is_distance: NDArray[np.bool]
    is_doubt: NDArray[np.bool]

    @classmethod
    def linear(cls, vectors: ArrayLike, biases: ArrayLike) -> Self:
        """Build a scorer whose merits are all `v @ x / |x| + bias`."""
        biases = np.array(biases, np.float32)
        never = np.zeros(len(biases), bool)
        return cls(np.array(vectors, np.float32), biases, is_distance=never, is_doubt=never)

    @classmethod
    def joined(cls, scorers: Sequence[Self]) -> Self:
        """Build one scorer with the vectors of all these, in order, so that one scan serves all."""
        parts = (each._arrays for each in scorers)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), self._arrays

    @property
    def _arrays(self) -> tuple[NDArray[Any], ...]:
        return self.vectors, self.biases, self.is_distance, self.is_doubt

    def split(self) -> list[Self]:
        """Return a separate scorer for each vector."""
        parts = zip(*self._arrays, strict=True)
        return [type(self)(*(part[None] for part in each)) for each in parts]

    def merits(self, rows: Rows, which: Integers | None = None) -> Floats:
        """Return merits as (rows, vectors), for all the rows or those numbered in `which`."""
        merits = self._signed_merits(rows, which)
        if self.is_doubt.any():
            merits[:, self.is_doubt] = -np.abs(merits[:, self.is_doubt])
        return merits

    def _signed_merits(self, rows: Rows, which: Integers | None) -> Floats:
        which = np.arange(len(rows)) if which is None else which
        data, trailer = rows.data.view(), rows.trailer
        # Mapped rows are read-only. Making all rows so lets Numba compile each kernel only once.
        data.flags.writeable = trailer.flags.writeable = False
        terms = np.array([self.vectors.sum(axis=1), self.biases, self.is_distance], np.float32)
        merits = np.empty((len(which), len(self.vectors)), np.float32)
        if len(self.vectors) <= _FEW_VECTORS or len(which) < _MANY_ROWS:
            kernels.merits(data, trailer, which, self.vectors, terms, merits)
            return merits
        tile = np.empty((_TILE, self.vectors.shape[1]), np.float32)
        for start in range(0, len(which), _TILE):
            part, products = which[start : start + _TILE], merits[start : start + _TILE]
            kernels.widen(data, part, tile)
            products[:] = self._multiplier.run(None, {"x": tile[: len(part)]})[0]
            kernels.finish(products, trailer, part, terms)
        return merits

    @cached_property
    def _multiplier(self) -> Any:
        """An ONNX Runtime session that multiplies rows by the vectors.

        On newer processors it is twice as fast as NumPy's OpenBLAS.
        """
        from onnx import TensorProto, helper, numpy_helper

        rows = helper.make_tensor_value_info("x", TensorProto.FLOAT, None)
        products = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
        product = helper.make_node("MatMul", ["x", "v"], ["y"])
        vectors = numpy_helper.from_array(self.vectors.T, "v")
        graph = helper.make_graph([product], "dots", [rows], [products], [vectors])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        return onnx_session(model.SerializeToString())

    def scores(self, merits: Floats) -> Floats:
        """Convert merits to the scores that users see. A distance's merit becomes the distance."""
        return np.sqrt(np.maximum(-merits, 0)) if self.is_distance[0] else merits


def nearness(metric: Metric, examples: Floats, mean: Floats) -> Scorer:
    """Return a scorer that ranks segments by their nearest example.

    Args:
        metric: "euclidean" is the distance between raw embeddings, as in Allen-Ankins et al.
            (2025). "centred" is the dot product of unit-length embeddings, each less `mean`.
        examples: (examples, dimensions), their embeddings.
        mean: (dimensions,), from `Archive.mean`.
    """
    if metric == "euclidean":
        dots = Scorer.linear(examples, -(examples**2).sum(axis=1))
        return replace(dots, is_distance=np.ones(len(examples), bool))
    centred = unit_length(examples) - mean
    return Scorer.linear(centred, -centred @ mean)


def recogniser(trained: Round) -> Scorer:
    """Return a scorer that ranks segments by a round's score."""
    return Scorer.linear([trained.weights], [trained.bias])


def doubt(trained: Round, around: float = 0) -> Scorer:
    """Return a scorer that ranks segments by how near a round's score is to `around`."""
    scorer = Scorer.linear([trained.weights], [trained.bias - around])
    return replace(scorer, is_doubt=np.ones(1, bool))


def confidence_of(scores: ArrayLike) -> NDArray[np.float64]:
    """Pass a recogniser's scores through a sigmoid. Every confidence shown comes from here."""
    return np.asarray(np.round(1 / (1 + np.exp(-np.asarray(scores, np.float64))), 6))


def confidences(trained: Round, rows: Rows) -> list[float]:
    """Return a round's confidence for each row."""
    return list(confidence_of(recogniser(trained).merits(rows)[:, 0]).tolist())
