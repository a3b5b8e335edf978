"""SAM 2 says which object is meant, and another method says exactly where it ends."""

import math

import numpy as np

from grabkit.engine.coarse import CoarseToFine
from grabkit.engine.guided import guide_odds
from grabkit.engine.level import BACKGROUND, Guide, Level, Scene
from grabkit.engine.method import Change, Findings, Marks, Method, Result
from grabkit.maps.distance import chamfer
from grabkit.maps.parts import bounds, dilate, parts_touching
from grabkit.maps.resample import Shrunk, resize
from grabkit.maps.window import Window, extent
from grabkit.matting.finishing import fill_holes
from grabkit.options import Options
from grabkit.priors.network import SIDE, Network

_ROOM = 2.0  # The least side of a crop, in sides of the box.
_POINTS = 4  # Prompts taken from each kind of mark.
_SIZE = 96  # Cells along the side of the level on which proposals are compared.

# What adds to a proposal's score, which starts as the IoU that the network expects of it.
_FIRST = 0.03  # Being its one mask.
_AGREEING = 0.25  # Its IoU with the cut that colours alone give.
_LOOSE = 0.3  # Less its mean gap to the box,
_OBEYING = 1.0  # and the share of the marks that it goes against.
_GROUND = 0.5  # A mask that runs along this much of the box, against the colours, is the ground.
_ALONE = 0.75  # The score that it takes to find an object where colours find none.

_HOLE = 3.0  # What a hole in the cut by colours takes from the network's odds,
_HOLE_SIZE = 0.04  # if its radius is this share of the object's size.


class Prompted:
    """`method`, guided by the network. Strokes never ask the network again, so they overrule it."""

    def __init__(self, method: Method, options: Options) -> None:
        self._method, self._network = method, Network.named(options.checkpoint)

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        plain = CoarseToFine(Options()).first_cut(scene, box, boxed=boxed)
        by_color = np.zeros(scene.trimap.shape, bool)
        by_color[plain.window] = plain.mask
        if not (prompt := box if boxed else bounds(by_color)):
            return plain
        guide = self._guide(Level.with_context(scene, prompt, _SIZE), prompt, by_color)
        result = self._method.first_cut(scene._replace(guide=guide), box, boxed=boxed)
        return result._replace(findings=result.findings._replace(guide=guide))

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        return self._method.correct(scene._replace(guide=findings.guide), mask, marks, findings)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        result = self._method.refine(scene._replace(guide=findings.guide), box, mask, findings)
        return result._replace(findings=result.findings._replace(guide=findings.guide))

    def _guide(self, level: Level, box: Window, by_color: np.ndarray) -> Guide | None:
        """The best proposal, or the scene's own guide if the network has none to offer."""
        scene = level.scene
        crop = crop_round(box, scene.trimap.shape)
        origin = np.array([side.start for side in crop[::-1]])
        size = np.array([side.stop for side in crop[::-1]]) - origin
        corners = np.array([[box[1].start, box[0].start], [box[1].stop, box[0].stop]])
        points = _points(level)
        points[:, :2] = (points[:, :2] - origin) / size
        seen = self._network.seen(scene.image[crop])
        odds, scores = self._network.propose(seen, ((corners - origin) / size).ravel(), points)
        guides = [Guide(crop, *pair, learned=True) for pair in zip(odds, scores, strict=True)]
        best = choose(guides, level, box, level.share_of(by_color) >= 0.5)
        return with_holes(best, by_color) if best else scene.guide


def crop_round(box: Window, shape: tuple[int, ...]) -> Window:
    """The whole photo, or for a small box in a large one, a tile that nearby boxes can share."""
    longest = max(side.stop - side.start for side in box)
    tile = SIDE * 2 ** max(math.ceil(math.log2(_ROOM * longest / SIDE)), 0)
    if tile > 0.7 * max(shape):
        return np.s_[0 : shape[0], 0 : shape[1]]
    spans = []
    for side, size in zip(box, shape, strict=True):
        start = round((side.start + side.stop - tile) / 2 / (tile // 4)) * (tile // 4)
        start = max(min(start, size - tile), 0)
        spans.append(slice(start, min(start + tile, size)))
    return spans[0], spans[1]


def choose(guides: list[Guide], level: Level, box: Window, by_color: np.ndarray) -> Guide | None:
    """The likeliest to be the object in `box`."""
    rows, columns = (
        (edges[1:] > side.start) & (edges[:-1] < side.stop)
        for edges, side in zip((level.ys, level.xs), box, strict=True)
    )
    inside = rows[:, None] & columns
    rim = inside & dilate(np.pad(~inside, 1, constant_values=True), 2)[1:-1, 1:-1]
    against = level.trimap & BACKGROUND != 0
    marked = int((level.foreground | against & inside).sum())

    def agreement(mask: np.ndarray) -> float:
        return int((mask & by_color).sum()) / max(int((mask | by_color).sum()), 1)

    def score(guide: Guide) -> float:
        mask = (guide_odds(guide, level) > 0) & inside
        if not (found := bounds(mask)):
            return -np.inf
        loose = 1 - extent(found) / np.sqrt(inside.sum())
        wrong = int((mask & against | ~mask & level.foreground).sum()) / max(marked, 1)
        return guide.confidence + _AGREEING * agreement(mask) - _LOOSE * loose - _OBEYING * wrong

    def is_ground(guide: Guide) -> bool:
        mask = (guide_odds(guide, level) > 0) & inside
        return bool(mask[rim].mean() > _GROUND and agreement(inside & ~mask) >= agreement(mask))

    scores = [score(guide) + _FIRST * (guide is guides[0]) for guide in guides]
    best = guides[int(np.argmax(scores))]
    if is_ground(best):  # Then its outline may still be the object's.
        best = best._replace(odds=-best.odds)
        return best if agreement((guide_odds(best, level) > 0) & inside) > 0.5 else None
    return best if max(scores) > (-np.inf if by_color.any() else _ALONE) else None


def with_holes(guide: Guide, by_color: np.ndarray) -> Guide:
    """The network often fills the loop of a handle, but is unsure of it. Colours see through it."""
    small = Shrunk(by_color[guide.window].shape, SIDE**2).points(by_color[guide.window])
    holes = fill_holes(small, np.zeros_like(small)) & ~small
    holes = parts_touching(holes, ~dilate(~holes, round(_HOLE_SIZE * np.sqrt(small.sum()))))
    return guide._replace(odds=guide.odds - _HOLE * resize(holes, guide.odds.shape))


def _points(level: Level) -> np.ndarray:
    """(n, 3): x, y and side of a few marked cells, each as far as can be from those before."""
    points = []
    for side, marks in enumerate((level.trimap & BACKGROUND != 0, level.foreground)):
        chosen, away = np.zeros(level.shape, bool), chamfer(~marks)
        for _ in range(_POINTS):
            y, x = np.unravel_index((away * marks).argmax(), level.shape)
            if not marks[y, x] or (chosen.any() and away[y, x] < _SIZE / 10):
                break
            points.append((level.xs[x : x + 2].mean(), level.ys[y : y + 2].mean(), side))
            chosen[y, x] = True
            away = chamfer(chosen)
    return np.array(points, float).reshape(-1, 3)
