"""The compiled loops of a scan."""

import numba
import numpy as np
from numpy.typing import NDArray

from callsift.core.units import Floats, Integers

Bytes = NDArray[np.uint8]

_compiled = numba.njit(cache=True, nogil=True, error_model="numpy")
_vectorised = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}
)


@_vectorised
def merits(
    data: Bytes, trailer: Floats, rows: Integers, vectors: Floats, terms: Floats, out: Floats
) -> None:
    """Compute the merits of some rows straight from their stored bytes.

    Four rows that lie far apart are read at once, to keep memory busy.

    Args:
        data: The stored rows, as in `Rows.data`.
        trailer: Their scales, offsets and lengths, as in `Rows.trailer`.
        rows: The numbers of the rows to score.
        vectors: (vectors, dimensions), the scorer's.
        terms: (3, vectors), each vector's sum, its bias, and whether it is for a distance.
        out: (len(rows), vectors), which receives the merits.
    """
    quarter, last = (len(rows) + 3) // 4, len(rows) - 1
    for first in range(quarter):
        places = (
            first,
            min(first + quarter, last),
            min(first + 2 * quarter, last),
            min(first + 3 * quarter, last),
        )
        a, b, c, d = rows[places[0]], rows[places[1]], rows[places[2]], rows[places[3]]
        for vector in range(len(vectors)):
            of_a = of_b = of_c = of_d = np.float32(0)
            for i in range(vectors.shape[1]):
                of_a += np.float32(data[a, i]) * vectors[vector, i]
                of_b += np.float32(data[b, i]) * vectors[vector, i]
                of_c += np.float32(data[c, i]) * vectors[vector, i]
                of_d += np.float32(data[d, i]) * vectors[vector, i]
            for place, product in zip(places, (of_a, of_b, of_c, of_d)):  # noqa: B905
                out[place, vector] = _merit(product, trailer, rows[place], terms, vector)


@_vectorised
def widen(data: Bytes, rows: Integers, values: Floats) -> None:
    """Copy the byte codes of these rows into the first rows of `values`, as floats."""
    for place in range(len(rows)):
        codes = data[rows[place]]
        for i in range(values.shape[1]):
            values[place, i] = codes[i]


@_compiled
def finish(products: Floats, trailer: Floats, rows: Integers, terms: Floats) -> None:
    """Turn dot products with byte codes into merits, in place. See `merits` for the arguments."""
    for place in range(len(rows)):
        for vector in range(terms.shape[1]):
            products[place, vector] = _merit(
                products[place, vector], trailer, rows[place], terms, vector
            )


@_compiled
def _merit(
    product: np.float32, trailer: Floats, row: int, terms: Floats, vector: int
) -> np.float32:
    """Turn one row's dot product with one vector into a merit. See `merits` for the arguments."""
    dot, length = product * trailer[row, 0] + trailer[row, 1] * terms[0, vector], trailer[row, 2]
    merit = dot + dot - length * length if terms[2, vector] else dot / length
    return np.float32(merit + terms[1, vector])


@_compiled
def keep_best(
    merits: Floats,
    first_ids: Integers,
    counts: Integers,
    groups: Integers,
    columns: Integers,
    edges: Integers,
    best: Floats,
    best_ids: Integers,
) -> None:
    """Update each scorer's best segments in each group with one block's merits.

    Each scorer has a heap for each group, with the worst at its root. Ties go to the lower id.

    Args:
        merits: (rows, vectors), for the block's rows in order.
        first_ids, counts, groups: The block's stretches, as in `Block`.
        columns: Scorer s has `merits[:, columns[s]:columns[s + 1]]`, and ranks by the highest.
        edges: Its heap for group g is `best[s, edges[g]:edges[g + 1]]`.
        best: (scorers, edges[-1]), the merits in the heaps. It is changed in place.
        best_ids: The segment id for each entry of `best`. It is changed in place too.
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
def _replace_root(heap: Floats, ids: Integers, merit: np.float32, new_id: int) -> None:
    """Put a segment into a heap in place of the worst one there, unless it is worse still."""
    if (merit, -new_id) < (heap[0], -ids[0]):
        return
    hole = 0
    while 2 * hole + 1 < len(heap):
        child = 2 * hole + 1
        if child + 1 < len(heap) and (heap[child + 1], -ids[child + 1]) < (
            heap[child],
            -ids[child],
        ):
            child += 1
        if (merit, -new_id) < (heap[child], -ids[child]):
            break
        heap[hole], ids[hole] = heap[child], ids[child]
        hole = child
    heap[hole], ids[hole] = merit, new_id
