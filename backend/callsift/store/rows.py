"""An embedding as it is stored: a byte a value, then its own scale, offset and length."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from callsift.core.units import Floats

_TRAILER = 12  # three little-endian float32


@dataclass(frozen=True)
class Rows:
    """Embeddings, each equal to `codes * scale + offset`."""

    data: NDArray[np.uint8]  # (rows, dimensions + 12)

    @classmethod
    def pack(cls, embeddings: Floats) -> Self:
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
        """(rows, 3): scale, offset and length."""
        return self.data[:, -_TRAILER:].view("<f4")

    def embeddings(self) -> Floats:
        scale, offset = self.trailer[:, :1], self.trailer[:, 1:2]
        return self.data[:, :-_TRAILER].astype(np.float32) * scale + offset


def row_bytes(dimensions: int) -> int:
    return dimensions + _TRAILER


def unit_length(embeddings: Floats) -> Floats:
    scaled: Floats = embeddings / np.linalg.norm(embeddings, axis=-1, keepdims=True)
    return scaled
