"""A minimum cut over a region, with real-valued costs, that keeps its flow between cuts."""

import numpy as np

from grabkit._jit import kernel
from grabkit.mincut.diffuse import diffuse
from grabkit.mincut.flow import CUT_OFF, Flow
from grabkit.mincut.push_relabel import discharge, find_room, measure_heights
from grabkit.mincut.region import CHOSEN, RING, Region, neighbor

# The heaviest edge, in units of flow. A node then holds at most 16 of these, which fits int32.
_HEAVIEST = 2**24


class Network:
    """Edges of `weights`, (4, N) float32, towards east, south-east, south and south-west.

    The array is kept, and the edges that the region does not have are zeroed in it.
    """

    def __init__(self, region: Region, weights: np.ndarray) -> None:
        size = region.pixels.size
        self._weights = weights
        self._scale = _HEAVIEST / (float(weights.max(initial=0)) or 1.0)
        self._terminal = np.zeros(size, np.int32)
        self._flow = Flow(
            rows=region.rows,
            runs=region.runs(),
            capacity=np.empty((4, size), np.int32),
            flow=np.zeros((4, size), np.int32),
            excess=np.zeros(size, np.int32),
            outlets=np.empty(size, np.uint8),
            inlets=np.empty(size, np.uint8),
            height=np.full(size, CUT_OFF, np.int32),
            order=np.empty(size + 1, np.uint32),
            active=np.empty(size + 1, np.uint32),
            marks=np.empty((2, size), np.uint8),
        )
        _set_capacities(self._flow, region.kind, weights, self._scale)

    def cut(self, gain: np.ndarray) -> np.ndarray:
        """The (N,) bool labels of least energy, for (N,) float32 gains that may be infinite."""
        flow = self._flow
        changed = _set_gain(flow, self._terminal, gain, self._scale)
        for boldness in _sweeps(gain.size, changed):
            diffuse(flow, boldness)
        find_room(flow)
        while True:  # Each call is brief, so Ctrl-C gets its turn.
            reached, count = measure_heights(flow)
            if not count:
                return flow.height < CUT_OFF
            discharge(flow, count, 16 + gain.size // 32 + reached // 4)

    def boundary_cost(self, labels: np.ndarray) -> float:
        """The summed weight of the edges whose ends differ in `labels`."""
        return _boundary_cost(self._flow.rows, self._weights, labels)


def _sweeps(size: int, changed: int) -> list[int]:
    """The boldness of each sweep. Excess has farther to go on a larger grid."""
    if changed < size // 16:  # The old flow is nearly right, and sweeps would only disturb it.
        return []
    return [4] * 12 + [3, 2] if size > 30_000 else [3, 3, 3, 3, 2, 2]


@kernel
def _set_capacities(flow: Flow, kind: np.ndarray, weights: np.ndarray, scale: float) -> None:
    for k in range(4):
        for node in range(kind.size):
            if kind[node] + kind[neighbor(flow.rows, node, k)] < CHOSEN + RING:
                weights[k, node] = 0
        for node in range(kind.size):
            flow.capacity[k, node] = np.int32(weights[k, node] * scale + 0.5)


@kernel
def _set_gain(flow: Flow, terminal: np.ndarray, gain: np.ndarray, scale: float) -> int:
    """Add the change in each gain to the excess, which keeps the flow valid; count the changes."""
    changed = 0
    decisive = 8.0 * _HEAVIEST + 1  # More than all of a node's edges: as good as infinite.
    for node in range(terminal.size):
        wanted = np.int32(np.rint(min(max(gain[node] * scale, -decisive), decisive)))
        flow.excess[node] += terminal[node] - wanted
        changed += terminal[node] != wanted
        terminal[node] = wanted
    return changed


@kernel
def _boundary_cost(rows: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    total = 0.0
    for node in range(labels.size):
        for k in range(4):
            if labels[node] != labels[neighbor(rows, node, k)]:
                total += weights[k, node]
    return total
