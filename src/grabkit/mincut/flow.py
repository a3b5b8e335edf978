"""The state of a cut in progress.

There are no terminal arcs. A node that prefers background holds an excess and one that prefers
foreground a deficit, and flow along the edges moves these about. Any flow within the capacities
describes the same problem, so it may come from anywhere: a heuristic, or the previous cut.
"""

from typing import NamedTuple

import numpy as np

CUT_OFF = 2**30  # The height of a node from which no deficit can be reached.


class Flow(NamedTuple):
    """The kernels work on the nodes from `start` to `stop`, as if no edge led out of them."""

    start: int
    stop: int
    runs: np.ndarray  # See Region: those whose edges all end among these nodes.
    rows: np.ndarray  # See Region.
    capacity: np.ndarray  # (4, N) int32 or int64, the same both ways
    flow: np.ndarray  # (4, N) of the same type: away from the edge's owner
    excess: np.ndarray  # (N,) of the same type: negative for a deficit
    outlets: np.ndarray  # (N,) uint8: bit k is set if there is room towards neighbour k,
    inlets: np.ndarray  # (N,) uint8: and here if there is room from it
    height: np.ndarray  # (N,) of the same type: at most the number of steps to a deficit
    order: np.ndarray  # (stop - start + 1,) uint32: the queue of the breadth-first search
    active: np.ndarray  # likewise: a ring of the nodes with excess to pass on
    marks: np.ndarray  # (2, stop - start, rounded up to eights) uint8: scratch
