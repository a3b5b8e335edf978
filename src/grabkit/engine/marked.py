"""The first guess where the object is marked: log odds from how near each kind of mark is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from grabkit.engine.edges import Edges, squared_steps
from grabkit.engine.level import Level
from grabkit.engine.start import sigmoid
from grabkit.maps.distance import barrier, chamfer, geodesic
from grabkit.maps.parts import dilate
from grabkit.maps.smooth import blur


class Weights(NamedTuple):
    """How much each cue counts."""

    sampled: float
    color: float
    geodesic: float
    color_geodesic: float
    barrier: float
    distance: float
    bias: float
    power: float  # Of an edge's strength, in the cost of a path across it.
    spread: float  # How sharply the paths divide the cells into samples of the two sides.
    stop: float  # See Edges.smooth.


SCRIBBLES = Weights(
    sampled=0.11,
    color=0.23,
    geodesic=0.34,
    color_geodesic=0.58,
    barrier=0.31,
    distance=0.42,
    bias=0.17,
    power=1.5,
    spread=1.26,
    stop=2.1,
)
TRIMAP = Weights(
    sampled=0.409,
    color=0.464,
    geodesic=2.23,
    color_geodesic=1.67,
    barrier=1.91,
    distance=2.14,
    bias=1.14,
    power=1.95,
    spread=2.23,
    stop=2.53,
)


def is_trimap(level: Level) -> bool:
    """Whether marks of both kinds leave only a band undecided, rather than being a few strokes."""
    solid = ~dilate(~level.foreground, 2)  # Strokes have no such inside.
    free = np.count_nonzero(level.free)
    return bool(25 * np.count_nonzero(solid) > free and free < 0.6 * level.free.size)


def guess_marked(edges: Edges, weights: Weights) -> np.ndarray:
    """For an object with marks on it, and perhaps some off it."""
    level = edges.level
    near, far = level.foreground, level.background | level.open_sides & ~level.foreground

    def commoner(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        return level.palette.log_ratio(inside, outside, reach=0.45, doubt=0.015)

    # The photo's sides are background too, unless they look like the marks and lie near them.
    sampled = commoner(near, far + np.float32(0.23) * level.rim)
    away = chamfer(near)
    seeds = far | level.rim & (sampled < 4.5 * away / away.size**0.5 - 1.3)

    def nearer(distance: Callable[[np.ndarray], np.ndarray], least: float) -> np.ndarray:
        return np.log((distance(seeds) + least) / (distance(near) + least)).clip(-8, 8)

    steps = (edges.squares + 0.8 * edges.prominence + 1e-6) ** weights.power + 0.027
    paths = nearer(lambda start: geodesic(steps, start, scans=4), 0.027)
    # Marks cover few of the object's colours, so sample again from all that is near them.
    likely = sigmoid(weights.spread * paths)
    color = commoner(np.square(np.square(likely)), np.square(np.square(1 - likely)))
    changes = squared_steps(blur(sigmoid(color), 0.45)) + 0.0011
    odds = (
        weights.sampled * sampled
        + weights.color * color
        + weights.geodesic * paths
        + weights.color_geodesic * nearer(lambda start: geodesic(changes, start, scans=4), 0.01)
        + weights.barrier
        * nearer(lambda start: np.einsum("yxc->yx", barrier(level.image, start)), 20)
    )
    odds = edges.smooth(odds, decay=0.1, stop=weights.stop)
    if far.any():
        odds += weights.distance * np.log((chamfer(far) + 0.5) / (away + 0.5))
    return odds + weights.bias
