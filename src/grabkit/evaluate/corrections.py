"""Where a simulated user dabs next."""

import numpy as np

from grabkit.evaluate.method import Dab

LARGEST_RADIUS = 8


def next_dab(mask: np.ndarray, truth: np.ndarray, scored: np.ndarray) -> Dab:
    """Return the dab at the centre of the deepest wrong region, of which there must be one.

    It shrinks as needed to paint only pixels that are known to have its label.
    """
    _, y, x = max(_deepest(truth & ~mask & scored), _deepest(mask & ~truth & scored))
    top, left = max(y - LARGEST_RADIUS, 0), max(x - LARGEST_RADIUS, 0)
    near = np.s_[top : y + LARGEST_RADIUS + 1, left : x + LARGEST_RADIUS + 1]
    ys, xs = np.nonzero((truth[near] != truth[y, x]) | ~scored[near])
    room = np.hypot(top + ys - y, left + xs - x) - 0.5
    return Dab(x, y, float(room.min(initial=LARGEST_RADIUS)), bool(truth[y, x]))


def _deepest(region: np.ndarray) -> tuple[float, int, int]:
    """The depth, row and column of the pixel farthest from the edges of `region` and the photo."""
    from scipy.ndimage import distance_transform_edt

    depth = distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    return depth[y, x], int(y), int(x)
