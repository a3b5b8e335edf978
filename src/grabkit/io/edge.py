"""A soft edge: the few pixels of a cut-out that a hard mask does not describe."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grabkit.io.photo import Photo
from grabkit.maps.window import Window

_OPAQUE = 0.97  # From this alpha up, a pixel keeps its own colour.


class Edge(NamedTuple):
    """Positions are flat. All other pixels are as the mask has them."""

    pixels: np.ndarray  # (n,)
    alpha: np.ndarray  # (n,) float32
    donors: np.ndarray  # (n,): the pixel of the object whose colour each has, unmixed

    @staticmethod
    def joined(edges: Iterable["Edge"]) -> "Edge":
        return Edge(*map(np.concatenate, zip(NO_EDGE, *edges, strict=True)))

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

    def over(self, mask: np.ndarray) -> tuple[np.ndarray, "Edge"]:
        """The pixels that show at all, and the part of the edge that shows in part."""
        if not self.pixels.size:
            return mask, self
        shown = mask.copy()
        shown.put(self.pixels, self.alpha > 0)
        edge = self.only((self.alpha > 0) & (self.alpha < 1))
        return shown, edge._replace(donors=np.where(edge.alpha < _OPAQUE, edge.donors, edge.pixels))

    def through(self, other: "Edge") -> "Edge":
        """With each donor that is itself on the `other` edge replaced by its own donor."""
        if not other.pixels.size:
            return self
        order = other.pixels.argsort()
        at = order.take(other.pixels.searchsorted(self.donors, sorter=order), mode="clip")
        mixed = other.pixels.take(at) == self.donors
        return self._replace(donors=np.where(mixed, other.donors.take(at), self.donors))

    def strip(self, photo: Photo) -> Photo:
        """These pixels as a picture of one row, without the background's share in them."""
        colors = photo.pixels.reshape(-1, photo.pixels.shape[2]).take(self.donors[None], axis=0)
        return Photo(colors, None if photo.alpha is None else photo.alpha.take(self.pixels[None]))

    def places(self, window: Window, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the pixels in `window` of a photo this wide."""
        rows, columns = np.divmod(self.pixels[None], width)
        return rows - window[0].start, columns - window[1].start


NO_EDGE = Edge(np.zeros(0, np.intp), np.zeros(0, np.float32), np.zeros(0, np.intp))
