"""Minimum cut by first-in, first-out push-relabel (Goldberg and Tarjan, 1988).

Excess flows downhill to deficits until none can reach one. The nodes that still can are the
foreground: the smallest of the optimal ones, whatever route the flow took.
"""

import numpy as np

from grabkit._jit import kernel, step, trailing_zeros
from grabkit.mincut.flow import CUT_OFF, Flow
from grabkit.mincut.region import neighbor

_DEFICIT, _OTHER = 1, 2


@kernel
def find_room(state: Flow) -> None:
    """Set the outlets and inlets from the flow."""
    runs, whole = state.runs, state.excess.dtype.type
    outlets, inlets = state.outlets[state.start : state.stop], state.inlets[state.start :]
    for i in range(outlets.size):
        outlets[i] = inlets[i] = 0
    for k in range(4):
        forward, backward = np.uint8(1 << k), np.uint8(16 << k)
        for run in range(len(runs) if k else 1):
            start, stop = (runs[run, 0], runs[run, 1]) if k else (state.start, state.stop - 1)
            other = runs[run, 2] + 2 - k if k else start + 1
            limits, flows = state.capacity[k, start:stop], state.flow[k, start:stop]
            for end in range(2):
                outlets = state.outlets[other if end else start :]
                inlets = state.inlets[other if end else start :]
                bit = backward if end else forward
                for i in range(limits.size):
                    away = whole(-flows[i]) if end else flows[i]
                    outlets[i] |= bit if away < limits[i] else np.uint8(0)
                    inlets[i] |= bit if whole(-away) < limits[i] else np.uint8(0)


@kernel
def measure_heights(state: Flow, enough: int) -> tuple[int, int]:
    """Set each height to the true distance from a deficit, and queue the excess that has one.

    The search ends once it has met `enough` nodes with excess (more, if it began from many
    deficits), and the rest stay cut off for now.
    Little can pass the last gaps in a cut, and the nearest excess fills them; waking all the rest
    would only crowd them. Returns the number of nodes visited, and the number queued.
    """
    rows, excess, height, order = state.rows, state.excess, state.height, state.order
    tail = _find_shore(state)
    head, count, enough = 0, 0, enough + tail // 8
    while head < tail and enough:
        node = order[np.uint32(head)]
        head += 1
        enough -= excess[node] > 0
        unseen = 0
        for k in range(8):
            unseen |= (height[neighbor(rows, node, k)] == CUT_OFF) << k
        unseen &= state.inlets[node]
        while unseen:
            other = neighbor(rows, node, trailing_zeros(unseen))
            unseen &= unseen - 1
            height[other] = height[node] + 1
            order[np.uint32(tail)] = other
            tail += 1
    for i in range(tail):  # Farthest first, so that small flows merge on their way.
        node = order[np.uint32(tail - 1 - i)]
        state.active[np.uint32(count)] = node
        count += excess[node] > 0
    return tail, count


@step
def _find_shore(state: Flow) -> int:
    """Give deficits height 0, cut all else off, and queue the deficits that touch anything else."""
    first, runs, whole = state.start, state.runs, state.excess.dtype.type
    excess, height = state.excess[first : state.stop], state.height[first:]
    marks, beside = state.marks[0], state.marks[1]  # Bytes, of which a vector holds many.
    for i in range(excess.size):
        height[i] = whole(0) if excess[i] < 0 else whole(CUT_OFF)
        marks[i] = np.uint8(_DEFICIT) if excess[i] < 0 else np.uint8(_OTHER)
    beside[0] = beside[max(excess.size - 1, 0)] = _OTHER
    for i in range(excess.size - 2):
        beside[i + 1] = (marks[i] | marks[i + 1] | marks[i + 2]) & _OTHER
    for run in range(len(runs)):
        start, stop, below = runs[run, 0] - first, runs[run, 1] - first, runs[run, 2] - first
        for here, there in (start, below), (below, start):
            target, source = marks[here:], beside[there:]
            for i in range(stop - start):
                target[i] |= source[i]
    for i in range(excess.size):
        marks[i] = np.uint8(marks[i] | beside[i]) == np.uint8(_DEFICIT | _OTHER)
    count, words = 0, marks.view(np.uint64)
    for word in range(
        (excess.size + 7) // 8
    ):  # Few nodes are on the shore, so skip them by eights.
        if words[word]:
            for i in range(8 * word, min(8 * word + 8, excess.size)):
                state.order[np.uint32(count)] = first + i
                count += marks[np.uint64(i)]
    return count


@kernel
def discharge(state: Flow, count: int, relabels: int) -> None:
    """Pass the queued excess downhill until it is placed, or `relabels` heights proved too low."""
    _, _, _, rows, capacity, flow, excess, outlets, inlets, height, _, active, _ = state
    head, tail = 0, count
    while head != tail and relabels:
        node = active[np.uint32(head)]
        head = head + 1 if head + 1 < active.size else 0
        own, room = height[node], outlets[node]
        downhill = 0
        for k in range(8):
            downhill |= (height[neighbor(rows, node, k)] < own) << k
        downhill &= room
        left = excess[node]
        while downhill and left:
            k = trailing_zeros(downhill)
            downhill &= downhill - 1
            other = neighbor(rows, node, k)
            edge = np.uint32(k & 3), node if k < 4 else other
            sign = 1 - (k >> 2 << 1)
            space = capacity[edge] - sign * flow[edge]
            amount = min(left, space)
            left -= amount
            flow[edge] += sign * amount
            room ^= (amount == space) << k
            inlets[other] ^= (amount == space) << (k ^ 4)
            inlets[node] |= 1 << k
            outlets[other] |= 1 << (k ^ 4)
            before = excess[other]
            excess[other] = before + amount
            active[np.uint32(tail)] = other
            tail += (before <= 0) & (before + amount > 0)
            tail = tail if tail < active.size else 0
        excess[node], outlets[node] = left, room
        if left:  # Relabel. One step is quicker than finding the lowest neighbour.
            height[node] = own + 1 if room else CUT_OFF
            relabels -= 1
            active[np.uint32(tail)] = node
            tail += room != 0
            tail = tail if tail < active.size else 0
