"""A fully connected CRF in place of the loop's minimum cut."""

from typing import NamedTuple

import numpy as np

from grabkit.color import planar
from grabkit.color.lab import lab_levels
from grabkit.densecrf.field import Field, Kernels
from grabkit.engine.level import Level
from grabkit.options import Options

_ITERATIONS = 5


class Joining(NamedTuple):
    """The CRF's constants: see `grabkit.dense_crf`. Weights are for the default smoothness."""

    spatial_sigma: float  # In cells.
    spatial_weight: float
    bilateral_sigma: float
    color_sigma: float
    bilateral_weight: float
    trust: float  # What the gain counts in the mean field's odds,
    limit: float  # and the most of it that does.


class DenseGraph:
    """Every cell of `level` joined to every other. Its cuts are good ones, not the best."""

    def __init__(self, level: Level, joining: Joining, options: Options) -> None:
        self._level, self._joining = level, joining
        self.pixels = np.arange(level.free.size, dtype=np.int32)
        image = level.image
        if options.affinity == "lab":
            image = np.ascontiguousarray(lab_levels(planar(image)).T).reshape(image.shape)
        kernels, share = Kernels(*joining[:5]), options.smoothness / Options.smoothness
        self._field = Field(
            image,
            kernels._replace(
                spatial_weight=share * kernels.spatial_weight,
                bilateral_weight=share * kernels.bilateral_weight,
            ),
        )

    def cut(self, gain: np.ndarray, labels: np.ndarray) -> np.ndarray:
        (*_, trust, limit), free = self._joining, self._level.free
        odds = trust * gain.reshape(free.shape).clip(-limit, limit)
        odds[~free] = np.where(labels[~free], np.inf, -np.inf)
        return self._field.lean(odds, _ITERATIONS) > 0

    def outline_cost(self, labels: np.ndarray) -> float:
        return float(self._field.support(~labels)[labels].sum(dtype=float)) / self._joining.trust
