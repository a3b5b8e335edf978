"""The least OpenCV program that does what `grabkit cut` does: PHOTO X0,Y0,X1,Y1 OUT."""

import sys

import cv2
import numpy as np

photo, box, out = sys.argv[1:]
x0, y0, x1, y1 = map(int, box.split(","))
image = cv2.imread(photo)
labels, _, _ = cv2.grabCut(
    image, None, (x0, y0, x1 - x0, y1 - y0), None, None, 5, cv2.GC_INIT_WITH_RECT
)
cv2.imwrite(out, np.dstack([image, (labels & 1) * 255]))
