"""Strokes and polygons as masks. Pixel (x, y) is the point at its own centre."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from grabkit.maps.window import Window

Point = tuple[float, float]


def draw_stroke(
    points: Sequence[Point], radius: float, shape: tuple[int, ...]
) -> tuple[Window, np.ndarray]:
    """The pixels within `radius` of a polyline: a window of the picture, and a mask of that."""
    radius = max(radius, math.sqrt(0.5))  # Anything less can slip between the pixels.
    window = _window_round(points, radius, shape)
    painted = np.zeros((window[0].stop - window[0].start, window[1].stop - window[1].start), bool)
    corner = np.array([window[1].start, window[0].start])
    for start, end in itertools.pairwise(np.array([points[0], *points]) - corner):
        rows, columns = _window_round([start, end], radius, painted.shape)
        dx, dy = end - start
        x = np.arange(columns.start, columns.stop) - start[0]
        for top in range(rows.start, rows.stop, 64):  # Strips keep a long stroke's arrays small.
            strip = slice(top, min(top + 64, rows.stop))
            y = np.arange(strip.start, strip.stop)[:, None] - start[1]
            near = np.flatnonzero(
                np.abs(x * dy - y.mean() * dx) <= (radius + 32) * np.hypot(dx, dy)
            )
            if near.size:
                part = x[near[0] : near[-1] + 1]
                along = np.clip((part * dx + y * dy) / (dx * dx + dy * dy or 1), 0, 1)
                within = (part - along * dx) ** 2 + (y - along * dy) ** 2 <= radius**2
                painted[strip, columns][:, near[0] : near[-1] + 1] |= within
    return window, painted


def draw_polygon(points: Sequence[Point], shape: tuple[int, ...]) -> tuple[Window, np.ndarray]:
    """The pixels that a closed outline winds round: a window of the picture, and a mask of that.

    A lasso that overshoots its start and crosses itself loses nothing by it.
    """
    rows, columns = window = _window_round(points, 0, shape)
    width = columns.stop - columns.start
    winding = np.zeros((rows.stop - rows.start, width + 1), np.int8)
    for (x0, y0), (x1, y1) in itertools.pairwise([*points, points[0]]):
        first, last = (min(max(math.ceil(y), rows.start), rows.stop) for y in sorted((y0, y1)))
        if first < last:
            y = np.arange(first, last)
            crossing = np.ceil(x0 + (y - y0) * (x1 - x0) / (y1 - y0)) - columns.start
            winding[y - rows.start, crossing.clip(0, width).astype(int)] += 1 if y1 > y0 else -1
    return window, winding.cumsum(axis=1, dtype=np.int8)[:, :-1] != 0


def _window_round(points: Sequence[Point], margin: float, shape: tuple[int, ...]) -> Window:
    xs, ys = zip(*points, strict=True)
    rows, columns = (
        slice(
            min(max(math.ceil(min(along) - margin), 0), size),
            min(max(math.floor(max(along) + margin) + 1, 0), size),
        )
        for along, size in zip((ys, xs), shape[:2], strict=True)
    )
    return rows, columns
