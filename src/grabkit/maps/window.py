"""Rectangles of a map, as the slices of their rows and columns."""

import math

import numpy as np

Window = tuple[slice, slice]


def whole(shape: tuple[int, ...]) -> Window:
    return np.s_[0 : shape[0], 0 : shape[1]]


def bounds(mask: np.ndarray) -> Window | None:
    """The rows and columns that hold all that is not zero, or None if nothing is."""
    rows = np.flatnonzero(mask.any(axis=1))
    if not rows.size:
        return None
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)


def overlap(first: Window, second: Window) -> Window:
    """What is in both; it may be empty."""
    rows, columns = (
        slice(max(a.start, b.start), max(min(a.stop, b.stop), a.start, b.start))
        for a, b in zip(first, second, strict=True)
    )
    return rows, columns


def union(first: Window, second: Window) -> Window:
    """The smallest window that holds both."""
    rows, columns = (
        slice(min(a.start, b.start), max(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )
    return rows, columns


def grown(window: Window, margin: float, shape: tuple[int, ...]) -> Window:
    """`window` with `margin` more on each side, as far as a map of `shape` goes."""
    rows, columns = (
        slice(max(side.start - math.ceil(margin), 0), min(side.stop + math.ceil(margin), size))
        for side, size in zip(window, shape, strict=True)
    )
    return rows, columns


def within(inner: Window, outer: Window) -> Window:
    """`inner`, counted from the corner of `outer`."""
    rows, columns = (
        slice(a.start - b.start, a.stop - b.start) for a, b in zip(inner, outer, strict=True)
    )
    return rows, columns


def placed(inner: Window, outer: Window) -> Window:
    """The reverse of `within`."""
    rows, columns = (
        slice(a.start + b.start, a.stop + b.start) for a, b in zip(inner, outer, strict=True)
    )
    return rows, columns


def area(window: Window) -> int:
    return math.prod(side.stop - side.start for side in window)


def extent(window: Window) -> float:
    """The side of a square of the same area."""
    return math.sqrt(area(window))
