"""A head start for the exact solver: let neighbours even out their excess, whole rows at a time.

This is over-relaxed coordinate descent on the dual of total-variation denoising, whose solution
is positive on one side of the minimum cut and negative on the other (Chambolle, 2005). It would
be slow to converge, but it has no branches, so it vectorises. A few sweeps cancel the scattered
excesses and deficits and fill the edges along most of the cut, for a fraction of what pushing
them one by one costs.
"""

import numpy as np

from grabkit._jit import kernel, step
from grabkit.mincut.flow import Flow


@kernel
def diffuse(state: Flow, boldness: int) -> None:
    """One sweep. Each edge passes on 1 - 2^-`boldness` of the difference between its ends."""
    capacity, flow, excess, runs = state.capacity, state.flow, state.excess, state.runs
    whole = excess.dtype.type  # Numba widens every result, which would halve the vectors.
    for run in range(len(runs)):
        start, stop, below = runs[run, 0], runs[run, 1], runs[run, 2]
        for k in range(1, 4):
            limits, flows = capacity[k, start:stop], flow[k, start:stop]
            here, there = excess[start:stop], excess[below + 2 - k :]
            for i in range(here.size):
                gap = whole(here[i] - there[i])
                moved = _pass_on(whole(gap - whole(gap >> (boldness & 15))), limits, flows, i)
                here[i] -= moved
                there[i] += moved
    # Edges within a row share their nodes, so all move at once, and therefore more carefully.
    start, stop = state.start, state.stop
    moves, excess = state.height[start : stop - 1], excess[start:stop]
    limits, flows = capacity[0, start:stop], flow[0, start:stop]
    for i in range(moves.size):
        gap = whole(excess[i] - excess[i + 1])
        moves[i] = _pass_on(whole(whole(gap >> 1) - whole(gap >> 4)), limits, flows, i)
    for i in range(moves.size):
        excess[i] -= moves[i]
    for i in range(moves.size):
        excess[i + 1] += moves[i]


@step
def _pass_on(amount: int, limits: np.ndarray, flows: np.ndarray, edge: int) -> int:
    """Add `amount` to an edge's flow, as far as it fits, and return what did."""
    whole, before = flows.dtype.type, flows[edge]
    after = max(min(whole(before + amount), limits[edge]), whole(-limits[edge]))
    flows[edge] = after
    return whole(after - before)
