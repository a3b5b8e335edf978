"""The default method: guess and vote on a very small copy, iterate on a small one, then descend."""

import numpy as np

from grabkit.color import planar
from grabkit.engine import start
from grabkit.engine.correct import spread
from grabkit.engine.edges import Cutting, Edges
from grabkit.engine.iterate import Models, iterate
from grabkit.engine.level import Level, Scene, extent, overlap
from grabkit.engine.method import NOTHING, Change, Findings, Marks, Result
from grabkit.engine.pyramid import descend
from grabkit.engine.vote import vote
from grabkit.maps.draw import Window
from grabkit.maps.parts import bounds, drop_specks
from grabkit.maps.smooth import blur
from grabkit.options import Options

_VOTING_SIZE = 56
_WORKING_SIZE = 112
_CONTEXT = 0.1
_SLACK = 0.15
_CUTTING = Cutting(smoothness=0.25, sharpness=2.1, floor=0.05, locality=0.43)
_ODDS = 0.39
_VOTE = 2.0
_BIAS = 0.0
_MARKED_ODDS = 1.0
_NOISE = 5.0
_SPECK = 0.15
_SAMPLES = 1500
DEBUG = {}


class CoarseToFine:
    def __init__(self, options: Options) -> None:
        self._options = options

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        small = _level(scene, box, _VOTING_SIZE)
        edges = Edges(small)
        marked = small.foreground.any() and not boxed
        if marked:
            odds = start.guess_marked(edges)
        else:
            odds = start.guess_enclosed(edges, start.BOX if boxed else start.SUBJECT)
        share, odds, agreement = vote(edges, odds, self._options, boxed=boxed)
        if not (found := bounds(share > 0.1 * share.max())):
            return NOTHING

        # A loose box would waste the working size on background.
        window = overlap(scene.grow(small.to_photo(found), _SLACK * extent(box)), box)
        level = _level(scene, window, _WORKING_SIZE)
        edges = Edges(level)
        if marked:
            prior = _MARKED_ODDS * start.guess_marked(edges)
            labels = prior > 0
        else:
            prior = level.enlarge(_ODDS * odds + _staying(share) + _BIAS, small)
            labels = level.enlarge(share, small) >= min(0.5, 0.9 * share.max())
        DEBUG.update(locals())
        return self._finish(edges, labels, prior, agreement)

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        return spread(scene, mask, marks, self._options)

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        if not (found := bounds(mask)):
            return NOTHING
        window = overlap(scene.grow(found, _SLACK * extent(box)), box)
        level = _level(scene, window, _WORKING_SIZE)
        flags = mask.view(np.uint8)
        share = (level.flags_of(flags) + 1 - level.flags_of(flags ^ 1)) / np.float32(2)
        return self._finish(Edges(level), share >= 0.5, _staying(share), findings.certainty)

    def _finish(self, edges: Edges, labels: np.ndarray, prior: np.ndarray, agreement: float) -> Result:
        level, options = edges.level, self._options
        labels = labels & level.free | level.foreground
        colors = planar(level.image)
        models = Models.from_kmeans(colors, labels, options.components, _NOISE, _SAMPLES)
        models = models.refit(colors, labels, _SAMPLES)
        graph = edges.graph(level.free, _CUTTING, options)
        labels, models, energies = iterate(
            graph, colors, labels, models, rounds=options.iterations, prior=prior, fitted=True
        )
        labels = drop_specks(labels, _SPECK, keep=level.foreground)
        DEBUG.update(locals())
        return Result(*descend(level, labels, models, options), Findings(models, energies, agreement))


def _level(scene: Scene, window: Window, size: float) -> Level:
    """`window` as about `size` x `size` cells, with some of its surroundings."""
    return Level(scene, window, extent(window) / size, margin=round(_CONTEXT * size))


def _staying(share: np.ndarray) -> np.ndarray:
    """A prior that holds cells to an earlier result, except along its outline."""
    return _VOTE * (2 * blur(share, 0.7) - 1)
