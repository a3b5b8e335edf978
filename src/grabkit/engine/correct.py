"""A brush stroke's effect: it spreads over the region that it touches, and nowhere else.

Adding and removing are the same problem. Here the stroke's side is always called foreground.
"""

from typing import NamedTuple

import numpy as np

from grabkit.engine.edges import Cutting, Edges
from grabkit.engine.level import BACKGROUND, FOREGROUND, INSIDE, Level, Scene, paint
from grabkit.engine.method import Change, Marks
from grabkit.engine.pyramid import descend
from grabkit.io.arrays import strips
from grabkit.maps.distance import chamfer, geodesic
from grabkit.maps.parts import dilate, parts_touching
from grabkit.maps.window import Window, bounds, extent, overlap, union, within
from grabkit.options import Options


class Weights(NamedTuple):
    """How much each cue counts towards turning a cell to the stroke's side."""

    like_stroke: float
    like_side: float
    geodesic: float
    anchor: float
    distance: float
    disc: float
    bias: float


_ADDING = Weights(
    like_stroke=1.08,
    like_side=0.418,
    geodesic=1.29,
    anchor=0.708,
    distance=0.473,
    disc=0.635,
    bias=0.358,
)
_REMOVING = Weights(
    like_stroke=0.912,
    like_side=0.43,
    geodesic=1.51,
    anchor=0.444,
    distance=0.219,
    disc=0.392,
    bias=-0.63,
)
_CUTTING = Cutting(smoothness=0.161, sharpness=3.27, floor=0.0475, flat=0.42, flat_at=0.0283)
_SIZE = 44  # Cells along the side of the window round the stroke.
_REACH = 6.27  # The window's first margin, in units of the room round the stroke.
_PAINTED = 8  # A bit of the working trimap.


def spread(scene: Scene, mask: np.ndarray, marks: Marks, options: Options) -> Change:
    """Paint `marks`, and turn the wrong region round them to their side."""
    window, turned = marks.window, marks.painted & (mask[marks.window] != marks.foreground)
    if turned.any():
        reach = _REACH * _room(scene, mask, marks, turned)
        while True:
            around = scene.grow(marks.window, reach)
            local = _from_the_strokes_side(scene, mask, marks, around)
            level = Level(local, around, extent(around) / _SIZE)
            changed = _cut(level, _ADDING if marks.foreground else _REMOVING, options)
            if np.count_nonzero(changed & level.free & dilate(level.open_sides, 3)) < 4:
                break
            reach *= 2.5  # The window may have held the change back.
        window, turned = _at_full_size(level, changed, marks.window, options)

    stroke = within(marks.window, window)
    turned[stroke] &= ~marks.painted
    new_mask, trimap = mask[window] ^ turned, scene.trimap[window].copy()
    if marks.beyond:
        trimap |= turned.view(np.uint8)  # What the stroke took in counts as INSIDE from now on.
    np.copyto(new_mask[stroke], marks.foreground, where=marks.painted)
    paint(trimap[stroke], marks.painted, foreground=marks.foreground)
    return Change(window, new_mask, trimap)


def _room(scene: Scene, mask: np.ndarray, marks: Marks, wrong: np.ndarray) -> float:
    """About how far the stroke lies from its own side, or from the box, plus its thickness.

    People aim at the middle of a mistake, so this hints at the mistake's size.
    """
    thickness = max(np.count_nonzero(wrong) / np.hypot(*wrong.shape), 2.0)
    hemmed = marks.foreground and not marks.beyond
    room = 0.0
    while room < max(mask.shape):
        window = scene.grow(marks.window, room)
        if mask[window].any() if marks.foreground else not mask[window].all():
            break
        if hemmed and not scene.trimap[window].all():
            break
        room = max(1.3 * room, thickness / 4, 1)
    return float(max(room + thickness, np.sqrt(mask.size) / 160))


def _from_the_strokes_side(scene: Scene, mask: np.ndarray, marks: Marks, window: Window) -> Scene:
    """A scene of `window` alone, in which all that is on the stroke's side is marked."""
    trimap = np.zeros(mask.shape, np.uint8)
    for rows in strips(trimap[window]):  # Whole temporaries would cost more than the cut.
        flags, own = scene.trimap[window][rows], mask[window][rows]
        own = own if marks.foreground else ~own
        held = flags & (BACKGROUND if marks.foreground else FOREGROUND) != 0
        if marks.foreground and not marks.beyond:
            held |= flags == 0
        elif marks.foreground and scene.transparent is not None:
            held |= scene.transparent[window][rows]
        # INSIDE, FOREGROUND and BACKGROUND are 1, 2 and 4.
        np.add(own.view(np.uint8) + 1, held.view(np.uint8) * 3, out=trimap[window][rows])
    stroke = trimap[marks.window]
    stroke[marks.painted & (stroke != FOREGROUND)] = FOREGROUND | _PAINTED
    return Scene(scene.image, trimap)


def _cut(level: Level, weights: Weights, options: Options) -> np.ndarray:
    """The cells that the stroke covers or wins."""
    stroke = level.flags & _PAINTED != 0
    edges = Edges(level, lab=options.affinity == "lab")
    graph = edges.graph(level.free & ~stroke, _CUTTING, options)
    odds = _guess(edges, stroke, weights)
    labels = graph.cut(odds.take(graph.pixels), level.foreground | stroke)
    return parts_touching(labels & level.free | stroke, stroke)


def _guess(edges: Edges, stroke: np.ndarray, weights: Weights) -> np.ndarray:
    level = edges.level
    own = level.foreground & ~stroke
    other = ~(own | stroke)
    away = chamfer(stroke)
    walls = own & ~dilate(stroke) | level.background
    room = max(float(away[walls].min()) if walls.any() else max(level.shape) / 4, 1.0)
    size = room + np.count_nonzero(stroke) ** 0.5 / 2

    steps = edges.squares + 0.5 * edges.prominence + 0.075
    from_stroke = geodesic(steps, stroke)
    from_anchors = geodesic(steps, level.background | other & level.open_sides)
    near = ~own * np.exp(-np.square(np.minimum(away / (0.69 * room), 6)))
    far = other * (1 - near)
    odds = (
        weights.like_stroke * level.palette.log_ratio(near, far, reach=1.5, doubt=0.06)
        + weights.like_side * level.palette.log_ratio(own, far, reach=1.5, doubt=0.06)
        + weights.anchor * np.log(np.minimum(from_anchors / size, 10) + 0.3)
        - weights.geodesic * np.log(from_stroke / size + 0.3)
    )
    odds = edges.smooth(odds, decay=0.34, stop=1.5)
    odds += weights.bias - weights.distance * np.log(away / size + 0.3)
    odds += weights.disc * (away < room)
    return odds


def _at_full_size(
    level: Level, changed: np.ndarray, stroke: Window, options: Options
) -> tuple[Window, np.ndarray]:
    """A window that holds the `stroke`, and the pixels in it that turn to the stroke's side."""
    near = dilate(changed, 2)
    cells = bounds(near) or np.s_[0:0, 0:0]
    trimap = level.scene.trimap
    # Elsewhere the old outline stays exactly as it is.
    trimap[level.to_photo(cells)] &= level.as_pixels(near.view(np.uint8) | ~np.uint8(INSIDE), cells)
    found, mask = descend(level, level.foreground | changed, None, options, near=near)
    window = union(found, stroke)
    turned = np.zeros(trimap[window].shape, bool)
    both = overlap(found, level.to_photo(cells))
    turned[within(both, window)] = mask[within(both, found)] & (trimap[both] == INSIDE)
    return window, turned
