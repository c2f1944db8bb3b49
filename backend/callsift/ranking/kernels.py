"""The compiled loops of a scan."""

import numba
import numpy as np
from numpy.typing import NDArray

from callsift.core.units import Floats, Integers

Bytes = NDArray[np.uint8]

_compiled = numba.njit(cache=True, nogil=True)
_vectorised = numba.njit(cache=True, nogil=True, fastmath=True)


@_vectorised
def dots(data: Bytes, rows: Integers, vectors: Floats, products: Floats) -> None:
    """These rows' codes times each vector, straight from their bytes."""
    for place in range(len(rows)):
        codes = data[rows[place]]
        for vector in range(len(vectors)):
            total = np.float32(0)
            for i in range(vectors.shape[1]):
                total += np.float32(codes[i]) * vectors[vector, i]
            products[place, vector] = total


@_vectorised
def widen(data: Bytes, rows: Integers, values: Floats) -> None:
    for place in range(len(rows)):
        codes = data[rows[place]]
        for i in range(values.shape[1]):
            values[place, i] = codes[i]


@_compiled
def finish(
    products: Floats,
    trailer: Floats,
    rows: Integers,
    sums: Floats,
    biases: Floats,
    is_distance: NDArray[np.bool],
) -> None:
    """Turn products with codes into merits, in place."""
    for place in range(len(rows)):
        row = rows[place]
        scale, offset, length = trailer[row, 0], trailer[row, 1], trailer[row, 2]
        for vector in range(len(sums)):
            dot = products[place, vector] * scale + offset * sums[vector]
            merit = dot + dot - length * length if is_distance[vector] else dot / length
            products[place, vector] = merit + biases[vector]


@_compiled
def offer(
    merits: Floats,
    first_ids: Integers,
    counts: Integers,
    groups: Integers,
    columns: Integers,
    edges: Integers,
    best: Floats,
    best_ids: Integers,
) -> None:
    """Keep each scorer's best in each group.

    Scorer s has `merits[:, columns[s]:columns[s + 1]]`. Its best in group g are the heap
    `best[s, edges[g]:edges[g + 1]]`, with the worst at the root. Ties go to the lower id.
    """
    for scorer in range(len(best)):
        heap, ids, place = best[scorer], best_ids[scorer], 0
        for stretch in range(len(counts)):
            root, end = edges[groups[stretch]], edges[groups[stretch] + 1]
            for step in range(counts[stretch]):
                merit = merits[place + step, columns[scorer]]
                for column in range(columns[scorer] + 1, columns[scorer + 1]):
                    merit = max(merit, merits[place + step, column])
                if merit >= heap[root]:
                    _replace_root(heap[root:end], ids[root:end], merit, first_ids[stretch] + step)
            place += counts[stretch]


@_compiled
def _replace_root(heap: Floats, ids: Integers, merit: np.float32, new: int) -> None:
    if (merit, -new) < (heap[0], -ids[0]):
        return
    hole = 0
    while 2 * hole + 1 < len(heap):
        child = 2 * hole + 1
        if child + 1 < len(heap) and (heap[child + 1], -ids[child + 1]) < (
            heap[child],
            -ids[child],
        ):
            child += 1
        if (merit, -new) < (heap[child], -ids[child]):
            break
        heap[hole], ids[hole] = heap[child], ids[child]
        hole = child
    heap[hole], ids[hole] = merit, new
