"""How far to trust a mask: whether the first guess, and cuts of that guess, agree with it."""

import numpy as np

from grabkit.engine.edges import Edges
from grabkit.engine.start import sigmoid
from grabkit.engine.vote import candidates
from grabkit.options import Options


def agreement(edges: Edges, odds: np.ndarray, mask: np.ndarray) -> float:
    """From 0 to 1: about the IoU of the photo's `mask` with the object, if `odds` are right."""
    level = edges.level
    share = level.share_of(mask)

    def iou(other: np.ndarray) -> float:
        return float(np.minimum(share, other).sum() / (np.maximum(share, other).sum() + 1e-9))

    expected = iou(np.where(level.free, sigmoid(odds), level.foreground))
    rivals = np.mean([iou(rival) for rival in candidates(edges, odds, Options())])
    return float(0.7 * expected + 0.3 * rivals)
