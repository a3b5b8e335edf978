"""From hints and edits to a change of the mask, by the method that the options ask for."""

import numpy as np

from grabkit.edits import Enclose
from grabkit.engine.coarse import VOTING_SIZE, CoarseToFine, first_guess
from grabkit.engine.edges import Edges
from grabkit.engine.guided import guide_odds
from grabkit.engine.level import BACKGROUND, FOREGROUND, INSIDE, MARKS, Level, Scene
from grabkit.engine.method import NOTHING, Change, Findings, Marks, Method, Result
from grabkit.engine.published import Published, PublishedDense
from grabkit.engine.start import sigmoid
from grabkit.hints import Box
from grabkit.maps.draw import draw_polygon
from grabkit.maps.parts import dilate, parts_touching
from grabkit.maps.window import Window, bounds, overlap, placed, within
from grabkit.options import Options


def method_for(image: np.ndarray, options: Options) -> Method:
    method: Method = CoarseToFine(options)
    if options.full_resolution:
        dense = options.neighbors == "dense"
        method = PublishedDense(options) if dense else Published(image, options)
    if options.prior:
        from grabkit.engine.prompted import Prompted  # It brings torch.

        return Prompted(method, options)
    return method


def enclose(scene: Scene, enclosure: Enclose, *, marked: bool = True) -> np.ndarray:
    """The scene's trimap with a new box and lasso. Unless `marked`, it is known to be blank."""
    height, width = scene.trimap.shape
    window = _box_window(scene, enclosure)
    inside = scene.opaque(window)
    if enclosure.lasso:
        around, polygon = draw_polygon(enclosure.lasso, (height, width))
        window = overlap(window, around)
        polygon = polygon[within(window, around)]
        if not polygon.any():
            where = "box" if enclosure.box else f"picture, which is {width} x {height}"
            raise ValueError(f"lasso encloses no pixel of the {where}; give its corners as (x, y)")
        inside = scene.opaque(window) & polygon
    trimap = scene.trimap & MARKS if marked else np.zeros((height, width), np.uint8)
    trimap[window] |= inside.view(np.uint8)  # INSIDE is 1.
    return trimap


def cut_afresh(
    method: Method, scene: Scene, enclosure: Enclose, *, marked: bool = True
) -> tuple[Change, Findings]:
    """The mask of the whole photo, from a trimap that `enclose` made. It may change the trimap."""
    # Foreground marks outside the box wait for the object inside it, then act as a stroke.
    strays = scene.trimap == FOREGROUND if marked else np.zeros((0, 0), bool)
    if window := bounds(strays):
        scene.trimap[window][strays[window]] = 0
    result = NOTHING
    if box := _possible(scene.trimap, _box_window(scene, enclosure)):
        result = method.first_cut(scene, box, boxed=_boxed(enclosure, scene.trimap, box))
    change = _whole(scene, result)
    if window:
        marks = Marks(window, strays[window], foreground=True, beyond=True)
        part = method.correct(scene, change.mask, marks, result.findings)
        change.mask[part.window], change.trimap[part.window] = part.mask, part.trimap
        return change, result.findings._replace(guess=None)
    return change, result.findings


def refine(
    method: Method, scene: Scene, mask: np.ndarray, findings: Findings
) -> tuple[Change, Findings]:
    box = _possible(scene.trimap)
    result = method.refine(scene, box, mask, findings) if box else NOTHING
    return _whole(scene, result), result.findings


def erase(
    method: Method, scene: Scene, enclosure: Enclose, mask: np.ndarray, erased: Marks
) -> Change:
    """Take marks away, and decide afresh the regions that they touched."""
    rubbed = np.zeros(mask.shape, bool)
    rubbed[erased.window] = erased.painted & (scene.trimap[erased.window] & MARKS != 0)
    if not rubbed.any():
        return Change(erased.window, mask[erased.window], scene.trimap[erased.window])
    trimap = enclose(scene, enclosure)
    trimap[rubbed] &= INSIDE
    fresh, _ = cut_afresh(method, scene._replace(trimap=trimap), enclosure)
    differs = fresh.mask != mask
    if window := bounds(differs):
        differs[window] = parts_touching(differs[window], dilate(rubbed)[window])
    mask = mask ^ differs
    # What strokes outside the box took in, and still hold, stays undecided rather than outside.
    return Change(fresh.window, mask, fresh.trimap | mask.view(np.uint8))


def certainty(scene: Scene, enclosure: Enclose, mask: np.ndarray, findings: Findings) -> float:
    """The IoU of `mask` with the guide or the first guess: low where either is in doubt."""
    if not (mask.any() and (box := _possible(scene.trimap))):
        return 0.0
    level, confidence = Level.with_context(scene, box, VOTING_SIZE), 1.0
    if guide := findings.guide or scene.guide:
        odds, confidence = guide_odds(guide, level), min(max(guide.confidence, 0), 1)
    elif findings.guess is not None:
        odds = findings.guess
    else:
        odds = first_guess(Edges(level), boxed=_boxed(enclosure, scene.trimap, box))
    share, chance = level.share_of(mask), np.where(level.free, sigmoid(odds), level.foreground)
    return float(confidence * np.minimum(share, chance).sum() / np.maximum(share, chance).sum())


def _box_window(scene: Scene, enclosure: Enclose) -> Window:
    height, width = scene.trimap.shape
    x0, y0, x1, y1 = (enclosure.box or Box(0, 0, width, height)).clip(width=width, height=height)
    return np.s_[y0:y1, x0:x1]


def _possible(trimap: np.ndarray, window: Window = np.s_[0:, 0:]) -> Window | None:
    """The bounds of all that may be foreground, which is known to lie in `window`."""
    found = bounds(trimap[window] - np.uint8(1) < BACKGROUND - 1)  # Not 0, and not marked so.
    return found and placed(found, window)


def _boxed(enclosure: Enclose, trimap: np.ndarray, box: Window) -> bool:
    """Whether the user drew round the object: a box, a lasso, or background marks alone."""
    if enclosure.box or enclosure.lasso:
        return True
    return trimap[box].size < trimap.size and not (trimap[box] & FOREGROUND).any()


def _whole(scene: Scene, result: Result) -> Change:
    return Change(np.s_[:, :], result.whole(scene.trimap.shape), scene.trimap)
