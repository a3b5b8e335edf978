"""The first guess: for each cell of a coarse level, the log odds that it is foreground.

The published start takes the whole box as foreground, and so learns the background's colours as
the object's. These guesses ask instead what is unlike the background, and walled off from it.
"""

from typing import NamedTuple

import numpy as np

from grabkit.color.palette import Palette
from grabkit.engine.edges import Edges, squared_steps
from grabkit.engine.level import Level
from grabkit.maps.distance import barrier, chamfer, geodesic
from grabkit.maps.parts import bounds, dilate
from grabkit.maps.smooth import blur, smooth_within_edges


class Enclosed(NamedTuple):
    """The weights of a guess from the outside in."""

    centre: float  # How fast the sample of the object's colours fades from the centre.
    ring: float  # How much more the background counts next to the box than beyond,
    rim: float  # along the sides of the photo,
    bottom: float  # and the share of that along its bottom, where objects often stand.
    reach: float
    doubt: float
    seed: float
    color: float
    barrier: float
    color_barrier: float
    from_outside: float
    from_centre: float
    off_centre: float
    lasso: float
    marks: float
    bias: float
    decay: float
    stop: float
    flat: float
    power: float


class Marked(NamedTuple):
    """The weights of a guess between marks of the two kinds."""

    reach: float
    doubt: float
    color: float
    geodesic: float
    color_geodesic: float
    barrier: float
    distance: float
    bias: float
    decay: float
    stop: float
    flat: float
    color_flat: float
    power: float
    locality: float
    spread: float
    rim: float


BOX = Enclosed(
    centre=2.6,
    ring=15.0,
    rim=9.0,
    bottom=0.3,
    reach=0.22,
    doubt=0.008,
    seed=-0.5,
    color=1.5,
    barrier=1.3,
    color_barrier=2.5,
    from_outside=0.3,
    from_centre=0.3,
    off_centre=1.8,
    lasso=2.0,
    marks=0.7,
    bias=-4.3,
    decay=0.09,
    stop=1.3,
    flat=0.1,
    power=1.0,
)
SUBJECT = Enclosed(
    centre=2.6,
    ring=15.0,
    rim=9.0,
    bottom=0.3,
    reach=0.22,
    doubt=0.008,
    seed=-0.5,
    color=1.5,
    barrier=1.3,
    color_barrier=2.5,
    from_outside=0.3,
    from_centre=0.3,
    off_centre=1.1,
    lasso=2.0,
    marks=0.7,
    bias=-4.9,
    decay=0.09,
    stop=1.3,
    flat=0.1,
    power=1.0,
)
MARKED = Marked(
    reach=0.2,
    doubt=0.02,
    color=0.5,
    geodesic=1.0,
    color_geodesic=1.0,
    barrier=0.5,
    distance=1.0,
    bias=0.0,
    decay=0.1,
    stop=1.3,
    flat=0.05,
    color_flat=0.003,
    power=1.0,
    locality=0.5,
    spread=1.0,
    rim=4.0,
)
_TEXTURE = 4.4
_SOFTNESS = 0.4
_WHITEN = 1.0


def guess_enclosed(edges: Edges, weights: Enclosed) -> np.ndarray:
    """For an object somewhere in the free cells, probably not far from their middle."""
    level = edges.level
    inside = ~level.background
    rows, columns = bounds(inside) or np.s_[0:1, 0:1]
    y, x = (
        np.square(((np.arange(n, dtype="f") + 0.5 - side.start) / (side.stop - side.start)) * 2 - 1)
        for side, n in zip((rows, columns), level.shape, strict=True)
    )
    off_centre = np.minimum(y, 1)[:, None] + np.minimum(x, 1)

    palette = palette_of(level)
    rim = level.rim * np.float32(weights.rim)
    rim[-1] *= weights.bottom
    outside = level.background * (1 + np.float32(weights.ring) * dilate(inside, 3)) + rim
    middle = np.exp(-weights.centre * off_centre) * inside
    color = palette.log_ratio(middle, outside, reach=weights.reach, doubt=weights.doubt)

    # An object may run out of the photo, so its sides are background only where they look it.
    seeds = level.background | (level.rim & (color < weights.seed))
    seeds = seeds if seeds.any() else level.rim
    walls = barrier(np.dstack([level.image, blur(sigmoid(color), 0.45)]), seeds)
    steps = edges.steps(flat=weights.flat, power=weights.power, locality=0.0)
    centre = off_centre <= off_centre.min() + 0.05

    def against_mean(distance: np.ndarray) -> np.ndarray:
        return np.log(distance / (distance[inside].mean() + 1e-6) + 0.2)

    odds = (
        weights.color * color
        + weights.barrier * against_mean(walls[..., 0] + walls[..., 1] + walls[..., 2])
        + weights.color_barrier * walls[..., 3]
    )
    links = edges.links(decay=weights.decay, stop=weights.stop)
    odds = smooth_within_edges(odds, links, passes=2)
    odds += weights.from_outside * against_mean(
        geodesic(edges.steps(flat=0, power=2, locality=0.9), seeds)
    )
    odds -= weights.from_centre * against_mean(geodesic(steps, centre, scans=2))
    odds += weights.off_centre * off_centre
    odds += weights.bias + weights.lasso * (1 - inside[rows, columns].mean())
    if level.foreground.any():
        odds += weights.marks * np.maximum(guess_marked(edges, palette), 0)
    return odds


def guess_marked(edges: Edges, palette: Palette | None = None) -> np.ndarray:
    """For an object with marks on it: nearer to those, in every sense, than to the background."""
    level, weights = edges.level, MARKED
    palette = palette or palette_of(level)
    near = level.foreground
    far = level.background if level.background.any() else level.rim

    def nearer(measure, least: float) -> np.ndarray:  # type: ignore[no-untyped-def]
        return np.log((measure(far) + least) / (measure(near) + least))

    steps = edges.steps(flat=weights.flat, power=weights.power, locality=weights.locality)
    paths = nearer(lambda seeds: geodesic(steps, seeds, scans=4), weights.flat)
    likely = sigmoid(weights.spread * paths) ** 4
    unlikely = sigmoid(-weights.spread * paths) ** 4
    color = palette.log_ratio(likely, unlikely, reach=weights.reach, doubt=weights.doubt)
    changes = squared_steps(blur(sigmoid(color), 0.45)) + np.float32(weights.color_flat)
    odds = (
        weights.color * color
        + weights.geodesic * paths
        + weights.color_geodesic * nearer(lambda seeds: geodesic(changes, seeds, scans=4), 0.01)
        + weights.barrier * nearer(lambda seeds: barrier(level.image, seeds).sum(axis=2), 20)
    )
    odds = smooth_within_edges(odds, edges.links(decay=weights.decay, stop=weights.stop))
    return odds + weights.distance * nearer(chamfer, 0.5) + weights.bias


def palette_of(level: Level) -> Palette:
    """Colour, in units of how much neighbours usually differ along each axis, and texture."""
    colors = np.moveaxis(level.image, 2, 0).astype(np.float32, order="C")
    changes = np.hstack([np.diff(colors, axis=axis).reshape(3, -1) for axis in (1, 2)])
    spread = np.einsum("in,jn->ij", changes, changes) / max(changes.shape[1], 1)
    whiten = np.linalg.inv(np.linalg.cholesky(spread * np.float64(1 + 1e-4 * np.eye(3)) + _WHITEN * np.eye(3)))
    features = np.empty((4, *level.shape), np.float32)
    features[:3] = np.einsum("ij,jyx->iyx", whiten.astype(np.float32), colors)
    features[3] = _TEXTURE * level.texture
    return Palette(features, softness=_SOFTNESS)


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * odds)
