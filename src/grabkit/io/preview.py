"""Part of a photo, shrunk for a screen."""

from io import BytesIO

import numpy as np

from grabkit.io import profiles
from grabkit.io.arrays import copy_channels
from grabkit.io.photo import Photo
from grabkit.maps.window import Window


def preview(photo: Photo, window: Window, step: int) -> np.ndarray:
    """Return (h, w, 4) sRGB and straight alpha: the mean of each `step` x `step` pixels.

    `photo` has 8 bits, as `eight_bit` gives it.

    Examples
    --------
    >>> preview(Photo.open(np.array([[10, 30, 90]], np.uint8)), np.s_[:, :], 2)
    array([[[ 20,  20,  20, 255],
            [ 90,  90,  90, 255]]], dtype=uint8)
    """
    from PIL import Image

    pixels = photo.pixels[window]
    if photo.alpha is not None or pixels.shape[2] == 1:
        layers = np.empty((*pixels.shape[:2], 4), np.uint8)
        copy_channels(pixels, layers[..., :3])
        layers[..., 3] = 255 if photo.alpha is None else photo.alpha[window]
        pixels = layers
    small = np.array(Image.fromarray(pixels).reduce(step).convert("RGBA"))
    if profile := profiles.matching(photo.profile, 3):
        small[..., :3] = profiles.convert(small[..., :3], profile, None)
    return small


def preview_jpeg(rgb: np.ndarray) -> bytes:
    """Encode a small (H, W, 3) uint8 picture for a page. libvips takes longer just to start."""
    from PIL import Image

    Image.fromarray(rgb).save(file := BytesIO(), "JPEG", quality=70)
    return file.getvalue()
