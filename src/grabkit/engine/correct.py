"""A brush stroke's effect: it spreads over the region that it touches, and nowhere else.

Adding and removing are the same problem. Here the stroke's side is always called foreground.
"""

from typing import NamedTuple

import numpy as np

from grabkit.engine.edges import Cutting, Edges, squared_steps
from grabkit.engine.level import (
    BACKGROUND,
    FOREGROUND,
    INSIDE,
    Level,
    Scene,
    extent,
    paint,
    within,
)
from grabkit.engine.method import Change, Marks
from grabkit.engine.pyramid import descend
from grabkit.engine.start import sigmoid
from grabkit.maps.distance import barrier, chamfer, geodesic
from grabkit.maps.draw import Window
from grabkit.maps.parts import bounds, dilate, parts_touching
from grabkit.maps.smooth import blur, smooth_within_edges
from grabkit.options import Options


class Spreading(NamedTuple):
    bias: float
    distance: float
    disc: float
    geodesic: float
    anchor: float
    like_stroke: float
    like_side: float
    barrier: float


_ADDING = Spreading(
    bias=0.143, distance=0.568, disc=0.419, geodesic=1.22, anchor=0.485, like_stroke=0.99, like_side=0.408, barrier=0.286
)
_REMOVING = Spreading(
    bias=-0.614, distance=0.176, disc=0.368, geodesic=1.32, anchor=0.295, like_stroke=0.782, like_side=0.368, barrier=0.503
)
_CUTTING = Cutting(smoothness=0.116, sharpness=2.76, floor=0.06, flat=0.3, flat_at=0.05)
_SIZE = 56
_REACH = 7.97
_FLAT = 0.0833
_LOCALITY = 0.353
_SAMPLE = 0.758
_COLOR_REACH = 0.988
_DOUBT = 0.0494
_SMOOTH = 0.395
_STOP = 1.65
_GROW = 2.5
_TOUCH = 3.17
_PAINTED = 8  # A bit of the working trimap.


def spread(scene: Scene, mask: np.ndarray, marks: Marks, options: Options) -> Change:
    """Paint `marks`, and turn the wrong region round them to their side."""
    wrong = marks.painted & (mask[marks.window] != marks.foreground)
    window, turned = marks.window, None
    if wrong.any():
        reach = _REACH * _room(scene, mask, marks, wrong)
        while True:
            local = _from_the_strokes_side(scene, mask, marks, scene.grow(marks.window, reach))
            level, labels, changed = _cut(*local, marks.foreground, options)
            if _hemmed_in(level, changed) < _TOUCH:
                break
            reach *= _GROW
        window, turned = _at_full_size(level, labels, changed, options)
    new_mask, trimap = mask[window].copy(), scene.trimap[window].copy()
    if turned is not None:
        if marks.foreground:
            new_mask |= turned
            trimap |= turned.view(np.uint8) * np.uint8(INSIDE) if marks.beyond else 0
        else:
            new_mask &= ~turned
    stroke = within(marks.window, window)
    new_mask[stroke][marks.painted] = marks.foreground
    paint(trimap[stroke], marks.painted, foreground=marks.foreground)
    return Change(window, new_mask, trimap)


def _room(scene: Scene, mask: np.ndarray, marks: Marks, wrong: np.ndarray) -> float:
    """About how far the stroke lies from where its side, or the box, ends.

    People aim at the middle of a mistake, so this hints at the mistake's size.
    """
    thickness = max(wrong.sum() / np.hypot(*wrong.shape), 2.0)
    room = 0.0
    while room < max(mask.shape):
        window = scene.grow(marks.window, room)
        if (mask[window] == marks.foreground).any():
            break
        if marks.foreground and not marks.beyond and not scene.trimap[window].all():
            break
        room = max(1.3 * room, thickness / 4)
    return max(room + thickness, np.sqrt(mask.size) / _LEAST)


_LEAST = 149.0


def _from_the_strokes_side(
    scene: Scene, mask: np.ndarray, marks: Marks, window: Window
) -> tuple[Scene, Window]:
    """A scene in which all that is on the stroke's side is marked, and only `window` is free."""
    flags = scene.trimap[window]
    if marks.beyond:
        free = scene.opaque(window) & (flags & BACKGROUND == 0)
    else:
        free = flags == INSIDE if marks.foreground else flags & FOREGROUND == 0
    own = mask[window] if marks.foreground else ~mask[window]
    trimap = np.zeros(mask.shape, np.uint8)
    trimap[window] = (free & ~own).view(np.uint8) + own.view(np.uint8) * np.uint8(FOREGROUND)
    if not marks.beyond:
        opposed = BACKGROUND if marks.foreground else FOREGROUND
        trimap[window] |= (flags & opposed != 0).view(np.uint8) * np.uint8(BACKGROUND)
    stroke = trimap[marks.window]
    stroke[marks.painted & (stroke != FOREGROUND)] = FOREGROUND | _PAINTED
    return Scene(scene.image, trimap), window


def _cut(
    scene: Scene, window: Window, adding: bool, options: Options
) -> tuple[Level, np.ndarray, np.ndarray]:
    """The window's coarse level, its new labels, and the cells that changed."""
    level = Level(scene, window, extent(window) / _SIZE)
    stroke = level.flags_of(scene.trimap) & _PAINTED != 0
    edges = Edges(level)
    odds = _guess(edges, stroke, _ADDING if adding else _REMOVING)
    graph = edges.graph(level.free & ~stroke, _CUTTING, options)
    labels = graph.cut(odds.take(graph.pixels), level.foreground | stroke)
    changed = parts_touching(labels & level.free | stroke, stroke)
    return level, level.foreground | changed, changed


def _guess(edges: Edges, stroke: np.ndarray, weights: Spreading) -> np.ndarray:
    level = edges.level
    own = level.foreground & ~stroke
    other = ~(own | stroke)
    away = chamfer(stroke)
    walls = own & ~dilate(stroke) | level.background
    room = max(float(away[walls].min()) if walls.any() else max(level.shape) / 4, 1.0)
    size = room + np.sqrt(stroke.sum()) / 2
    anchors = level.background | other & level.open_sides

    steps = edges.squares + np.float32(_LOCALITY) * edges.prominence + np.float32(_FLAT)
    from_stroke, from_anchors = geodesic(steps, stroke), geodesic(steps, anchors)
    near = (other | stroke) * np.exp(-np.minimum(away / (_SAMPLE * room), 9) ** 2)
    palette = level.palette
    far = other * (1 - near)
    like_stroke = palette.log_ratio(near, far, reach=_COLOR_REACH, doubt=_DOUBT)
    like_side = palette.log_ratio(own, far, reach=_COLOR_REACH, doubt=_DOUBT)
    odds = (
        weights.like_stroke * like_stroke
        + weights.like_side * like_side
        + weights.anchor * np.log(np.minimum(from_anchors, 10 * size) / size + 0.3)
        - weights.geodesic * np.log(from_stroke / size + 0.3)
        - weights.barrier * np.log(barrier(level.image, stroke).sum(axis=2) / np.sqrt(edges.unit) + 0.5)
    )
    odds = edges.smooth(odds, decay=_SMOOTH, stop=_STOP)
    odds += weights.bias - weights.distance * np.log(away / size + 0.3) + weights.disc * (away < room)
    return odds.astype(np.float32)


def _hemmed_in(level: Level, changed: np.ndarray) -> int:
    """How many changed cells come so near the window's sides that it may have held them back."""
    return np.count_nonzero(changed & dilate(level.open_sides, _EDGE))


_EDGE = 3


def _at_full_size(
    level: Level, labels: np.ndarray, changed: np.ndarray, options: Options
) -> tuple[Window, np.ndarray]:
    """The level's window, and the pixels in it that turn to the stroke's side."""
    trimap = level.scene.trimap[level.window]
    near = dilate(changed, 2)
    trimap &= level.as_pixels(np.where(near, np.uint8(0xFF), np.uint8(0xFF ^ INSIDE)))
    window, mask = descend(level, labels, None, options, near=near)
    turned = np.zeros(trimap.shape, bool)
    turned[within(window, level.window)] = mask & (level.scene.trimap[window] == INSIDE)
    return level.window, turned
