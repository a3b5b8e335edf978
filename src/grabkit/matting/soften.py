"""Matting for a whole photo, done in a window round the object."""

import math

import numpy as np

from grabkit.maps.parts import bounds
from grabkit.maps.window import grown
from grabkit.matting.border import border_matte
from grabkit.matting.edge import NO_EDGE, Edge
from grabkit.matting.fine import fine_matte
from grabkit.matting.trimap import REACH, unknown_round

_SHARP_SIZE = 400  # The side of a photo whose edges never need more than the paper's ribbon.


def soften(
    image: np.ndarray, mask: np.ndarray, method: str, sure: np.ndarray | None = None
) -> Edge:
    """The edge of `mask`, by a value of `Options.matting`.

    With "fine", all but the `sure` pixels are solved for, if these are given.
    """
    if method == "none" or not (found := bounds(mask if sure is None else mask | ~sure)):
        return NO_EDGE
    most_scale = max(math.sqrt(mask.size) / _SHARP_SIZE, 1)
    window = grown(found, 16 * most_scale + REACH * math.sqrt(mask[found].size), mask.shape)
    part, inside = np.ascontiguousarray(image[window]), np.ascontiguousarray(mask[window])
    if method == "border":
        edge = border_matte(part, inside, most_scale)
    else:
        unknown = unknown_round(part, inside) if sure is None else ~sure[window]
        edge = fine_matte(part, inside & ~unknown, unknown)
    return edge.placed(window, mask.shape[1])
