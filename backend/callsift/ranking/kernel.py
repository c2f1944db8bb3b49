"""Dot products with stored embeddings, straight from their bytes."""

import numba
import numpy as np
from numpy.typing import NDArray

from callsift.core.units import Floats
from callsift.store.rows import Rows


def dots(rows: Rows, vectors: Floats) -> Floats:
    """(rows, vectors): each embedding times each vector."""
    scale, offset, _ = rows.trailer()
    of_codes = _code_dots(rows.data, np.array(vectors, np.float32, order="C"))
    products: Floats = of_codes * scale + offset * vectors.sum(axis=1)
    return products


@numba.njit(cache=True, nogil=True, fastmath=True)
def _code_dots(data: NDArray[np.uint8], vectors: Floats) -> Floats:
    products = np.empty((len(data), len(vectors)), np.float32)
    for row in range(len(data)):
        for vector in range(len(vectors)):
            total = np.float32(0)
            for i in range(vectors.shape[1]):
                total += np.float32(data[row, i]) * vectors[vector, i]
            products[row, vector] = total
    return products
