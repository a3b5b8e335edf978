"""What matting finds out, for the few pixels that it concerns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grabkit.io import Photo
from grabkit.maps.window import Window

_OPAQUE = 0.97  # From this alpha up, a pixel keeps its own colour.


class Edge(NamedTuple):
    """Positions are flat. All other pixels are as the mask has them."""

    pixels: np.ndarray  # (n,)
    alpha: np.ndarray  # (n,) float32
    donors: np.ndarray  # (n,): the pixel of the object whose colour each has, unmixed

    def placed(self, window: Window, width: int) -> "Edge":
        """From positions in `window` to those in the whole of a photo this wide."""
        rows, columns = window
        own = columns.stop - columns.start
        pixels, donors = (
            at + at // own * (width - own) + rows.start * width + columns.start
            for at in (self.pixels, self.donors)
        )
        return Edge(pixels, self.alpha, donors)

    def only(self, kept: np.ndarray) -> "Edge":
        return Edge(*(part[kept] for part in self))

    def opacity(self, mask: np.ndarray) -> np.ndarray:
        """(H, W) float32"""
        alpha = mask.astype(np.float32, order="C")
        alpha.put(self.pixels, self.alpha)
        return alpha

    def recolored(self, photo: Photo) -> Photo:
        """The photo without the background's share in these pixels."""
        mixed = self.only((self.alpha > 0) & (self.alpha < _OPAQUE))
        if not mixed.pixels.size:
            return photo
        colors = photo.pixels.reshape(-1, photo.pixels.shape[2]).copy()
        colors[mixed.pixels] = colors[mixed.donors]
        return replace(photo, pixels=colors.reshape(photo.pixels.shape))


NO_EDGE = Edge(np.zeros(0, np.intp), np.zeros(0, np.float32), np.zeros(0, np.intp))
