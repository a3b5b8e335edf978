"""From the cut to what the user gets: finishing and matting, which never overrule a hint."""

import numpy as np

from grabkit.engine.level import BACKGROUND, FOREGROUND, INSIDE, MARKS, Level, Scene
from grabkit.engine.marked import is_trimap
from grabkit.io import Photo
from grabkit.maps.parts import bounds
from grabkit.matting import finishing
from grabkit.matting.soften import soften
from grabkit.options import Options


def final_mask(scene: Scene, mask: np.ndarray, options: Options) -> np.ndarray:
    """`mask` itself, if there is nothing to finish."""
    tidy = _tidy(scene, mask, options)
    return _obeying(scene, finishing.grow(tidy, options.grow)) if options.grow else tidy


class Matte:
    """The soft edge of a mask. It keeps only the edge, and builds whole pictures on demand."""

    def __init__(self, scene: Scene, mask: np.ndarray, options: Options) -> None:
        self._scene, self._options, self._mask = scene, options, _tidy(scene, mask, options)
        sure = _users_trimap(scene) if options.matting == "fine" else None
        edge = soften(scene.image, self._mask, options.matting, sure)
        self._edge = edge.only(scene.trimap.take(edge.pixels) == INSIDE)

    def alpha(self) -> np.ndarray:
        """(H, W) float32, or bool if all is hard."""
        return self._finished(self._unfinished())

    def foreground(self, photo: Photo) -> tuple[Photo, np.ndarray]:
        """The photo with the object's own colours wherever it shows in part, and the alpha."""
        before = self._unfinished()
        alpha = self._finished(before)
        if self._options.grow > 0:  # The user has asked for a rim of background.
            return photo, alpha
        photo = self._edge.recolored(photo)
        if self._options.feather:
            photo = finishing.borrowed_colors(before, alpha).recolored(photo)
        return photo, alpha

    def _unfinished(self) -> np.ndarray:
        soft = self._edge.pixels.size or self._options.feather
        return self._edge.opacity(self._mask) if soft else self._mask

    def _finished(self, alpha: np.ndarray) -> np.ndarray:
        grow, feather = self._options.grow, self._options.feather
        if not (grow or feather):
            return alpha
        return _obeying(self._scene, finishing.feather(finishing.grow(alpha, grow), feather))


def _tidy(scene: Scene, mask: np.ndarray, options: Options) -> np.ndarray:
    if options.largest_part:
        mask = finishing.largest_part(mask, scene.trimap & FOREGROUND != 0)
    if options.fill_holes:
        mask = _obeying(scene, finishing.fill_holes(mask, scene.trimap & BACKGROUND != 0))
    return mask


def _obeying(scene: Scene, field: np.ndarray) -> np.ndarray:
    return np.where(scene.trimap == INSIDE, field, scene.trimap & FOREGROUND != 0)


def _users_trimap(scene: Scene) -> np.ndarray | None:
    """The sure pixels, if marks of both kinds leave only a band undecided."""
    if np.bitwise_or.reduce(scene.trimap, axis=None) & MARKS != MARKS:
        return None
    sure = scene.trimap != INSIDE
    band = bounds(~sure)
    return sure if band and is_trimap(Level.with_context(scene, band, 96)) else None
