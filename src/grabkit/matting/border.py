"""Border matting (Rother, Kolmogorov and Blake, 2004, section 4)."""

import numpy as np

from grabkit.io.edge import NO_EDGE, Edge
from grabkit.maps.window import Window
from grabkit.matting.outline import Outlines
from grabkit.matting.profile import fit_profile, soft_step
from grabkit.matting.ribbon import Ribbon
from grabkit.matting.sides import SHARED, Sides

# Which pixels of the ribbon are fair samples: at first by their depth, then by their alpha too.
_PURITY = 0.6
_DEPTH = 1.8
_SPACINGS = 1.5, 1.3

_CLOSE = 1.5  # Pixels this near the outline may be mixed, whatever the profile says.
_LEEWAY = 0.3  # How far a pixel's own colour may move its alpha from the profile's, at a half.
_FLOOR = 0.1  # What is left of that at 0 and 1, beside a quarter at a half.
_NOISE = 0.07  # The most alpha that is put down to noise, which would leave dust round an edge.
_BLOCK = 2**13


def border_matte(image: np.ndarray, mask: np.ndarray, scale: float, window: Window) -> Edge:
    """Soften the outlines of `mask` within `window`, in a ribbon `scale` times the paper's."""
    outlines = Outlines.of(mask)
    if not outlines.real.any():
        return NO_EDGE
    ribbon = Ribbon(mask, outlines, scale)
    distance = np.abs(ribbon.distances)
    deep = (ribbon.purity > _PURITY) & (distance > _DEPTH)
    offsets, widths = fit_profile(
        ribbon, Sides.along(ribbon, image, mask, deep, _SPACINGS[0]), image
    )
    alpha = soft_step(offsets / widths)

    # Now that it is known where the blend ends, samples can be taken from just beyond it.
    beyond = np.where(ribbon.inside, offsets, -offsets) - widths
    fair = (beyond > 0) & (distance > _DEPTH)
    sides = Sides.along(ribbon, image, mask, fair, _SPACINGS[1])
    wanted = np.zeros(mask.shape, bool)
    wanted[window] = True
    unsure = (alpha != ribbon.inside) | (distance < _CLOSE) & ~fair
    mixed = np.flatnonzero(unsure & wanted.take(ribbon.pixels))
    pixels, steps, alpha = ribbon.pixels[mixed], ribbon.steps[mixed], alpha[mixed]
    colors, donors = image.reshape(-1, 3), np.empty(mixed.size, np.intp)
    for first in range(0, mixed.size, _BLOCK):
        some = np.s_[first : first + _BLOCK]
        alpha[some], donors[some] = _unmix(colors, pixels[some], steps[some], alpha[some], sides)
    return Edge(pixels, alpha, donors)


def _unmix(
    colors: np.ndarray, pixels: np.ndarray, steps: np.ndarray, alpha: np.ndarray, sides: Sides
) -> tuple[np.ndarray, np.ndarray]:
    """Move each alpha towards what its colour says, and find a real foreground colour for it."""
    models = steps // SHARED
    mixed = sides.place(colors.take(pixels, 0), steps).T
    mean, variance = sides.mean.take(models, 0).T, sides.variance.take(models, 0).T
    sure = mean / (np.square(1 - alpha) + np.square(alpha) * variance)
    prior = 1 / (4 * _LEEWAY**2 * (alpha * (1 - alpha) + _FLOOR))
    precision = prior + sum(sure * mean)
    alpha = (prior * alpha + sum(sure * mixed)) / precision
    noise = np.minimum(0.02 + 4 / np.sqrt(precision), _NOISE)
    alpha = np.where(alpha < noise, 0, np.where(alpha > 1 - noise, 1, alpha))

    # The estimate of Bayesian matting (Chuang et al., 2001), then the sample that is nearest to it.
    share = alpha * variance / (np.square(1 - alpha) + np.square(alpha) * variance)
    estimate = mean + share * (mixed - alpha * mean)
    first, last = models[0], models[-1] + 1
    back = np.linalg.inv(sides.axes[first:last]).take(models - first, 0)
    estimate = np.einsum("nij,jn->in", back, estimate) + sides.origin.take(models, 0).T
    real = np.moveaxis(colors.take(sides.samples[first:last], 0), 2, 0).astype(np.float32)
    apart = sum(
        np.square(plane.take(models - first, 0) - own[:, None])
        for plane, own in zip(real, estimate, strict=True)
    )
    return alpha, sides.samples[models, np.argmin(apart, axis=1)]
