"""Small scenes whose right mask is known."""

import numpy as np


def disc(shape, x, y, radius):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return (columns - x) ** 2 + (rows - y) ** 2 <= radius**2


def painted(*layers, ground=(60, 140, 70), noise=3.0, seed=0):
    """A noisy picture of (mask, colour) layers on a plain ground."""
    image = np.full((*layers[0][0].shape, 3), ground, float)
    for mask, colour in layers:
        image[mask] = colour
    image += np.random.default_rng(seed).normal(0, noise, image.shape)
    return image.round().clip(0, 255).astype(np.uint8)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


RED, BLUE = (210, 50, 40), (40, 60, 200)
COFFEE_BOX = (70, 10, 490, 395)
