"""The default method: guess and vote on a very small copy, iterate on a small one, then descend."""

from functools import partial
from typing import NamedTuple

import numpy as np

from grabkit.color import thinned
from grabkit.engine import start
from grabkit.engine.contours import Contours
from grabkit.engine.correct import spread
from grabkit.engine.dense import DenseGraph, Joining
from grabkit.engine.edges import Cutting, Edges
from grabkit.engine.guided import guess_guided, guide_bounds, weights_of
from grabkit.engine.iterate import iterate
from grabkit.engine.level import FOREGROUND, Guide, Level, Scene
from grabkit.engine.marked import SCRIBBLES, TRIMAP, guess_marked, is_trimap
from grabkit.engine.method import NOTHING, Change, Findings, Marks, Result
from grabkit.engine.models import Models, model_colors
from grabkit.engine.presence import stands_out
from grabkit.engine.pyramid import descend
from grabkit.engine.vote import vote
from grabkit.maps.parts import dilate, drop_specks, parts_touching
from grabkit.maps.smooth import blur
from grabkit.maps.window import Window, bounds, extent, overlap, union
from grabkit.options import Options

VOTING_SIZE = 56  # Cells along the side of a square box.
_WORKING_SIZE = 96
_TRIMAP_SIZE = 160
_SLACK = 0.15  # The share of the box by which the object may outgrow an earlier result.

_CUTTING = Cutting(smoothness=0.415, sharpness=3.1, floor=0.013, flat=2.78, flat_at=0.027)
_MARKED_CUTTING = Cutting(smoothness=0.25, sharpness=3.2, floor=0.03, flat=0.45, flat_at=0.06)
_JOINING = Joining(
    spatial_sigma=1.53,
    spatial_weight=2.56,
    bilateral_sigma=5.29,
    color_sigma=11.2,
    bilateral_weight=4.97,
    trust=0.784,
    limit=9.27,
)

# The weights of the priors beside the colour models.
_GUESS = 0.499
_STAYING = 0.671
_MARKS_IN_BOX = 1.2

_NOISE = 0.55
_SAMPLES = 1500


class Finish(NamedTuple):
    """How the loop runs, and what is done with its result."""

    cutting: Cutting
    speck: float  # Parts under this share of the largest are dropped, unless they are marked.
    thin_parts: bool
    doubted: bool = True  # Whether there may be no object at all.


# Marks alone show too little of the background to tell a thin part from it.
_FROM_GUESS = Finish(_CUTTING, speck=0.16, thin_parts=True)
_FROM_MARKS = Finish(_MARKED_CUTTING, speck=np.inf, thin_parts=False)
_FROM_MASK = Finish(_CUTTING, speck=0, thin_parts=True)


class CoarseToFine:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._contours: tuple[Window, Contours] | None = None  # Of the last box.

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        if scene.guide:
            return self._guided(scene, box, scene.guide)
        edges = self._edges(scene, box, box, VOTING_SIZE)
        small, odds = edges.level, first_guess(edges, boxed=boxed)
        if _by_marks(small, boxed):
            found = bounds(small.foreground | small.free & (odds > -0.5))
            weights, size = (
                (TRIMAP, _TRIMAP_SIZE) if is_trimap(small) else (SCRIBBLES, _WORKING_SIZE)
            )
            edges = self._edges(scene, box, small.to_photo(found) if found else box, size)
            prior = guess_marked(edges, weights)
            return self._finish(edges, prior > 0, prior, _FROM_MARKS)

        guess = odds if self._options.affinity == "rgb" else None
        share, odds = vote(edges, odds, self._options, boxed=boxed)
        found = None if boxed else bounds(share > 0.1)
        edges = self._edges(scene, box, small.to_photo(found) if found else box, _WORKING_SIZE)
        prior = edges.level.enlarge(_GUESS * odds + _staying(share), small)
        labels = edges.level.enlarge(share, small) >= min(0.5, 0.9 * share.max())
        result = self._finish(edges, labels, prior, _FROM_GUESS)
        return result._replace(findings=result.findings._replace(guess=guess))

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        return spread(scene, mask, marks, self._options)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        if not (found := bounds(mask)):
            return NOTHING
        if scene.guide:
            return self._guided(scene, box, scene.guide, mask)
        edges = self._edges(scene, box, found, _WORKING_SIZE)
        share = edges.level.share_of(mask)
        return self._finish(edges, share >= 0.5, 2 * _staying(share), _FROM_MASK)

    def _guided(
        self, scene: Scene, box: Window, guide: Guide, mask: np.ndarray | None = None
    ) -> Result:
        """Follow `guide`, or where strokes have overruled it, the present `mask`."""
        found = guide_bounds(guide) if mask is None else bounds(mask)
        if marks := bounds(scene.trimap & FOREGROUND):
            found = union(found or marks, marks)
        if not (found and scene.trimap[overlap(found, box)].size):
            return NOTHING
        weights = weights_of(guide)
        edges = self._edges(scene, box, found, weights.size)
        prior = guess_guided(edges, guide)
        if mask is not None:
            side = 2 * blur(edges.level.share_of(mask), 1.5) - 1
            prior = np.where(side * prior < 0, -prior * np.square(side) + 4 * side, prior)
        how = Finish(weights.cutting, speck=0, thin_parts=False, doubted=False)
        return self._finish(edges, prior > 0, prior, how)

    def _edges(self, scene: Scene, box: Window, found: Window, size: int) -> Edges:
        """A level over the part of `box` round what was `found`."""
        window = overlap(scene.grow(found, _SLACK * extent(box)), box)
        if self._options.affinity == "gpb" and not (self._contours and self._contours[0] == box):
            self._contours = box, Contours(scene, box)
        return Edges(
            Level.with_context(scene, window, size),
            lab=self._options.affinity == "lab",
            contours=self._contours[1] if self._contours else None,
        )

    def _finish(self, edges: Edges, labels: np.ndarray, prior: np.ndarray, how: Finish) -> Result:
        level, options = edges.level, self._options
        labels = labels & level.free | level.foreground
        colors = model_colors(level.image, options)
        models = Models.start(colors, labels, options, _NOISE, _SAMPLES)
        models = models.refit(colors, labels, _SAMPLES)
        graph = (
            DenseGraph(level, _JOINING, options)
            if options.neighbors == "dense"
            else edges.graph(level.free, how.cutting, options)
        )
        labels, models, energies = iterate(
            graph, colors, labels, models, rounds=options.iterations, prior=prior, fitted=True
        )
        marks = level.flags & FOREGROUND != 0
        labels = drop_specks(labels, how.speck, keep=marks)
        doubted = how.doubted and not marks.any()
        if doubted and not stands_out(level, labels, partial(models.gain, colors)):
            return NOTHING._replace(findings=Findings(None, energies))
        if how.thin_parts:
            labels, models = _with_thin_parts(edges, colors, labels, models)
        return Result(*descend(level, labels, models, options), Findings(models, energies))


def first_guess(edges: Edges, *, boxed: bool) -> np.ndarray:
    """The log odds that each cell of a level of `VOTING_SIZE` is foreground."""
    if not edges.level.foreground.any():
        return start.guess_enclosed(edges, start.BOX if boxed else start.SUBJECT)
    odds = guess_marked(edges, SCRIBBLES)
    if _by_marks(edges.level, boxed):
        return odds
    # A few marks say where the object is, but the box says better where it ends.
    return start.guess_enclosed(edges, start.BOX) + _MARKS_IN_BOX * np.maximum(odds, 0)


def _by_marks(level: Level, boxed: bool) -> bool:
    """Whether marks say more about the object than the box does."""
    return bool(level.foreground.any()) and (not boxed or is_trimap(level))


def _staying(share: np.ndarray) -> np.ndarray:
    """A prior that holds cells to an earlier result, except along its outline."""
    return _STAYING * (2 * blur(share, 0.7) - 1)


def _with_thin_parts(
    edges: Edges, colors: np.ndarray, labels: np.ndarray, models: Models
) -> tuple[np.ndarray, Models]:
    """Offer the finer levels the straps and stalks that were too thin to pay for their outline.

    The background's model has learnt their colours by now, so ask one that saw only sure cells.
    """
    level = edges.level
    sure = thinned(level.background | level.rim & ~labels, 3)
    if not sure.any():
        return labels, models
    cost = models.background.refit(colors, sure).cost(colors)
    # A cell that a strap only crosses has a blend that the object's model may not know either.
    likelier = np.minimum(models.foreground.cost(colors), cost[sure].mean() + 4)
    odd = (cost - likelier > 6).reshape(labels.shape) & level.free & ~labels
    odd &= dilate(edges.squares.max(axis=0) > 0.5)  # Sharp, as a shadow is not.
    thick = dilate(~dilate(~odd, 2), 2)
    # Blended cells along the outline look odd too, so a part must reach beyond them.
    thin = parts_touching(odd & ~thick & ~dilate(labels), dilate(labels, 2))
    thin = dilate(parts_touching(thin, ~dilate(labels, 4))) & odd
    if not thin.any():
        return labels, models
    return labels | thin, models.refit(colors, labels | thin, _SAMPLES)
