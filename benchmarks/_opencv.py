"""`cv2.grabCut` as a method for `grabkit.evaluate`."""

import cv2
import numpy as np

from grabkit.evaluate import Dab, Hints

ITERATIONS = 5
FRAME = 5  # Pixels taken as background when there is no hint.


class OpenCVCut:
    certainty = None

    def __init__(self, image: np.ndarray, hints: Hints):
        self._image = image  # GrabCut treats all channels alike, so RGB need not become BGR.
        self._labels = _first_labels(hints, image.shape[:2])
        self._models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.setRNGSeed(0)
        self._iterate(ITERATIONS, cv2.GC_INIT_WITH_MASK)

    @property
    def mask(self) -> np.ndarray:
        return (self._labels & 1).view(bool)  # GC_FGD and GC_PR_FGD are the odd labels.

    def dab(self, dab: Dab) -> None:
        ys, xs = np.ogrid[: self._labels.shape[0], : self._labels.shape[1]]
        painted = (xs - dab.x) ** 2 + (ys - dab.y) ** 2 <= dab.radius**2
        self._labels[painted] = cv2.GC_FGD if dab.foreground else cv2.GC_BGD
        self._iterate(1, cv2.GC_EVAL)

    def _iterate(self, count: int, mode: int) -> None:
        cv2.grabCut(self._image, self._labels, None, *self._models, count, mode)


def _first_labels(hints: Hints, shape: tuple[int, int]) -> np.ndarray:
    """For a box, these are the labels that GC_INIT_WITH_RECT makes."""
    labels = np.full(shape, cv2.GC_BGD, np.uint8)
    if box := hints.box:
        labels[int(box.y0) : int(box.y1), int(box.x0) : int(box.x1)] = cv2.GC_PR_FGD
    elif hints.lasso:
        cv2.fillPoly(labels, [np.rint(hints.lasso).astype(np.int32)], cv2.GC_PR_FGD)
    elif hints.foreground is not None:
        # Each is OpenCV's better start: a lasso marks most pixels, and scribbles mark few.
        lasso = (hints.foreground | hints.background).mean() > 0.5
        labels[:] = cv2.GC_PR_FGD if lasso else cv2.GC_PR_BGD
        labels[hints.foreground] = cv2.GC_FGD
        labels[hints.background] = cv2.GC_BGD
    else:
        labels[FRAME:-FRAME, FRAME:-FRAME] = cv2.GC_PR_FGD
    if (labels & 1).all():  # OpenCV raises unless some pixel is background.
        labels[[0, -1]] = labels[:, [0, -1]] = cv2.GC_BGD
    return labels
