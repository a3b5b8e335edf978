"""GrabCut as published: the loop on every pixel of the photo."""

import numpy as np

from grabkit.affinity.contrast import differences, likeness, mean_difference
from grabkit.affinity.perceptual import lab_differences
from grabkit.engine.contours import Contours
from grabkit.engine.correct import spread
from grabkit.engine.dense import DenseGraph, Joining
from grabkit.engine.graph import Graph
from grabkit.engine.guided import guide_odds, guide_prior
from grabkit.engine.iterate import Outcome, iterate
from grabkit.engine.level import FOREGROUND, INSIDE, MARKS, Level, Scene, paint
from grabkit.engine.method import Change, Findings, Marks, Result
from grabkit.engine.models import Models, model_colors
from grabkit.engine.pyramid import descend
from grabkit.maps.parts import dilate
from grabkit.maps.window import Window, bounds, extent, whole
from grabkit.options import Options

MOST_PIXELS = 40_000_000  # At about 100 bytes each.
_NOISE = 1 / 12  # The variance of rounding to whole grey levels.

_CONTOUR = 0.3  # The strength of gPb that divides a likeness by e.
_OFF_CONTOUR = 0.7  # The likeness left to the sharpest edge where gPb sees no contour.

_DENSE_SIZE = 400  # The most cells along the side of a square photo.
_JOINING = Joining(
    spatial_sigma=5.0,
    spatial_weight=10.0,
    bilateral_sigma=20.0,
    color_sigma=33.0,
    bilateral_weight=6.0,
    trust=0.5,
    limit=4.0,
)


def contrast_graph(image: np.ndarray, free: np.ndarray, options: Options) -> Graph:
    """The paper's smoothness term on the `free` pixels, with beta from the whole picture."""

    def affinity(pixels: np.ndarray) -> np.ndarray:
        if options.affinity == "lab":  # Beta from a sample of the picture.
            spaced = np.arange(0, free.size, 1 + 2 * (free.size // 40_000), dtype=np.int32)
            return likeness(lab_differences(image, pixels), lab_differences(image, spaced).mean())
        alike = likeness(differences(image, pixels), mean_difference(image))
        if options.affinity == "gpb" and (box := bounds(free)):
            scene = Scene(image, free.view(np.uint8))
            strength = Contours(scene, box).at(Level(scene, whole(image.shape), 1), pixels)
            alike += np.float32(_OFF_CONTOUR)
            alike *= np.exp(strength / np.float32(-_CONTOUR))
        return alike

    return Graph(free, affinity, options.smoothness, options.neighbors)


def size_problem(image: np.ndarray) -> str | None:
    height, width, _ = image.shape
    if height * width <= MOST_PIXELS:
        return None
    limit = MOST_PIXELS // 10**6
    return (
        f"the picture is {width} x {height}, and full resolution takes at most {limit} megapixels"
    )


class Published:
    """Keeps its graph, and with it the flow, for as long as the box stays the same."""

    def __init__(self, image: np.ndarray, options: Options) -> None:
        if problem := size_problem(image):
            raise ValueError(f"{problem}; use the default options")
        self._image, self._options = image, options
        self._colors = model_colors(image, options)
        self._whole = whole(image.shape)
        self._kept: tuple[np.ndarray, Graph] | None = None

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        labels = _first_labels(Level(scene, self._whole, 1))
        models = Models.start(self._colors, labels, self._options, _NOISE)
        return self._result(self._iterate(scene, labels, models, fitted=True))

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        trimap, labels = scene.trimap.copy(), mask.copy()
        paint(trimap[marks.window], marks.painted, foreground=marks.foreground)
        labels[marks.window][marks.painted] = marks.foreground
        if marks.beyond:  # Let the cut decide as far round the stroke as half the object's size.
            reach = scene.grow(marks.window, np.sqrt(mask.sum()) / 2 + extent(marks.window))
            trimap[reach] |= INSIDE * scene.opaque(reach).view(np.uint8)
        models = self._models(labels, findings)
        labels = self._iterate(
            scene._replace(trimap=trimap), labels, models, fitted=True, rounds=1
        ).labels
        return Change(self._whole, labels, trimap)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        models = self._models(mask, findings)
        return self._result(self._iterate(scene, mask, models, fitted=False))

    def _models(self, labels: np.ndarray, findings: Findings) -> Models:
        return findings.models or Models.start(self._colors, labels, self._options, _NOISE)

    def _iterate(
        self,
        scene: Scene,
        labels: np.ndarray,
        models: Models,
        *,
        fitted: bool,
        rounds: int = 0,
    ) -> Outcome:
        trimap, inside = scene.trimap, scene.trimap & INSIDE != 0
        # Taken out while in use, so that Ctrl-C cannot leave a half-updated flow behind.
        kept, self._kept = self._kept, None
        if kept is None or not np.array_equal(kept[0], inside):
            kept = inside, contrast_graph(self._image, inside, self._options)
        graph = kept[1]
        graph.pin(trimap & MARKS != 0)
        labels = labels & (trimap == INSIDE) | (trimap & FOREGROUND != 0)
        rounds = rounds or self._options.iterations
        prior = _prior(Level(scene, self._whole, 1))
        outcome = iterate(
            graph, self._colors, labels, models, rounds=rounds, prior=prior, fitted=fitted
        )
        self._kept = kept
        return outcome

    def _result(self, outcome: Outcome) -> Result:
        return Result(self._whole, outcome.labels, Findings(outcome.models, outcome.energies))


class PublishedDense:
    """The same loop with a dense CRF, at a capped size. Bands and strokes are the default's."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        level = self._level(scene)
        return self._run(level, _first_labels(level))

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        return spread(scene, mask, marks, self._options)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        level = self._level(scene)
        return self._run(level, (level.share_of(mask) >= 0.5) & level.free | level.foreground)

    def _level(self, scene: Scene) -> Level:
        window = whole(scene.image.shape)
        return Level(scene, window, extent(window) / _DENSE_SIZE)

    def _run(self, level: Level, labels: np.ndarray) -> Result:
        options = self._options
        colors, graph = model_colors(level.image, options), DenseGraph(level, _JOINING, options)
        models = Models.start(colors, labels, options, _NOISE)
        labels, models, energies = iterate(
            graph,
            colors,
            labels,
            models,
            rounds=options.iterations,
            prior=_prior(level),
            fitted=True,
        )
        return Result(*descend(level, labels, models, options), Findings(models, energies))


def _first_labels(level: Level) -> np.ndarray:
    """All that may be foreground, but the paper needs some background, if only a frame."""
    if level.scene.guide:
        return (guide_odds(level.scene.guide, level) > 0) & level.free | level.foreground
    if level.background.any():
        return ~level.background
    return level.foreground | ~dilate(level.rim, min(level.shape) // 8)


def _prior(level: Level) -> np.ndarray | None:
    return guide_prior(level.scene.guide, level) if level.scene.guide else None
