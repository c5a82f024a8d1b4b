"""NumPy types and index helpers that the flow's vectorized passes share."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
type Mask = NDArray[np.bool_]
#: Delay + j·slew. A complex number interpolates both tables in one operation.
type DelaySlew = NDArray[np.complexfloating]


def expand_rows(lengths: Ints) -> tuple[Ints, Ints]:
    """Return the row index and the index within that row of each item, for rows of the given `lengths`."""
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    return rows, np.arange(len(rows), dtype=np.int32) - (np.cumsum(lengths, dtype=np.int32) - lengths)[rows]


def find_group_minima(groups: Ints, *costs: Floats) -> Ints:
    """Return the index of the least item of each value in `groups`, comparing `costs` lexicographically."""
    order = np.lexsort((*reversed(costs), groups))
    return order[np.diff(groups[order], prepend=-1) != 0]
