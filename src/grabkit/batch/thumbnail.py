"""A small picture of one cut, for the contact sheet."""

import numpy as np
from PIL import Image

from grabkit import Box, Photo, io

SIDE = 200
_MARGIN = 0.08  # Of the box's longer side.


def thumbnail(photo: Photo, mask: np.ndarray, box: Box | None) -> bytes:
    """A JPEG of the box and a margin round it, with the cut shown if there is one."""
    x0, y0, x1, y1 = 0, 0, photo.width, photo.height
    if box:
        margin = 2 + _MARGIN * max(box.x1 - box.x0, box.y1 - box.y0)
        grown = Box(box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin)
        x0, y0, x1, y1 = grown.clip(width=photo.width, height=photo.height)
    longer = max(x1 - x0, y1 - y0)
    size = max((x1 - x0) * SIDE // longer, 1), max((y1 - y0) * SIDE // longer, 1)
    step = max(longer // (2 * SIDE), 1)  # Four samples to a pixel are enough.
    window = np.s_[y0:y1:step, x0:x1:step]
    colours = np.asarray(Image.fromarray(photo.rgb8[window]).resize(size, Image.Resampling.BOX))
    if mask[window].any():
        inside = np.asarray(Image.fromarray(mask[window]).resize(size))
        colours = io.overlay(Photo(colours), inside.view(np.uint8) != 0)
    return io.preview_jpeg(colours)
