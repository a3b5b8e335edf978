"""Turn a photo and an alpha into pictures. `alpha` is (H, W) bool, or float in 0..1."""

import numpy as np

from grabkit.io.arrays import copy_channels, strips
from grabkit.io.depth import full_scale, rescale
from grabkit.io.filters import dilate
from grabkit.io.photo import Photo

Window = tuple[slice, slice]

_TINT = (20, 40, 110)
_OUTLINE = (255, 220, 0)


def check_alpha(photo: Photo, alpha: np.ndarray) -> None:
    if alpha.shape != (photo.height, photo.width):
        raise ValueError(
            f"alpha has shape {alpha.shape} but the photo {(photo.height, photo.width)}; "
            "use the mask that was made for this photo"
        )
    if alpha.dtype != bool and not (alpha.min() >= 0 and alpha.max() <= 1):
        raise ValueError("alpha has values outside 0..1; pass a bool mask, or divide by 255")


def bounds(alpha: np.ndarray, margin: int = 0) -> Window | None:
    """Return the rows and columns within `margin` of anything that is not zero, if there is any."""
    rows = np.flatnonzero(alpha.any(axis=1))
    if not rows.size:
        return None
    cols = np.flatnonzero(alpha[rows[0] : rows[-1] + 1].any(axis=0))
    return (
        slice(max(0, int(rows[0]) - margin), int(rows[-1]) + 1 + margin),
        slice(max(0, int(cols[0]) - margin), int(cols[-1]) + 1 + margin),
    )


def combined_alpha(photo: Photo, alpha: np.ndarray) -> np.ndarray:
    """Return `alpha` times the photo's own alpha, as (H, W) float32 in 0..1."""
    check_alpha(photo, alpha)
    combined = alpha.astype(np.float32)
    if photo.alpha is not None:
        combined *= photo.alpha
        combined /= _opaque(photo.alpha.dtype)
    return combined


def alpha_channel(photo: Photo, alpha: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Return the combined alpha on the scale of `dtype`."""
    if alpha.dtype == bool and photo.alpha is None:
        return alpha * dtype.type(_opaque(dtype))
    if alpha.dtype == bool and photo.alpha is not None and photo.alpha.dtype == dtype:
        return alpha * photo.alpha
    return rescale(combined_alpha(photo, alpha), _opaque(dtype), dtype)


def cutout(photo: Photo, alpha: np.ndarray) -> np.ndarray:
    """Return (H, W, 4) RGBA at the photo's depth: straight alpha, and no colour where it is 0.

    Examples
    --------
    >>> cutout(Photo.open(np.array([[50, 200]], np.uint8)), np.array([[False, True]]))
    array([[[  0,   0,   0,   0],
            [200, 200, 200, 255]]], dtype=uint8)
    """
    check_alpha(photo, alpha)
    result = np.zeros((photo.height, photo.width, 4), photo.pixels.dtype)
    window = bounds(alpha)
    if window is None:
        return result
    opacity = alpha_channel(cropped(photo, window), alpha[window], result.dtype)
    pixels, target = photo.pixels[window], result[window]
    # One wide integer a pixel is cleared several times faster than four narrow ones.
    words: np.ndarray = target.view(np.uint32 if result.dtype == np.uint8 else np.uint64)
    for rows in strips(target):
        copy_channels(pixels[rows], target[rows, :, :3])
        target[rows, :, 3] = opacity[rows]
        words[rows] *= opacity[rows, :, None] != 0
    return result


def flatten(photo: Photo, alpha: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """Lay the object over `backdrop`: uint8, (H, W, C) or (1, 1, C), in the photo's profile."""
    pixels = photo.pixels
    backdrop = rescale(backdrop, full_scale(pixels) / 255, pixels.dtype)
    result = np.empty((photo.height, photo.width, backdrop.shape[2]), pixels.dtype)
    copy_channels(backdrop, result)
    for rows in strips(result):
        if alpha.dtype == bool and photo.alpha is None:
            for channel, plane in enumerate(np.moveaxis(result[rows], 2, 0)):
                np.copyto(plane, pixels[rows, :, channel % pixels.shape[2]], where=alpha[rows])
        else:
            weight = combined_alpha(cropped(photo, (rows, slice(None))), alpha[rows])[..., None]
            mixed = pixels[rows] * weight + result[rows] * (1 - weight)
            result[rows] = rescale(mixed, 1, result.dtype)
    return result


def overlay(photo: Photo, alpha: np.ndarray) -> np.ndarray:
    """Return (H, W, 3) uint8: the object as it is, outlined, and the background tinted blue."""
    check_alpha(photo, alpha)
    result = photo.rgb8 // 3
    result += np.full((photo.width, 3), _TINT, np.uint8)  # A whole row, so that the loop is long.
    thickness = 1 + max(alpha.shape) // 1000
    if window := bounds(alpha, thickness):
        inside, part = hard_mask(cropped(photo, window), alpha[window]), result[window]
        shown = inside if alpha.dtype == bool else alpha[window]
        part[...] = flatten(Photo(photo.rgb8[window]), shown, part)
        part[np.divmod(np.flatnonzero(dilate(inside, thickness) & ~inside), part.shape[1])] = (
            _OUTLINE
        )
    return result


def hard_mask(photo: Photo, alpha: np.ndarray) -> np.ndarray:
    """Return the pixels that are at least half selected and not transparent in the photo."""
    mask = alpha if alpha.dtype == bool else alpha >= 0.5
    return mask if photo.transparent is None else mask & ~photo.transparent


def cropped(photo: Photo, window: Window) -> Photo:
    """Return a view of part of `photo`."""
    alpha = None if photo.alpha is None else photo.alpha[window]
    return Photo(photo.pixels[window], alpha, photo.profile, photo.path)


def _opaque(dtype: np.dtype) -> int:
    return np.iinfo(dtype).max if dtype.kind == "u" else 1
