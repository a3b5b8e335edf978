"""Smoothed colour histograms."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

_BLUR = 0.5  # In bins.
_UNSEEN = 1e-2  # The least that any bin holds, as a share of what an even spread would give it.


@dataclass(frozen=True)
class Histogram:
    """Each pixel counts as a small cloud over nearby bins, both when counted and when costed.

    That makes refitting an exact minimisation, so that it never raises the energy.
    """

    costs: np.ndarray  # (bins, bins, bins) float32

    @classmethod
    def of(cls, colors: np.ndarray, members: np.ndarray, bins: int) -> Self:
        counts = np.bincount(_bin(colors, bins).compress(members), minlength=bins**3)
        counts = _blurred(counts.reshape(bins, bins, bins).astype(float))
        # The likeliest shares that respect the floor: raise bins to it, and scale down the rest.
        floor, scale = _UNSEEN / counts.size, 1 / counts.sum()
        for _ in range(3):
            above = counts * scale > floor
            scale = (1 - floor * np.count_nonzero(~above)) / counts[above].sum()
        # As a density, and without the constant that a Gaussian's cost also leaves out.
        densities = np.maximum(counts * scale, floor) * (np.sqrt(2 * np.pi) * bins / 256) ** 3
        return cls(_blurred(-np.log(densities)).astype(np.float32, order="C"))

    def refit(self, colors: np.ndarray, members: np.ndarray) -> Self:
        return self.of(colors, members, len(self.costs)) if members.any() else self

    def cost(self, colors: np.ndarray) -> np.ndarray:
        return self.costs.take(_bin(colors, len(self.costs)))


def _bin(colors: np.ndarray, bins: int) -> np.ndarray:
    red, green, blue = colors * np.uint16(bins) >> 8
    return (red * bins + green) * np.int32(bins) + blue


def _blurred(cube: np.ndarray) -> np.ndarray:
    for _ in range(3):  # Each turn blurs the last axis and brings it to the front.
        cube = np.einsum("ij,klj->ikl", _cloud(len(cube), _BLUR), cube)
    return cube


@functools.cache
def _cloud(bins: int, blur: float) -> np.ndarray:
    """A symmetric matrix whose rows sum to 1: what would fall off the ends stays in place."""
    weights = np.exp(-0.5 * np.square(np.arange(-bins, bins + 1) / blur).clip(0, 60))
    cloud = (weights / weights.sum())[bins + np.subtract.outer(np.arange(bins), np.arange(bins))]
    return cloud + np.diag(1 - cloud.sum(axis=1))
