"""The stored form of an embedding: a byte for each value, then its scale, offset and length."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from callsift.core.units import Floats

_TRAILER_BYTES = 12  # The trailer is three little-endian float32 values.


@dataclass(frozen=True)
class Rows:
    """Embeddings in their stored form, each equal to `codes * scale + offset`.

    Attributes:
        data: (rows, dimensions + 12), each row's one-byte codes and then its trailer.
    """

    data: NDArray[np.uint8]

    @classmethod
    def pack(cls, embeddings: Floats) -> Self:
        """Quantise (rows, dimensions) embeddings, each to 256 levels across its own range."""
        offset = embeddings.min(axis=1, keepdims=True)
        scale = np.ptp(embeddings, axis=1, keepdims=True) / 255
        codes = np.rint((embeddings - offset) / np.where(scale, scale, 1))
        length = np.linalg.norm(codes * scale + offset, axis=1, keepdims=True)
        trailer = np.hstack([scale, offset, length]).astype("<f4").view(np.uint8)
        return cls(np.hstack([codes.astype(np.uint8), trailer]))

    def __len__(self) -> int:
        return len(self.data)

    @property
    def trailer(self) -> Floats:
        """Each row's scale, offset and Euclidean length, as (rows, 3)."""
        return self.data[:, -_TRAILER_BYTES:].view("<f4")

    def embeddings(self) -> Floats:
        """Decode the rows into (rows, dimensions) floats."""
        scale, offset = self.trailer[:, :1], self.trailer[:, 1:2]
        return self.data[:, :-_TRAILER_BYTES].astype(np.float32) * scale + offset


def row_bytes(dimensions: int) -> int:
    """Return the size of one stored embedding."""
    return dimensions + _TRAILER_BYTES


def unit_length(embeddings: Floats) -> Floats:
    """Scale each embedding, along the last axis, to a Euclidean length of 1."""
    scaled: Floats = embeddings / np.linalg.norm(embeddings, axis=-1, keepdims=True)
    return scaled
