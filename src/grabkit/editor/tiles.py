"""Squares of a picture at the size they have on the screen.

The page asks for a list of [step, column, row, stamp]. A tile is `SIDE` samples square, or less
at the picture's edge, and each sample stands for `step` x `step` pixels. The answer is each
tile's width, height and stamp as little-endian uint32, then its RGBA bytes. A tile that still
has the stamp that the page gave comes with no width, height or bytes.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from grabkit import Photo, io

SIDE = 256
_MOST_TILES = 64

Window = tuple[slice, slice]


def of_photo(photo: Photo, wanted: Any) -> bytes:
    tiles = (io.preview(photo, window, step) for window, step, _ in _windows(photo, wanted))
    return b"".join(_pack(tile, 1) for tile in tiles)


def of_cutout(cutout: Photo, wanted: Any) -> bytes:
    """It changes with each edit, so its stamps and means are taken from a few pixels only."""
    parts = []
    for window, step, known in _windows(cutout, wanted):
        opacity = _thinned(cutout, window, step).alpha
        stamp = zlib.crc32(np.ascontiguousarray(opacity).data) or 1
        if stamp == known:
            parts.append(_pack(np.zeros((0, 0, 4), np.uint8), stamp))
        else:
            thin = _thinned(cutout, window, max(step // 2, 1))
            parts.append(_pack(io.preview(thin, np.s_[:, :], min(step, 2)), stamp))
    return b"".join(parts)


def _thinned(photo: Photo, window: Window, step: int) -> Photo:
    every = tuple(slice(side.start, side.stop, step) for side in window)
    return Photo(
        photo.pixels[every], None if photo.alpha is None else photo.alpha[every], photo.profile
    )


def _windows(photo: Photo, wanted: Any) -> Iterator[tuple[Window, int, int]]:
    if len(wanted) > _MOST_TILES:
        raise ValueError(f"ask for at most {_MOST_TILES} tiles at a time")
    for step, column, row, stamp in wanted:
        span = SIDE * step
        inside = 0 <= column * span < photo.width and 0 <= row * span < photo.height
        if not (inside and 0 < step <= 2**20 and step.bit_count() == 1):
            raise ValueError("the photo has no such tile")
        yield np.s_[row * span : (row + 1) * span, column * span : (column + 1) * span], step, stamp


def _pack(tile: np.ndarray, stamp: int) -> bytes:
    return struct.pack("<3I", tile.shape[1], tile.shape[0], stamp) + tile.tobytes()
