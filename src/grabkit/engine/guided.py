"""A guide to the object, such as a rough mask or a network's, as one more term in the gain."""

from typing import NamedTuple

import numpy as np

from grabkit.color import planar
from grabkit.color.local import leaning, side_colors
from grabkit.engine.edges import Cutting, Edges
from grabkit.engine.level import BACKGROUND, Guide, Level
from grabkit.engine.start import sigmoid
from grabkit.maps.distance import chamfer, geodesic
from grabkit.maps.parts import dilate
from grabkit.maps.resample import Shrunk, sample
from grabkit.maps.window import Window, bounds, whole

_MOST_PIXELS = 2**20  # Of a rough mask. Finer detail comes from the photo.
_SURE = 4.0  # The log odds of a rough mask's black and white.
_MARKS = 12.0  # What a mark that contradicts the guide is worth beside it,
_MARKS_REACH = 0.08  # and the share of the level over which that fades, where no edge stops it.


class Weights(NamedTuple):
    """How a kind of guide is followed. The colour models count 1."""

    size: int  # Cells along the side of a square object.
    cutting: Cutting
    doubt: float  # How far off its outline may be, in hundredths of the guide's size.
    odds: float
    depth: float  # Of the distance from its outline, in units of the doubt.
    palette: float
    geodesic: float
    local: float
    bias: float


ROUGH = Weights(
    size=200,
    cutting=Cutting(smoothness=0.367, sharpness=2.98, floor=0.0168, flat=0.65, flat_at=0.05),
    doubt=1.17,
    odds=0.112,
    depth=2.01,
    palette=1.03,
    geodesic=0.887,
    local=2.24,
    bias=-0.464,
)
LEARNED = Weights(
    size=400,
    cutting=Cutting(smoothness=0.292, sharpness=1.6, floor=0.0165, flat=0.389, flat_at=0.05),
    doubt=0.395,
    odds=8.0,
    depth=0.98,
    palette=0.346,
    geodesic=2.21,
    local=4.26,
    bias=1.5,
)


def rough_guide(mask: np.ndarray, shape: tuple[int, ...]) -> Guide:
    """From probabilities as uint8, which cover a photo of `shape`."""
    chances = Shrunk(mask.shape, _MOST_PIXELS).averaged(mask) / np.float32(255)
    chances = chances.clip(*sigmoid(np.array([-_SURE, _SURE], "f")))
    return Guide(whole(shape), np.log(chances / (1 - chances)))


def weights_of(guide: Guide) -> Weights:
    return LEARNED if guide.learned else ROUGH


def guide_bounds(guide: Guide) -> Window | None:
    """The part of the photo in which the guide sees anything."""
    if not (cells := bounds(guide.odds > -1)):
        return None
    rows, columns = (
        slice(
            side.start + own.start * (side.stop - side.start) // count,
            side.start - -own.stop * (side.stop - side.start) // count,
        )
        for own, side, count in zip(cells, guide.window, guide.odds.shape, strict=True)
    )
    return rows, columns


def guide_odds(guide: Guide, level: Level) -> np.ndarray:
    """The guide's own log odds for each cell."""
    y, x = (
        ((edges[1:] + edges[:-1]) / 2 - side.start) / (side.stop - side.start)
        for edges, side in zip((level.ys, level.xs), guide.window, strict=True)
    )
    at = ((u * n - 0.5).clip(0, n - 1) for u, n in zip((y, x), guide.odds.shape, strict=True))
    odds = sample(guide.odds, *at)
    odds[(y < 0) | (y > 1)] = odds[:, (x < 0) | (x > 1)] = -2 * _SURE
    return odds


def guide_prior(guide: Guide, level: Level) -> np.ndarray:
    """A term for the gain that is weak along the guide's outline, and grows away from it."""
    return _terms(guide, level)[0]


def guess_guided(edges: Edges, guide: Guide) -> np.ndarray:
    """`guide_prior`, and what the colours and edges near its outline say."""
    level, weights = edges.level, weights_of(guide)
    prior, odds, depth = _terms(guide, level)
    prior, inside = prior + weights.bias, odds > 0
    steps = edges.squares + 0.8 * edges.prominence + np.float32(0.05)
    if inside.any() and not inside.all():
        cores = depth >= min(1, depth.max()), depth <= max(-1, depth.min())
        shares = sigmoid(2 * depth - 1), sigmoid(-2 * depth - 1)
        prior += weights.palette * level.palette.log_ratio(*shares, reach=0.06, doubt=0.02)
        near, far = (geodesic(steps, core) + 0.5 for core in cores)
        prior += weights.geodesic * np.log(far / near).clip(-3, 3)
        guess, cells = prior > 0, np.arange(inside.size)
        means = side_colors(level.image, guess, dilate(guess, 2) & dilate(~guess, 2))
        prior += weights.local * leaning(planar(level.image), means, cells).reshape(odds.shape)

    for marks, sign in (level.foreground, 1), (level.trimap & BACKGROUND != 0, -1):
        if (against := marks & (sign * odds < 0)).any():
            away = geodesic(steps, against) / (_MARKS_REACH * np.sqrt(odds.size))
            share = np.exp(-np.minimum(np.square(away), 30))
            prior += share * (sign * _MARKS - np.where(sign * prior < 0, prior, 0))
    return prior


def _terms(guide: Guide, level: Level) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`guide_prior`, and the odds and the depth that it sums.

    Depth is the signed distance from the outline, up to 6 doubts, as far as the guide is sure.
    """
    odds, weights = guide_odds(guide, level), weights_of(guide)
    rows, columns = (side.stop - side.start for side in guide.window)
    doubt = np.sqrt(rows * columns) * max(weights.doubt / 100, 0.35 / np.sqrt(guide.odds.size))
    distance = np.where(odds > 0, chamfer(odds <= 0), chamfer(odds > 0)) - np.float32(0.5)
    depth = np.minimum(distance * np.float32(level.cell / doubt), 6) * np.tanh(odds / 2)
    return weights.odds * odds + weights.depth * depth, odds, depth
