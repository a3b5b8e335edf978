"""The first guess: for each cell of a coarse level, the log odds that it is foreground.

The published start takes the whole box as foreground, and so learns the background's colours as
the object's. This guess asks instead what is unlike the background, and walled off from it.
"""

from typing import NamedTuple

import numpy as np

from grabkit.color import planar
from grabkit.color.clusters import first_moments
from grabkit.color.gmm import Mixture
from grabkit.engine.edges import Edges
from grabkit.engine.level import Level
from grabkit.maps.distance import barrier, geodesic
from grabkit.maps.parts import dilate
from grabkit.maps.smooth import blur
from grabkit.maps.window import bounds


class Weights(NamedTuple):
    """Where to sample each side's colours, and how much each cue counts."""

    centre: float  # How fast the sample of the object fades from the centre of the box.
    rim: float  # The background's sample along the photo's sides, where far outside the box is 1,
    bottom: float  # and the share of that along its bottom, where objects often stand.
    reach: float  # Of the colour comparison: see Palette.log_ratio.
    color: float
    color_again: float
    barrier: float
    color_barrier: float
    from_outside: float
    leak: float
    from_core: float
    off_centre: float
    bias: float


BOX = Weights(
    centre=4.3,
    rim=13.0,
    bottom=0.11,
    reach=0.42,
    color=1.42,
    color_again=0.145,
    barrier=0.677,
    color_barrier=4.8,
    from_outside=0.803,
    leak=0.906,
    from_core=0.946,
    off_centre=2.35,
    bias=-0.459,
)
SUBJECT = Weights(
    centre=4.61,
    rim=11.8,
    bottom=0.156,
    reach=0.543,
    color=1.11,
    color_again=0.0,
    barrier=0.668,
    color_barrier=3.48,
    from_outside=0.905,
    leak=0.484,
    from_core=1.11,
    off_centre=0.333,
    bias=-1.93,
)
_RING = 30.0  # The extra weight of the background's sample just outside the box.
_HOLE = 5.94  # The weight of looking like a plain ground: see _like_plain_ground.
_VARIED = 6.5  # The mean cost of a ground that is no longer plain at all.
_MATCH = 1.91  # How much more than that mean a colour may cost, and still be ground.
_LASSO = 7.4  # The less of its bounds a lasso covers, the more of the lasso is object.


def guess_enclosed(edges: Edges, weights: Weights) -> np.ndarray:
    """For an object somewhere in the cells that are not sure background."""
    level, palette = edges.level, edges.level.palette
    inside = ~level.background
    box = bounds(inside) or np.s_[0:1, 0:1]
    y, x = (
        np.square(
            (np.arange(size, dtype="f") + 0.5 - side.start) / (side.stop - side.start) * 2 - 1
        )
        for side, size in zip(box, level.shape, strict=True)
    )
    off_centre = np.minimum(y, 1)[:, None] + np.minimum(x, 1)

    def against_mean(distance: np.ndarray, least: float) -> np.ndarray:
        return np.log((distance / (distance[inside].mean() + 1e-6) + least) / (1 + least))

    # Which colours are commoner in the middle of the box than round it?
    rim = level.rim * np.float32(weights.rim)
    rim[-1] *= weights.bottom
    outside = level.background * (1 + np.float32(_RING) * dilate(inside, 3)) + rim
    middle = np.exp(-weights.centre * off_centre) * inside
    color = palette.log_ratio(middle, outside, reach=weights.reach, doubt=0.003)

    # What stands between each cell and the background? An object may run out of the photo, so
    # the photo's sides count as background only where they look it.
    seeds = level.background | level.rim & (color < -0.1)
    seeds = seeds if seeds.any() else level.rim
    walls = barrier(np.dstack([level.image, blur(sigmoid(color), 0.45)]), seeds)
    walled = weights.barrier * against_mean(walls[..., 0] + walls[..., 1] + walls[..., 2], 0.3)
    walled += weights.color_barrier * (walls[..., 3] - 0.5)
    paths = geodesic((edges.prominence + np.float32(1e-6)) ** np.float32(1.66), seeds)
    fenced = weights.from_outside * against_mean(paths, 0.2)
    fenced += weights.leak * np.log(paths / (paths + 0.14) + 0.02)  # No edge at all on the way.

    # The colours once more, now sampled where those cues point, and compared only nearby.
    likely = sigmoid(walled + fenced + 0.55 * color - 0.6) * inside
    unlikely = np.square(np.square(1 - likely)) * inside
    again = palette.log_ratio(np.square(likely), outside + 9 * unlikely, reach=0.13, doubt=0.034)
    odds = weights.color * color + weights.color_again * again + walled
    odds -= _HOLE * _like_plain_ground(level, seeds & dilate(inside, 3))
    odds = edges.smooth(odds, decay=0.18, stop=1.07, passes=2) + fenced

    # An object is one thing: favour what is joined to its surest part. That also makes up for
    # the other cues, which all fade towards the sides of the box.
    surest = odds - 3.8 * off_centre
    core = inside & (surest >= top_share(surest[inside], 0.05))
    from_core = geodesic(edges.squares + np.float32(0.53), core, scans=2)
    odds -= weights.from_core * against_mean(from_core, 0.2)
    odds += weights.off_centre * (off_centre - 0.6)
    return odds + np.float32(weights.bias + _LASSO * (1 - inside[box].mean()))


def _like_plain_ground(level: Level, ground: np.ndarray) -> np.ndarray:
    """Evidence that a cell is `ground` seen through a hole, however well it is walled in.

    An object often matches a varied ground by chance, but seldom a plain one, so the evidence is
    what the ground's colours lack in entropy.
    """
    members, colors = ground.ravel(), planar(level.image)
    if not members.any():
        return np.zeros(level.shape, np.float32)
    cost = Mixture.from_moments(first_moments(colors, members, 3, "kmeans"), 1.0).cost(colors)
    usual = float(cost[members].mean())
    plainness = min(max(_VARIED - usual, 0), 2)
    return plainness * sigmoid(_MATCH + usual - cost).reshape(level.shape)


def top_share(values: np.ndarray, share: float) -> float:
    """The value that this share of `values` reaches."""
    rank = int((1 - share) * values.size)
    return float(np.partition(values, rank)[rank]) if values.size else 0.0


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * odds)
