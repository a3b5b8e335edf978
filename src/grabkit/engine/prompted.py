"""SAM 2 says which object is meant, and another method says exactly where it ends."""

import math

import numpy as np

from grabkit.engine.coarse import CoarseToFine
from grabkit.engine.level import BACKGROUND, Guide, Level, Scene
from grabkit.engine.method import Change, Findings, Marks, Method, Result
from grabkit.engine.proposals import Judge, with_holes
from grabkit.maps.distance import chamfer
from grabkit.maps.window import Window, bounds, whole
from grabkit.options import Options
from grabkit.priors.network import SIDE, Network

_ROOM = 2.0  # The least side of a crop, in sides of the box.
_POINTS = 4  # Prompts taken from each kind of mark.
_SIZE = 96  # Cells along the side of the level on which proposals are compared.


class Prompted:
    """`method`, guided by the network. Strokes never ask the network again, so they overrule it."""

    def __init__(self, method: Method, options: Options) -> None:
        self._method, self._network = method, Network.named(options.checkpoint)

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        plain = CoarseToFine(Options()).first_cut(scene, box, boxed=boxed)
        by_color = plain.whole(scene.trimap.shape)
        level = Level.with_context(scene, box, _SIZE)
        prompt: Window | None = box
        if not boxed and by_color[box].size == by_color.size:  # Only marks say where, if anything.
            prompt = None if level.foreground.any() else bounds(by_color)
            if not (prompt or level.foreground.any()):
                return plain
        guide = self._guide(level, prompt, by_color)
        result = self._method.first_cut(scene._replace(guide=guide), box, boxed=boxed)
        return result._replace(findings=result.findings._replace(guide=guide))

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        return self._method.correct(_guided(scene, findings), mask, marks, findings)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        result = self._method.refine(_guided(scene, findings), box, mask, findings)
        return result._replace(findings=result.findings._replace(guide=findings.guide))

    def _guide(self, level: Level, box: Window | None, by_color: np.ndarray) -> Guide | None:
        """The best proposal, or the scene's own guide if the network has none to offer."""
        scene = level.scene
        crop = crop_round(box or level.window, scene.trimap.shape)
        origin = np.array([side.start for side in crop[::-1]])
        size = np.array([side.stop for side in crop[::-1]]) - origin
        corners = None
        if box:
            corners = np.array([[box[1].start, box[0].start], [box[1].stop, box[0].stop]])
            corners = ((corners - origin) / size).ravel()
        seen, judge = self._network.seen(scene.image[crop]), Judge(level, box, by_color)

        def ask(foreground: np.ndarray) -> Guide | None:
            points = _points(level, foreground)
            points[:, :2] = (points[:, :2] - origin) / size
            proposals = zip(*self._network.propose(seen, corners, points), strict=True)
            return judge.best([Guide(crop, odds, float(score), True) for odds, score in proposals])

        if not (best := ask(level.foreground)):
            return scene.guide
        if (missed := judge.missed(best)) is not None:  # Such as a saucer without its cup.
            second = ask(level.foreground | missed)
            best = second if second and judge.convinced(best, second) else best
        return with_holes(best, by_color)


def _guided(scene: Scene, findings: Findings) -> Scene:
    """Saved work lacks the network's guide, but may have a rough mask."""
    return scene._replace(guide=findings.guide or scene.guide)


def crop_round(box: Window, shape: tuple[int, ...]) -> Window:
    """The whole photo, or for a small box in a large one, a tile that nearby boxes can share."""
    longest = max(side.stop - side.start for side in box)
    tile = SIDE * 2 ** max(math.ceil(math.log2(_ROOM * longest / SIDE)), 0)
    if tile > 0.7 * max(shape):
        return whole(shape)
    spans = []
    for side, size in zip(box, shape, strict=True):
        start = round((side.start + side.stop - tile) / 2 / (tile // 4)) * (tile // 4)
        start = max(min(start, size - tile), 0)
        spans.append(slice(start, min(start + tile, size)))
    return spans[0], spans[1]


def _points(level: Level, foreground: np.ndarray) -> np.ndarray:
    """(n, 3): x, y and side of a few marked cells, each as far as can be from those before."""
    points = []
    for side, marks in enumerate((level.trimap & BACKGROUND != 0, foreground)):
        chosen, away = np.zeros(level.shape, bool), chamfer(~marks)
        for _ in range(_POINTS):
            y, x = np.unravel_index((away * marks).argmax(), level.shape)
            if not marks[y, x] or (chosen.any() and away[y, x] < _SIZE / 10):
                break
            points.append((level.xs[x : x + 2].mean(), level.ys[y : y + 2].mean(), side))
            chosen[y, x] = True
            away = chamfer(chosen)
    return np.array(points, float).reshape(-1, 3)
