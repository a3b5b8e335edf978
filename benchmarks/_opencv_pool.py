"""A worker of a `cv2.grabCut` process pool."""

from multiprocessing.synchronize import Barrier
from pathlib import Path

import cv2
import numpy as np

from benchmarks._opencv import ITERATIONS


def start(ready: Barrier) -> None:
    cv2.setNumThreads(1)
    ready.wait()


def cut(photo: Path, box: tuple[int, int, int, int]) -> int:
    """Read and cut one photo, and return the mask's area."""
    image = cv2.imread(str(photo))
    labels = np.zeros(image.shape[:2], np.uint8)
    if box[2:] == image.shape[1::-1]:  # OpenCV raises unless some pixel is background.
        box = 1, 1, box[2] - 2, box[3] - 2
    cv2.grabCut(image, labels, box, None, None, ITERATIONS, cv2.GC_INIT_WITH_RECT)
    return int(np.count_nonzero(labels & 1))
