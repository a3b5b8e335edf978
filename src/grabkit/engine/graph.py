"""The free pixels of a picture as a graph to cut."""

import numpy as np

from grabkit.affinity import Affinity
from grabkit.maps.distance import STEP_LENGTHS
from grabkit.mincut.network import Network
from grabkit.mincut.region import CHOSEN, Region


class Graph:
    """The (h, w) `free` pixels, joined to their neighbours. It keeps its flow from cut to cut."""

    def __init__(
        self, free: np.ndarray, affinity: Affinity, smoothness: float, neighbors: int
    ) -> None:
        region = Region.around(free)
        self.pixels = region.pixels  # The free ones, and the sure ones that they touch.
        self._free = self._joined = region.kind == CHOSEN
        weights = affinity(self.pixels)
        weights *= (smoothness / STEP_LENGTHS)[:, None]
        if neighbors == 4:
            weights[1::2] = 0
        self._network = Network(region, weights)

    def pin(self, sure: np.ndarray) -> None:
        """Hold the (h, w) `sure` pixels at their labels from now on, and release all others."""
        self._free = self._joined & ~sure.take(self.pixels)

    def cut(self, gain: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The best labels that differ from `labels` only where free, given a gain for `pixels`."""
        sure = np.where(labels.take(self.pixels), np.float32(np.inf), np.float32(-np.inf))
        chosen = self._network.cut(np.where(self._free, gain, sure))
        labels = labels.copy()
        labels.ravel()[self.pixels[self._free]] = chosen[self._free]
        return labels

    def outline_cost(self, labels: np.ndarray) -> float:
        """The smoothness term of `labels`, without the edges between two sure pixels."""
        return self._network.boundary_cost(labels.take(self.pixels))
