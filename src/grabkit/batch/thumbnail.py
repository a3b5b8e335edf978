"""A small picture of one cut, for the contact sheet."""

import numpy as np

from grabkit import Box, Photo, io

_SIDE = 240  # At most.
_MARGIN = 0.08  # Of the box's longer side.


def thumbnail(photo: Photo, mask: np.ndarray, box: Box | None) -> bytes:
    """A JPEG of the box and a margin round it, with the cut shown if there is one."""
    x0, y0, x1, y1 = 0, 0, photo.width, photo.height
    if box:
        margin = 2 + _MARGIN * max(box.x1 - box.x0, box.y1 - box.y0)
        grown = Box(box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin)
        x0, y0, x1, y1 = grown.clip(width=photo.width, height=photo.height)
    shrink = -(-max(x1 - x0, y1 - y0) // _SIDE)
    skip = max(shrink // 3, 1)  # Nine samples to a pixel are enough.
    window, step = np.s_[y0:y1:skip, x0:x1:skip], -(-shrink // skip)
    colours = io.preview(Photo(photo.rgb8), window, step)[..., :3]
    if mask[window].any():
        colours = io.Layer(Photo.open(colours), mask[window][::step, ::step]).overlay()
    return io.preview_jpeg(colours)
