"""A window of the photo and its trimap, at some resolution."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from grabkit.color.palette import Palette
from grabkit.maps.parts import dilate
from grabkit.maps.resample import PLAIN, cell_flags, cell_means, cell_roughness, sample, spread
from grabkit.maps.smooth import blur
from grabkit.maps.window import Window, extent, grown, whole

# The bits of a trimap. A pixel with none is outside the box, or transparent: sure background.
# A mark overrules INSIDE but leaves it set, so that erasing the mark can bring it back.
INSIDE, FOREGROUND, BACKGROUND = 1, 2, 4
MARKS = FOREGROUND | BACKGROUND


class Guide(NamedTuple):
    """Where the object roughly is."""

    window: Window
    odds: np.ndarray  # (h, w) float32 log odds, stretched over the window
    confidence: float = 1.0
    learned: bool = False


class Scene(NamedTuple):
    """The whole photo, and what is known about each pixel."""

    image: np.ndarray  # (H, W, 3) uint8
    trimap: np.ndarray  # (H, W) uint8
    transparent: np.ndarray | None = None  # (H, W) bool
    guide: Guide | None = None

    def opaque(self, window: Window) -> np.ndarray:
        """The pixels of `window` that could be foreground at all."""
        if self.transparent is None:
            return np.ones(self.trimap[window].shape, bool)
        return ~self.transparent[window]

    def grow(self, window: Window, margin: float) -> Window:
        """`window` with `margin` pixels more on each side, as far as the photo goes."""
        return grown(window, margin, self.trimap.shape)


def paint(trimap: np.ndarray, painted: np.ndarray, *, foreground: bool) -> None:
    """Mark the `painted` pixels of `trimap`, over any earlier marks."""
    mark = FOREGROUND if foreground else BACKGROUND
    np.copyto(trimap, trimap & INSIDE | mark, where=painted)


class Level:
    """Cells of about `cell` pixels a side, laid exactly over `window` and `margin` cells beyond."""

    def __init__(self, scene: Scene, window: Window, cell: float, *, margin: int = 0) -> None:
        self.scene = scene
        self.cell = max(cell, 1.0)
        self.ys, self.xs = (
            self._edges(side, size, margin)
            for side, size in zip(window, scene.trimap.shape, strict=True)
        )
        self.shape = (self.ys.size - 1, self.xs.size - 1)
        self.window = self.to_photo(whole(self.shape))

    @classmethod
    def with_context(cls, scene: Scene, window: Window, size: int) -> "Level":
        """`window` as about `size` x `size` cells, and a strip of its surroundings."""
        return cls(scene, window, extent(window) / size, margin=round(0.1 * size))

    def _edges(self, side: slice, size: int, margin: int) -> np.ndarray:
        length = side.stop - side.start
        count = max(round(length / self.cell), min(length, 4))
        before = min(margin, -(-side.start * count // length))
        after = min(margin, -(-(size - side.stop) * count // length))
        edges = side.start + np.arange(-before, count + after + 1) * length // count
        edges[0], edges[-1] = max(edges[0], 0), min(edges[-1], size)
        return edges[int(edges[0] == edges[1]) :]

    def to_photo(self, cells: Window) -> Window:
        """The pixels that a window of cells covers."""
        rows, columns = (
            slice(int(edges[side.start]), int(edges[side.stop]))
            for side, edges in zip(cells, (self.ys, self.xs), strict=True)
        )
        return rows, columns

    @cached_property
    def image(self) -> np.ndarray:
        """(h, w, 3) uint8"""
        if self.cell == 1:
            return np.ascontiguousarray(self.scene.image[self.window])
        return cell_means(self.scene.image, self.ys, self.xs)

    @cached_property
    def texture(self) -> np.ndarray:
        """(h, w) float32: the log of how much detail each cell's mean colour hides."""
        return np.log(blur(cell_roughness(self.scene.image, self.ys, self.xs), 0.7) + 2)

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.image, self.texture)

    def share_of(self, mask: np.ndarray) -> np.ndarray:
        """(h, w) float32: 1 where a cell is all in the photo's `mask`, 0 if none is, else 1/2."""
        flags = np.zeros(mask.shape, np.uint8)
        flags[self.window] = 2 << mask[self.window].view(np.uint8)
        return np.array([0, 0, 1, 0.5], np.float32).take(self._flags_of(flags) >> 1)

    def _flags_of(self, flags: np.ndarray) -> np.ndarray:
        """The bits that a uint8 map of the whole photo has anywhere in each cell."""
        return flags[self.window] if self.cell == 1 else cell_flags(flags, self.ys, self.xs)

    @cached_property
    def flags(self) -> np.ndarray:
        """(h, w) uint8: the trimap's bits anywhere in each cell."""
        return self._flags_of(self.scene.trimap)

    @cached_property
    def trimap(self) -> np.ndarray:
        """(h, w) uint8. A thin mark takes its whole cell, but the edge of a thick one does not."""
        flags = self.flags
        if self.cell == 1:
            return flags
        free = flags & MARKS == MARKS
        if (flags & MARKS).any():
            partly = flags & PLAIN != 0
            for mark in FOREGROUND, BACKGROUND:
                marked = flags & mark != 0
                free |= marked & partly & dilate(marked & ~partly & ~free)
        return np.where(free, np.uint8(INSIDE), flags & ~np.uint8(PLAIN))

    @cached_property
    def free(self) -> np.ndarray:
        return self.trimap == INSIDE

    @cached_property
    def foreground(self) -> np.ndarray:
        return self.trimap & FOREGROUND != 0

    @cached_property
    def background(self) -> np.ndarray:
        return ~(self.free | self.foreground)

    @cached_property
    def rim(self) -> np.ndarray:
        """The free cells along the sides of the photo, where an object is unusual but possible."""
        height, width = self.scene.trimap.shape
        rows = (self.ys[:-1] == 0) | (self.ys[1:] == height)
        return (rows[:, None] | (self.xs[:-1] == 0) | (self.xs[1:] == width)) & self.free

    @cached_property
    def open_sides(self) -> np.ndarray:
        """The cells along those sides of the level beyond which the photo goes on."""
        height, width = self.scene.trimap.shape
        rows, columns = np.zeros(self.shape[0], bool), np.zeros(self.shape[1], bool)
        for sides, edges, size in (rows, self.ys, height), (columns, self.xs, width):
            sides[0] |= edges[0] > 0
            sides[-1] |= edges[-1] < size
        return rows[:, None] | columns

    def positions_in(self, other: "Level") -> tuple[np.ndarray, np.ndarray]:
        """Where the rows and columns of these cells lie among those of `other`, in fractions."""
        y, x = (
            np.interp(mine[1:] + mine[:-1], theirs[1:] + theirs[:-1], np.arange(theirs.size - 1))
            for mine, theirs in ((self.ys, other.ys), (self.xs, other.xs))
        )
        return y, x

    def enlarge(self, field: np.ndarray, source: "Level") -> np.ndarray:
        """A map of `source`'s cells, interpolated at these."""
        return sample(field, *self.positions_in(source))

    def as_pixels(self, field: np.ndarray, cells: Window) -> np.ndarray:
        """A window of a map of the cells, repeated over the pixels that it covers."""
        rows, columns = (slice(side.start, side.stop + 1) for side in cells)
        return spread(field[cells], self.ys[rows], self.xs[columns])
