"""A decoded photo, and the 8-bit colours that the engine sees in it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from grabkit.io.arrays import packed_copy, split_alpha, standard_depth, strips
from grabkit.io.depth import full_scale, reduce_depth, rescale
from grabkit.io.read import Source, file_of, is_path, is_pil, read


@dataclass(frozen=True, eq=False, repr=False)
class Photo:
    """An upright picture at its original depth. Open one to share a decode between many boxes.

    Attributes
    ----------
    pixels : (H, W, 1) or (H, W, 3) array of uint8, uint16, float32 or float64
        Grey or RGB, C-contiguous. Do not change it.
    alpha : (H, W) array or None
        Straight alpha of the same type (floats run from 0 to 1), or None if all is opaque.
    profile : bytes or None
        The ICC profile of `pixels`; None means sRGB.
    path : Path or None
        The file it came from, which is never written over.
    orientation : int
        The EXIF orientation, from 1 to 8, by which the stored pixels were turned upright.

    Examples
    --------
    >>> photo = Photo.open(np.full((4, 6), 0.2))
    >>> photo.height, photo.width, photo.rgb8[0, 0]
    (4, 6, array([51, 51, 51], dtype=uint8))
    """

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    profile: bytes | None = None
    path: Path | None = None
    orientation: int = 1

    @classmethod
    def open(cls, source: Source | Photo, *, channels: str = "rgb") -> Photo:
        """Read a file, a PIL image or an array into a copy of its own; a Photo is returned as is.

        Parameters
        ----------
        source : path, PIL image, array or Photo
            An array is (H, W), or (H, W, C) with grey, grey and alpha, RGB or RGBA.
        channels : "rgb" or "bgr"
            The order of an array's colours. "bgr" is OpenCV's, and covers BGRA too.
        """
        if channels not in ("rgb", "bgr"):
            raise ValueError(f'channels is {channels!r}; use "rgb" or "bgr"')
        borrowed = not (is_path(source) or is_pil(source) or isinstance(source, Photo))
        if channels == "bgr" and not borrowed:
            raise ValueError(
                'channels="bgr" is for arrays; leave it out for a file, a PIL image or a Photo, '
                "which know their own order"
            )
        if isinstance(source, Photo):
            return source
        samples, profile, _, orientation = read(source, "the image")
        pixels, alpha = split_alpha(standard_depth(samples))
        if channels == "bgr":
            pixels = pixels[..., ::-1]
        if borrowed or not pixels.flags.c_contiguous:
            pixels = packed_copy(pixels)
        alpha = None if alpha is None else _own_alpha(alpha)
        return cls(pixels, alpha, profile, file_of(source), orientation)

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @cached_property
    def transparent(self) -> np.ndarray | None:
        """The fully transparent pixels, as (H, W) bool, or None if there are none."""
        return None if self.alpha is None or self.alpha.all() else self.alpha == 0

    @cached_property
    def rgb8(self) -> np.ndarray:
        """The colours to segment, as C-contiguous (H, W, 3) uint8. Do not change them.

        Narrow 16-bit and float ranges are stretched, and transparency shows a flat colour.
        """
        colours = reduce_depth(self.pixels, self.transparent, np.uint8)
        if colours.shape[2] == 1:
            colours = packed_copy(np.broadcast_to(colours, (self.height, self.width, 3)))
        if self.alpha is None:
            return colours
        return _over_distant_colour(
            colours, rescale(self.alpha, 255 / full_scale(self.alpha), np.uint8)
        )

    def __repr__(self) -> str:
        layout = ("grey" if self.pixels.shape[2] == 1 else "RGB") + (
            "" if self.alpha is None else " and alpha"
        )
        return f"<Photo {self.width} x {self.height}, {layout}, {self.pixels.dtype}>"


def _own_alpha(alpha: np.ndarray) -> np.ndarray | None:
    alpha, opaque = alpha.copy(), full_scale(alpha)
    if alpha.dtype.kind == "f":
        alpha, opaque = np.clip(alpha / opaque, 0, 1), 1
    return None if alpha.min() == opaque else alpha


def _over_distant_colour(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Blend over whichever of 27 flat colours is farthest from those that can be seen."""
    seen = colours[alpha >= max(1, (int(alpha.max()) + 1) // 2)]
    seen = seen[:: len(seen) // 4096 + 1].astype(np.int32)
    grounds = np.array(list(itertools.product((0, 128, 255), repeat=3)), np.uint16)
    ground = grounds[0]
    if len(seen):
        distances = np.square(seen[:, None] - grounds).sum(axis=2)
        ground = grounds[np.quantile(distances, 0.01, axis=0).argmax()]
    blended = np.empty_like(colours)
    for rows in strips(colours):
        weight = alpha[rows].astype(np.uint16)
        for channel, level in enumerate(ground):
            mixed = colours[rows, :, channel] * weight + level * (255 - weight)
            blended[rows, :, channel] = (mixed + 127) // 255
    return blended
