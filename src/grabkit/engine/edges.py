"""How strong the edges of a coarse level are, by colour and by texture."""

from typing import NamedTuple

import numpy as np

from grabkit.affinity.contrast import differences, likeness
from grabkit.engine.graph import Graph
from grabkit.engine.level import Level
from grabkit.maps.smooth import blur
from grabkit.options import Options


class Cutting(NamedTuple):
    """How a coarse level's edges become a graph."""

    smoothness: float  # The share of `Options.smoothness`.
    sharpness: float  # The multiple of the paper's beta.
    floor: float  # The likeness of even the strongest edge, so that length always costs.
    locality: float  # From 0 to 1: how far an edge is judged against those near it, not all.


_CHROMA = 2.0
_TEXTURE = 0.2
_REACH = 2.5


class Edges:
    """Squared differences, (4, h, w), towards east, south-east, south and south-west."""

    def __init__(self, level: Level) -> None:
        self.level = level
        everywhere = np.arange(level.free.size)
        squares = differences(level.image, everywhere, chroma=_CHROMA).reshape(4, *level.shape)
        texture = squared_steps(level.texture)
        # Differences of less than a grey level are rounding, not edges.
        self.mean = float(squares.mean()) + 1
        self.squares = squares + texture * np.float32(_TEXTURE * self.mean / (texture.mean() + 1e-3))
        self.nearby = blur(self.squares.mean(axis=0), _REACH) + np.float32(0.01 * self.mean)

    def graph(self, free: np.ndarray, cutting: Cutting, options: Options) -> Graph:
        typical = self.mean * (self.nearby / self.mean) ** cutting.locality
        alike = likeness(self.squares.copy(), typical / cutting.sharpness) + cutting.floor
        return Graph(
            free,
            lambda pixels: alike.reshape(4, -1).take(pixels, axis=1),
            options.smoothness * cutting.smoothness,
            options.neighbors,
        )

    def steps(self, *, flat: float, power: float, locality: float) -> np.ndarray:
        """Costs for `geodesic`, of `flat` for each step and about 1 more for a typical edge."""
        typical = locality * self.nearby + np.float32((1 - locality) * self.mean)
        return (self.squares / typical + np.float32(1e-6)) ** np.float32(power) + np.float32(flat)

    def links(self, *, decay: float, stop: float) -> np.ndarray:
        """Links for `smooth_within_edges`."""
        return np.exp(-decay - stop * np.sqrt(self.squares[::2] / self.mean), dtype=np.float32)


def squared_steps(field: np.ndarray) -> np.ndarray:
    """The squared change of an (h, w) map in each of the four directions."""
    steps = np.zeros((4, *field.shape), np.float32)
    steps[0, :, :-1] = field[:, 1:] - field[:, :-1]
    steps[1, :-1, :-1] = field[1:, 1:] - field[:-1, :-1]
    steps[2, :-1] = field[1:] - field[:-1]
    steps[3, :-1, 1:] = field[1:, :-1] - field[:-1, 1:]
    return np.square(steps, out=steps)
