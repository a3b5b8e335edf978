"""The first guess where the object is marked: log odds from how near each kind of mark is."""

from collections.abc import Callable

import numpy as np

from grabkit.engine.edges import Edges, squared_steps
from grabkit.engine.start import sigmoid
from grabkit.maps.distance import barrier, chamfer, geodesic
from grabkit.maps.smooth import blur

# The weight of each cue.
_SAMPLED = 0.16
_COLOR = 0.44
_GEODESIC = 1.2
_COLOR_GEODESIC = 1.1
_BARRIER = 0.78
_DISTANCE = 1.0
_BIAS = 0.0

_FLAT = 0.03  # The cost of a step that crosses no edge,
_COLOR_FLAT = 0.0016  # and of one that keeps to one side's colours.
_POWER = 1.4
_PROMINENCE = 0.6
_REACH = 0.55
_DOUBT = 0.013
_DECAY = 0.13
_STOP = 2.0
_SIDES = -1.5
_SIDES_AWAY = 4.6
_SPREAD = 1.5


def guess_marked(edges: Edges) -> np.ndarray:
    """For an object with marks on it, and perhaps some off it."""
    level, palette = edges.level, edges.level.palette
    near = level.foreground
    far = level.background | level.open_sides & ~near
    sampled = palette.log_ratio(near, far + np.float32(0.23) * level.rim, reach=_REACH, doubt=_DOUBT)
    # The photo's sides are background too, unless they look like the marks and lie near them.
    away = chamfer(near)
    seeds = far | level.rim & (sampled < _SIDES + _SIDES_AWAY * away / away.size**0.5)

    def nearer(distance: Callable[[np.ndarray], np.ndarray], least: float) -> np.ndarray:
        return np.log((distance(seeds) + least) / (distance(near) + least)).clip(-8, 8)

    strength = edges.squares + _PROMINENCE * edges.prominence + np.float32(1e-6)
    steps = strength ** np.float32(_POWER) + np.float32(_FLAT)
    paths = nearer(lambda start: geodesic(steps, start, scans=4), _FLAT)
    # Marks cover few of the object's colours, so sample again from all that is near them.
    likely = sigmoid(_SPREAD * paths)
    samples = (np.square(np.square(side)) for side in (likely, 1 - likely))
    color = palette.log_ratio(*samples, reach=_REACH, doubt=_DOUBT)
    changes = squared_steps(blur(sigmoid(color), 0.45)) + np.float32(_COLOR_FLAT)
    odds = (
        _SAMPLED * sampled
        + _COLOR * color
        + _GEODESIC * paths
        + _COLOR_GEODESIC * nearer(lambda start: geodesic(changes, start, scans=4), 0.01)
        + _BARRIER * nearer(lambda start: np.einsum("yxc->yx", barrier(level.image, start)), 20)
    )
    odds = edges.smooth(odds, decay=_DECAY, stop=_STOP)
    if far.any():
        odds += _DISTANCE * np.log((chamfer(far) + 0.5) / (away + 0.5))
    return odds + np.float32(_BIAS)
