"""GrabCut as published: the loop on every pixel of the photo."""

import numpy as np

from grabkit.affinity.contrast import differences, likeness, mean_difference
from grabkit.color import planar
from grabkit.engine.graph import Graph
from grabkit.engine.iterate import Models, Outcome, iterate
from grabkit.engine.level import FOREGROUND, INSIDE, MARKS, Level, Scene, paint
from grabkit.engine.method import Change, Findings, Marks, Result
from grabkit.maps.window import Window, extent
from grabkit.options import Options

MOST_PIXELS = 40_000_000  # At about 100 bytes each.
_NOISE = 1 / 12  # The variance of rounding to whole grey levels.


def contrast_graph(image: np.ndarray, free: np.ndarray, options: Options) -> Graph:
    """The paper's smoothness term on the `free` pixels, with beta from the whole picture."""
    typical = mean_difference(image)
    return Graph(
        free,
        lambda pixels: likeness(differences(image, pixels), typical),
        options.smoothness,
        options.neighbors,
    )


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
        self._colors = planar(image)
        self._whole = np.s_[0 : image.shape[0], 0 : image.shape[1]]
        self._kept: tuple[np.ndarray, Graph] | None = None

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        level = Level(scene, self._whole, 1)
        labels = ~level.background
        if labels.all():  # The paper needs some background to learn from.
            labels = ~level.rim
        models = Models.from_kmeans(self._colors, labels, self._options.components, _NOISE)
        return self._result(self._iterate(scene.trimap, labels, models, fitted=True))

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        trimap, labels = scene.trimap.copy(), mask.copy()
        paint(trimap[marks.window], marks.painted, foreground=marks.foreground)
        labels[marks.window][marks.painted] = marks.foreground
        if marks.beyond:  # Let the cut decide as far round the stroke as half the object's size.
            reach = scene.grow(marks.window, np.sqrt(mask.sum()) / 2 + extent(marks.window))
            trimap[reach] |= INSIDE * scene.opaque(reach).view(np.uint8)
        models = self._models(labels, findings)
        labels = self._iterate(trimap, labels, models, fitted=True, rounds=1).labels
        return Change(self._whole, labels, trimap)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        models = self._models(mask, findings)
        return self._result(self._iterate(scene.trimap, mask, models, fitted=False))

    def _models(self, labels: np.ndarray, findings: Findings) -> Models:
        components = self._options.components
        return findings.models or Models.from_kmeans(self._colors, labels, components, _NOISE)

    def _iterate(
        self,
        trimap: np.ndarray,
        labels: np.ndarray,
        models: Models,
        *,
        fitted: bool,
        rounds: int = 0,
    ) -> Outcome:
        inside = trimap & INSIDE != 0
        # Taken out while in use, so that Ctrl-C cannot leave a half-updated flow behind.
        kept, self._kept = self._kept, None
        if kept is None or not np.array_equal(kept[0], inside):
            kept = inside, contrast_graph(self._image, inside, self._options)
        graph = kept[1]
        graph.pin(trimap & MARKS != 0)
        labels = labels & (trimap == INSIDE) | (trimap & FOREGROUND != 0)
        rounds = rounds or self._options.iterations
        outcome = iterate(graph, self._colors, labels, models, rounds=rounds, fitted=fitted)
        self._kept = kept
        return outcome

    def _result(self, outcome: Outcome) -> Result:
        return Result(self._whole, outcome.labels, Findings(outcome.models, outcome.energies))
