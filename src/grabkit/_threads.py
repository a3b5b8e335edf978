"""Splitting a large job over the cores. Results never depend on how it is split."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


def thread_count() -> int:
    """`GRABKIT_THREADS`, or else the cores that this process may use."""
    if asked := os.environ.get("GRABKIT_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise ValueError(f"GRABKIT_THREADS is {asked!r}; set it to 1 or more, or unset it")
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parts(work: Callable[[int, int], Result], size: int, *, grain: int) -> list[Result]:
    """Call `work(start, stop)` on consecutive parts of `range(size)`, each at least `grain` long.

    The threads last only as long as the call, so there is no pool for a fork to break.
    """
    parts = min(size // max(grain, 1), thread_count()) if size >= 2 * grain else 1
    if parts <= 1:
        return [work(0, size)]
    edges = [size * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(parts - 1) as pool:
        others = pool.map(work, edges[1:-1], edges[2:])
        return [work(0, edges[1]), *others]
