"""Cut a very small copy several times, from mean to generous, and let the results vote.

One cut cannot tell how much of the box the object fills. Among several, the likeliest follows real
edges, resembles the others, and leaves a small and even margin, as people do when they draw a box.
"""

from typing import NamedTuple

import numpy as np

from grabkit.engine.edges import Cutting, Edges
from grabkit.engine.level import Level
from grabkit.engine.models import Models, model_colors
from grabkit.engine.start import top_share
from grabkit.maps.parts import dilate, drop_specks
from grabkit.maps.window import bounds
from grabkit.options import Options

_SHIFTS = np.array([-1.9, -0.95, 0, 0.95], np.float32)  # Added to the guess: a candidate each.
_CUTTING = Cutting(smoothness=0.16, sharpness=2.6, floor=0.013, flat=0.86, flat_at=0.3, crests=True)
_GUESS = 0.383  # The weight of the guess beside the colour models.
_NOISE = 0.6
_SAMPLES = 700
_SPECK = 0.25

# What adds to a candidate's log odds, and what takes from them.
_AGREEING = 13.1
_CONTRAST = 42.9
_GENEROUS = 0.676
_LOOSE = 29.9
_UNEVEN = 50.0
_TOUCHING = 5.94


class Vote(NamedTuple):
    share: np.ndarray  # (h, w) float32: the weight of the candidates that hold each cell
    odds: np.ndarray  # (h, w) float32: the guess, shifted as those candidates had it


def vote(edges: Edges, odds: np.ndarray, options: Options, *, boxed: bool) -> Vote:
    """Weigh candidate cuts of `odds`. If `boxed`, the free cells were drawn round the object."""
    masks = _candidates(edges, odds, options)
    overlaps = np.array([[np.count_nonzero(one & other) for other in masks] for one in masks])
    sizes = overlaps.diagonal()
    agreements = (overlaps / np.maximum(sizes[:, None] + sizes - overlaps, 1)).mean(axis=1)
    scores = _AGREEING * agreements - _GENEROUS * _SHIFTS
    scores += _CONTRAST * np.array([edges.outline_prominence(mask) for mask in masks])
    if boxed:
        gaps, touching = _margins(edges.level, masks)
        scores -= _LOOSE * gaps.max(axis=1) + _UNEVEN * gaps.std(axis=1) + _TOUCHING * touching
    weights = np.exp(scores - scores.max()).astype(np.float32)
    weights /= weights.sum()
    return Vote((weights[:, None, None] * masks).sum(axis=0), odds + (weights * _SHIFTS).sum())


def _candidates(edges: Edges, odds: np.ndarray, options: Options) -> np.ndarray:
    """One round of refitting and cutting for each shift. Each reuses the last one's flow."""
    level = edges.level
    graph = edges.graph(level.free, _CUTTING, options)
    colors = model_colors(level.image, options)
    nodes, guess = colors.take(graph.pixels, axis=1), odds.take(graph.pixels)
    least = top_share(odds[level.free], 0.1)
    masks, models = [], None
    for shift in _SHIFTS:
        start = level.foreground | level.free & (odds >= min(-shift, least))
        models = models or Models.start(colors, start, options, _NOISE, _SAMPLES)
        models = models.refit(colors, start, _SAMPLES)
        labels = graph.cut(models.gain(nodes) + _GUESS * (guess + shift), start)
        labels = labels if labels.any() else start
        masks.append(drop_specks(labels, _SPECK, keep=level.foreground))
    return np.array(masks)


def _margins(level: Level, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each mask's four gaps to the box, and how much of it lies along the box, in box sizes."""
    inside = ~level.background

    def sides(mask: np.ndarray) -> np.ndarray:
        rows, columns = bounds(mask) or np.s_[0:1, 0:1]
        return np.array([rows.start, columns.start, -rows.stop, -columns.stop])

    box = sides(inside)
    gaps = (np.array([sides(mask) for mask in masks]) - box) / np.tile(-box[2:] - box[:2], 2)
    # A side that the photo cut short may have been meant to lie farther out.
    short = box == (0, 0, -level.shape[0], -level.shape[1])
    if not short.all():
        gaps = np.where(short, np.maximum(gaps, gaps[:, ~short].mean(axis=1, keepdims=True)), gaps)
    touching = (masks & dilate(~inside)).sum(axis=(1, 2)) / np.sqrt(inside.sum() + 1)
    return gaps, touching
