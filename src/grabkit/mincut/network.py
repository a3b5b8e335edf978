"""A minimum cut over a region, with real-valued costs, that keeps its flow between cuts."""

import numpy as np

from grabkit._jit import kernel
from grabkit.mincut.push_relabel import CUT_OFF, Flow, solve
from grabkit.mincut.region import CHOSEN, RING, Region, neighbor

# The heaviest edge, in units of flow. A node then holds at most 16 of these, which fits int32.
_HEAVIEST = 2**24
_BUDGET = 2**21  # Nodes visited between two chances for Ctrl-C.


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
            residual=np.zeros(8 * size, np.int32),
            inlets=np.zeros(size, np.uint8),
            excess=np.zeros(size, np.int32),
            height=np.empty(size, np.int32),
            order=np.empty(size + 1, np.uint32),
            active=np.empty(size + 1, np.uint32),
        )
        _open_arcs(self._flow, region.kind, weights, self._scale)

    def cut(self, gain: np.ndarray) -> np.ndarray:
        """The (N,) bool labels of least energy, for (N,) float32 gains that may be infinite."""
        _set_gain(self._flow, self._terminal, gain, self._scale)
        while not solve(self._flow, _BUDGET):
            pass
        return self._flow.height < CUT_OFF

    def boundary_cost(self, labels: np.ndarray) -> float:
        """The summed weight of the edges whose ends differ in `labels`."""
        return _boundary_cost(self._flow.rows, self._weights, labels)


@kernel
def _open_arcs(flow: Flow, kind: np.ndarray, weights: np.ndarray, scale: float) -> None:
    for node in range(flow.excess.size):
        for k in range(4):
            other = neighbor(flow.rows, node, k)
            if kind[node] + kind[other] < CHOSEN + RING:
                weights[k, node] = 0
            capacity = int(weights[k, node] * scale + 0.5)
            if capacity:
                flow.residual[np.uint32(8 * node + k)] = capacity
                flow.residual[np.uint32(8 * other + k + 4)] = capacity
                flow.inlets[node] |= 1 << k
                flow.inlets[other] |= 16 << k


@kernel
def _set_gain(flow: Flow, terminal: np.ndarray, gain: np.ndarray, scale: float) -> None:
    """Add the change in each gain to the excess, so that the flow so far stays valid."""
    decisive = 8.0 * _HEAVIEST + 1  # More than all of a node's edges: as good as infinite.
    for node in range(terminal.size):
        wanted = np.int32(np.rint(min(max(gain[node] * scale, -decisive), decisive)))
        flow.excess[node] += terminal[node] - wanted
        terminal[node] = wanted


@kernel
def _boundary_cost(rows: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    total = 0.0
    for node in range(labels.size):
        for k in range(4):
            if labels[node] != labels[neighbor(rows, node, k)]:
                total += weights[k, node]
    return total
