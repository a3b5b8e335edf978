"""How far a mask is from the truth, in percent. All arguments are (H, W) bool arrays."""

import numpy as np

BOUNDARY_TOLERANCE = 2


def error(mask: np.ndarray, truth: np.ndarray, region: np.ndarray) -> float:
    """The share of `region` that is wrong."""
    return _percent((mask != truth) & region, region, if_none=0.0)


def iou(mask: np.ndarray, truth: np.ndarray, scored: np.ndarray) -> float:
    """Intersection over union, among the `scored` pixels."""
    return _percent(mask & truth & scored, (mask | truth) & scored)


def boundary_f(mask: np.ndarray, truth: np.ndarray, scored: np.ndarray) -> float:
    """The harmonic mean of the share of each outline that is within 2 pixels of the other.

    An outline may run anywhere through pixels that are not scored. The photo's edge is no outline.
    """
    from scipy.ndimage import binary_dilation, binary_erosion

    found, wanted = (
        shape & ~binary_erosion(shape, border_value=1)
        for shape in (mask, np.where(scored, truth, mask))
    )
    steps = np.arange(-BOUNDARY_TOLERANCE, BOUNDARY_TOLERANCE + 1)
    disc = np.hypot(steps, steps[:, None]) <= BOUNDARY_TOLERANCE
    precision = _percent(found & binary_dilation(wanted, disc), found)
    recall = _percent(wanted & binary_dilation(found, disc), wanted)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _percent(part: np.ndarray, whole: np.ndarray, if_none: float = 100.0) -> float:
    total = int(np.count_nonzero(whole))
    return 100 * int(np.count_nonzero(part)) / total if total else if_none
