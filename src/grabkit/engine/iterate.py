"""The one loop: refit the colour models, cut, and repeat until the energy settles."""

from typing import NamedTuple

import numpy as np

from grabkit.color import ColorModel, thinned
from grabkit.color.gmm import Mixture
from grabkit.engine.graph import Graph

_SETTLED = 0.01  # A round that saves less energy than this for each node is the last.


class Models(NamedTuple):
    background: ColorModel
    foreground: ColorModel

    @classmethod
    def from_kmeans(
        cls, colors: np.ndarray, labels: np.ndarray, components: int, noise: float, most: int = 0
    ) -> "Models":
        """Mixtures for the two sides. A side with no pixels gets the model of the whole."""
        sides = [_members(side if side.any() else ~side, most) for side in (~labels, labels)]
        return cls(*(Mixture.from_kmeans(colors, side, components, noise) for side in sides))

    def refit(self, colors: np.ndarray, labels: np.ndarray, most: int = 0) -> "Models":
        """Steps 1 and 2 of the paper, on all of each side's pixels or about `most` of them."""
        return Models(
            self.background.refit(colors, _members(~labels, most)),
            self.foreground.refit(colors, _members(labels, most)),
        )

    def gain(self, colors: np.ndarray) -> np.ndarray:
        """What each colour saves by being foreground."""
        return self.background.cost(colors) - self.foreground.cost(colors)


class Outcome(NamedTuple):
    labels: np.ndarray  # (h, w) bool
    models: Models
    energies: tuple[float, ...]  # After each round.


def iterate(
    graph: Graph,
    colors: np.ndarray,
    labels: np.ndarray,
    models: Models,
    *,
    rounds: int,
    prior: np.ndarray | None = None,
    fitted: bool = False,
    settle: bool = True,
) -> Outcome:
    """Minimise GrabCut's energy over the free pixels of `graph`.

    Parameters
    ----------
    colors : (3, h w) uint8
        Every pixel, free or not, counts in its side's model.
    labels : (h, w) bool
        Where to start.
    prior : (h, w) float32
        What each pixel saves by being foreground, apart from its colour.
    fitted
        The first round takes `models` as they are.
    settle
        Measure the energy, and stop once it settles. Otherwise only free pixels need a cost.
    """
    energies: list[float] = []
    nodes = colors if settle else colors.take(graph.pixels, axis=1)
    for turn in range(rounds):
        if turn or not fitted:
            models = models.refit(colors, labels)
        gain = models.background.cost(nodes)
        data = gain.sum(dtype=float) if settle else 0.0
        gain -= models.foreground.cost(nodes)
        if prior is not None:
            gain += prior.ravel() if settle else prior.take(graph.pixels)
        labels = graph.cut(gain.take(graph.pixels) if settle else gain, labels)
        if not settle:
            continue
        data -= (gain * labels.ravel()).sum(dtype=float)
        energies.append(float(data + graph.outline_cost(labels)))
        if turn and energies[-2] - energies[-1] <= _SETTLED * graph.pixels.size:
            break
    return Outcome(labels, models, tuple(energies))


def _members(side: np.ndarray, most: int) -> np.ndarray:
    return thinned(side, 1 + int(np.count_nonzero(side)) // most) if most else side.ravel()
