"""Differences between two states of a window, small enough to keep by the thousand."""

from typing import NamedTuple, Self

import numpy as np

from grabkit.maps.window import Window


class Difference(NamedTuple):
    """The exclusive or of two byte maps, as runs. Applying it twice changes nothing."""

    window: Window
    lengths: np.ndarray
    values: np.ndarray

    @classmethod
    def between(cls, whole: np.ndarray, window: Window, new: np.ndarray) -> Self:
        """What turns `whole[window]` into `new`."""
        flips = (whole[window].view(np.uint8) ^ new.view(np.uint8)).ravel()
        ends = np.append(np.flatnonzero(flips[1:] != flips[:-1]), flips.size - 1)[: flips.size]
        return cls(window, np.diff(ends, prepend=-1).astype(np.uint32), flips[ends])

    def apply(self, whole: np.ndarray) -> None:
        target = whole[self.window].view(np.uint8)
        target ^= self.values.repeat(self.lengths).reshape(target.shape)
