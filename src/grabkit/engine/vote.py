"""Cut a very small copy several times, from mean to generous, and let the results vote.

One cut cannot tell how much of the box the object fills. Among several, the likeliest leaves about
the same margin on all four sides, because that is how people draw boxes, and resembles the others.
"""

from typing import NamedTuple

import numpy as np

from grabkit.color import planar
from grabkit.engine.edges import Cutting, Edges
from grabkit.engine.iterate import Models
from grabkit.engine.level import Level
from grabkit.maps.parts import bounds, dilate, drop_specks
from grabkit.options import Options

_CUTTING = Cutting(smoothness=0.115, sharpness=3.4, floor=0.02, locality=0.25)
_SHIFTS = (-2.0, -1.0, 0.0, 1.0, 2.0)  # Added to the guess, one for each candidate.
_STEP = 1.0
_PRIOR = 0.52
_SAMPLES = 700
_NOISE = 2.0
_SPECK = 0.18
_UNEVEN = 80.0
_TOUCHING = 4.7
_AGREEING = 10.0
_SHIFTED = -0.38


class Vote(NamedTuple):
    share: np.ndarray  # (h, w) float32: the weight of the candidates that hold each cell
    odds: np.ndarray  # (h, w) float32: the guess, shifted as those candidates had it
    agreement: float  # The mean IoU of the winners with all candidates.


def vote(edges: Edges, odds: np.ndarray, options: Options, *, boxed: bool) -> Vote:
    """Weigh candidate cuts of `odds`. If `boxed`, the free cells were drawn round the object."""
    level = edges.level
    graph = edges.graph(level.free, _CUTTING, options)
    colors = planar(level.image)
    shifts = np.float32(_SHIFTS) * np.float32(_STEP)
    least = np.quantile(odds[level.free], 0.9) if level.free.any() else 0
    nodes = colors.take(graph.pixels, axis=1)
    candidates, models = [], None
    for shift in shifts:
        start = level.foreground | level.free & (odds >= min(-shift, least))
        models = models or Models.from_kmeans(colors, start, options.components, _NOISE, _SAMPLES)
        models = models.refit(colors, start, _SAMPLES)
        labels = graph.cut(models.gain(nodes) + _PRIOR * (odds.take(graph.pixels) + shift), start)
        labels = labels if labels.any() else start
        candidates.append(drop_specks(labels, _SPECK, keep=level.foreground))

    masks = np.array(candidates)
    overlaps = np.count_nonzero(masks[:, None] & masks, axis=(2, 3))
    sizes = overlaps.diagonal()
    agreements = (overlaps / np.maximum(sizes[:, None] + sizes - overlaps, 1)).mean(axis=1)
    scores = _AGREEING * agreements + _SHIFTED * shifts
    if boxed:
        scores -= _misfits(level, masks)
    weights = np.exp(scores - scores.max()).astype(np.float32)
    weights /= weights.sum()
    share = (weights[:, None, None] * masks).sum(axis=0)
    shifted = odds + (weights * shifts).sum()
    return Vote(share, shifted, float((weights * agreements).sum()))


def _misfits(level: Level, masks: np.ndarray) -> np.ndarray:
    """How unlikely it is that someone drew this box round each mask."""
    inside = ~level.background

    def sides(mask: np.ndarray) -> np.ndarray:
        rows, columns = bounds(mask) or np.s_[0:0, 0:0]
        return np.array([rows.start, columns.start, -rows.stop, -columns.stop])

    box = sides(inside)
    gaps = (np.array([sides(mask) for mask in masks]) - box) / np.tile(-box[2:] - box[:2], 2)
    # A side that the photo cut short may have been meant to lie farther out.
    short = box == (0, 0, -level.shape[0], -level.shape[1])
    if short.all():
        return np.zeros(len(masks))
    gaps = np.where(short, np.maximum(gaps, gaps[:, ~short].mean(axis=1, keepdims=True)), gaps)
    touching = np.count_nonzero(masks & dilate(~inside), axis=(1, 2)) / np.sqrt(inside.sum())
    return _UNEVEN * gaps.std(axis=1) + _TOUCHING * touching
