"""The one image filter that this layer needs, which is not worth importing SciPy for."""

import numpy as np


def local_maximum(values: np.ndarray, radius: int) -> np.ndarray:
    """Return the maximum of (H, W) `values` over a square of side ``2 * radius + 1``.

    Examples
    --------
    >>> local_maximum(np.array([[0, 0, 0, 7, 0, 0, 0]]), 2)
    array([[0, 7, 7, 7, 7, 7, 0]])
    """
    result = values.copy()
    reach = 0
    while reach < radius:
        step = min(reach + 1, radius - reach)
        for lines in (result, result.T):
            np.maximum(lines[step:], lines[:-step], out=lines[step:])
            np.maximum(lines[:-step], lines[step:], out=lines[:-step])
        reach += step
    return result
