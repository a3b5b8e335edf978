"""The one loop: refit the colour models, cut, and repeat until the energy settles."""

from typing import NamedTuple

import numpy as np

from grabkit.color import ColorModel, thinned
from grabkit.color.clusters import first_moments
from grabkit.color.gmm import Mixture
from grabkit.engine.graph import Graph

_BLOCK = 2**20  # Pixels costed at a time, so that a large photo needs no second array of costs.
_SETTLED = 0.01  # A round that saves less energy than this for each node is the last.


class Models(NamedTuple):
    background: ColorModel
    foreground: ColorModel

    @classmethod
    def from_kmeans(
        cls, colors: np.ndarray, labels: np.ndarray, components: int, noise: float, most: int = 0
    ) -> "Models":
        clusters = (
            first_moments(colors, side, components, "kmeans") for side in sides(labels, most)
        )
        return cls(*(Mixture.from_moments(moments, noise) for moments in clusters))

    def refit(self, colors: np.ndarray, labels: np.ndarray, most: int = 0) -> "Models":
        """Steps 1 and 2 of the paper, on all of each side's pixels or about `most` of them."""
        return Models(
            self.background.refit(colors, _members(~labels, most)),
            self.foreground.refit(colors, _members(labels, most)),
        )

    def gain(self, colors: np.ndarray) -> np.ndarray:
        """What each colour saves by being foreground."""
        gain = self.background.cost(colors)
        for start in range(0, gain.size, _BLOCK):
            some = np.s_[start : start + _BLOCK]
            gain[some] -= self.foreground.cost(np.ascontiguousarray(colors[:, some]))
        return gain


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
        Measure the energy, and stop once it settles. Otherwise only free pixels need a cost,
        and there is no prior.
    """
    energies: list[float] = []
    nodes = colors if settle else colors.take(graph.pixels, axis=1)
    for turn in range(rounds):
        if turn or not fitted:
            models = models.refit(colors, labels)
        if not settle:
            labels = graph.cut(models.gain(nodes), labels)
            continue
        gain = models.background.cost(colors)
        data = gain.sum(dtype=float)
        gain -= models.foreground.cost(colors)
        if prior is not None:
            gain += prior.ravel()
        labels = graph.cut(gain.take(graph.pixels), labels)
        data -= (gain * labels.ravel()).sum(dtype=float)
        energies.append(float(data + graph.outline_cost(labels)))
        if turn and energies[-2] - energies[-1] <= _SETTLED * graph.pixels.size:
            break
    return Outcome(labels, models, tuple(energies))


def sides(labels: np.ndarray, most: int = 0) -> list[np.ndarray]:
    """The pixels that background and foreground start from. One with none learns from all."""
    return [_members(side if side.any() else ~side, most) for side in (~labels, labels)]


def _members(side: np.ndarray, most: int) -> np.ndarray:
    return thinned(side, 1 + int(np.count_nonzero(side)) // most) if most else side.ravel()
