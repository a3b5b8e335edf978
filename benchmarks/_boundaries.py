"""The boundary benchmark of BSDS500: pixels matched one to one against each annotator."""

import numba
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

TOLERANCE = 0.0075  # Of the picture's diagonal.


def counts(strength: np.ndarray, truths: list[np.ndarray], thresholds: np.ndarray) -> np.ndarray:
    """(thresholds, 4): true pixels matched and in all, then found pixels matched and in all."""
    reach = TOLERANCE * np.hypot(*strength.shape)
    candidates = strength >= thresholds.min()
    points = np.argwhere(candidates)
    near = [_nearest_first(points, np.argwhere(truth), reach) for truth in truths]
    sizes = [np.count_nonzero(truth) for truth in truths]
    rows = []
    for threshold in thresholds:
        found = np.flatnonzero(skeletonize(strength >= threshold)[candidates])
        matched = np.array([match(lists[found], n) for lists, n in zip(near, sizes, strict=True)])
        rows.append([matched.sum(), sum(sizes), matched.any(axis=0).sum(), found.size])
    return np.array(rows)


def f_measures(totals: np.ndarray) -> np.ndarray:
    """For each threshold. The best, over counts summed across a data set, is its ODS."""
    recall, precision = totals[..., 0] / totals[..., 1], totals[..., 2] / totals[..., 3].clip(1)
    return 2 * recall * precision / (recall + precision).clip(1e-9)


def _nearest_first(points: np.ndarray, truth: np.ndarray, reach: float) -> np.ndarray:
    """For each point, the true pixels in reach, then len(truth) as filling."""
    return KDTree(truth).query(points, k=40, distance_upper_bound=reach)[1]


@numba.njit(cache=True)
def match(near: np.ndarray, size: int) -> np.ndarray:
    """Which rows of `near` a largest matching uses. It starts from the nearest pairs."""
    owner, partner = np.full(size, -1), np.full(len(near), -1)
    for rank in range(near.shape[1]):
        for point in range(len(near)):
            other = near[point, rank]
            if partner[point] < 0 and other < size and owner[other] < 0:
                owner[other], partner[point] = point, other
    came = np.full(size, -1)  # What a failed search saw can never help a later one.
    for point in np.flatnonzero(partner < 0):
        queue, free, head = [point], -1, 0
        while head < len(queue) and free < 0:
            for other in near[queue[head]]:
                if other == size:
                    break
                if came[other] < 0:
                    came[other] = queue[head]
                    if owner[other] < 0:
                        free = other
                        break
                    queue.append(owner[other])
            head += 1
        if free >= 0:
            seen = [free] + [partner[visited] for visited in queue[1:]]
            while free >= 0:
                owner[free] = came[free]
                partner[owner[free]], free = free, partner[owner[free]]
            for other in seen:
                came[other] = -1
    return partner >= 0
