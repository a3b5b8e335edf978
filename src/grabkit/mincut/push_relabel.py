"""Minimum cut by first-in, first-out push-relabel (Goldberg and Tarjan, 1988).

There are no terminal arcs. A node that prefers background holds an excess, one that prefers
foreground a deficit, and excess flows downhill to deficits until none can reach one. The nodes
that still can are the foreground: the smallest of the optimal ones, whatever the flow's route.
"""

from typing import NamedTuple

import numpy as np

from grabkit._jit import kernel, step, trailing_zeros
from grabkit.mincut.region import neighbor

CUT_OFF = 2**30  # The height of a node from which no deficit can be reached.


class Flow(NamedTuple):
    rows: np.ndarray  # (3 N,) uint32: see Region
    residual: np.ndarray  # (8 N,) int: the room left on each arc out of each node
    inlets: np.ndarray  # (N,) uint8: bit k is set if the arc from neighbour k has room
    excess: np.ndarray  # (N,) int, negative for a deficit
    height: np.ndarray  # (N,) int32: at most the number of steps to a deficit
    order: np.ndarray  # (N + 1,) uint32: the queue of the breadth-first search
    active: np.ndarray  # (N + 1,) uint32: a ring of the nodes with excess to pass on


@kernel
def solve(flow: Flow, budget: int) -> bool:
    """Work until the cut is found (true) or about `budget` nodes have been visited (false)."""
    while budget > 0:
        reached = _measure_heights(flow)
        count = 0
        for i in range(reached):  # Farthest first, so that small flows merge on their way.
            node = flow.order[reached - 1 - i]
            flow.active[count] = node
            count += flow.excess[node] > 0
        if count == 0:
            return True
        _discharge_in_turn(flow, count, 16 + flow.height.size // 64 + reached // 4)
        budget -= flow.height.size
    return False


@step
def _measure_heights(flow: Flow) -> int:
    """Set every height to the true distance from a deficit, and count the nodes that have one."""
    rows, _, inlets, excess, height, order, _ = flow
    tail = 0
    for node in range(height.size):
        height[node] = 0 if excess[node] < 0 else CUT_OFF
        order[np.uint32(tail)] = node
        tail += excess[node] < 0
    head = 0
    while head < tail:
        node = order[np.uint32(head)]
        head += 1
        unseen = 0
        for k in range(8):
            unseen |= (height[neighbor(rows, node, k)] == CUT_OFF) << k
        unseen &= inlets[node]
        while unseen:
            other = neighbor(rows, node, trailing_zeros(unseen))
            unseen &= unseen - 1
            height[other] = height[node] + 1
            order[np.uint32(tail)] = other
            tail += 1
    return tail


@step
def _discharge_in_turn(flow: Flow, count: int, relabels: int) -> None:
    """Pass excess downhill until it is all placed or `relabels` heights have proved too low."""
    rows, residual, inlets, excess, height, _, active = flow
    head, tail = 0, count
    while head != tail and relabels:
        node = active[np.uint32(head)]
        head = head + 1 if head + 1 < active.size else 0
        own = height[node]
        downhill, lowest = 0, CUT_OFF
        for k in range(8):
            room = residual[np.uint32(8 * node + k)] > 0
            level = height[neighbor(rows, node, k)] if room else CUT_OFF
            downhill |= (level < own) << k
            lowest = min(lowest, CUT_OFF if level < own else level)
        left = excess[node]
        while downhill and left:
            k = trailing_zeros(downhill)
            downhill &= downhill - 1
            other = neighbor(rows, node, k)
            arc = np.uint32(8 * node + k)
            amount = min(left, residual[arc])
            left -= amount
            residual[arc] -= amount
            residual[np.uint32(8 * other + (k ^ 4))] += amount
            inlets[node] |= 1 << k
            inlets[other] ^= (residual[arc] == 0) << (k ^ 4)
            before = excess[other]
            excess[other] = before + amount
            active[np.uint32(tail)] = other
            tail += (before <= 0) & (before + amount > 0)
            tail = tail if tail < active.size else 0
        excess[node] = left
        if left:
            height[node] = min(lowest + 1, CUT_OFF)
            relabels -= 1
            active[np.uint32(tail)] = node
            tail += lowest < CUT_OFF
            tail = tail if tail < active.size else 0
