"""Masks as run lengths, which cost only as much as their outlines."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Runs:
    """A mask, read row by row as one line of pixels.

    Examples
    --------
    >>> top = Runs.of(np.array([[1, 1, 1], [0, 0, 0]], bool))
    >>> top.lengths()
    [0, 3, 3]
    >>> (top ^ Runs.from_lengths([2, 2, 2], (2, 3))).array().astype(int)
    array([[1, 1, 0],
           [1, 0, 0]])
    """

    shape: tuple[int, ...]
    edges: np.ndarray  # The rising positions at which the line changes. Before it, all is false.

    @classmethod
    def of(cls, mask: np.ndarray) -> Self:
        line = mask.ravel()
        edges = np.flatnonzero(line[1:] != line[:-1]) + 1
        return cls(mask.shape, np.insert(edges, 0, 0) if line[0] else edges)

    @classmethod
    def from_lengths(cls, lengths: Any, shape: tuple[int, ...]) -> Self:
        """The mask of this (H, W) whose `lengths()` these are. Anything else is a ValueError."""
        if not (
            isinstance(lengths, list)
            and set(map(type, lengths)) == {int}
            and lengths[0] >= 0
            and min(lengths[1:], default=1) > 0
            and sum(lengths) == shape[0] * shape[1]
        ):
            raise ValueError(f"the run lengths do not cover {shape[1]} x {shape[0]} pixels")
        return cls(shape, np.cumsum(lengths)[:-1])

    def lengths(self) -> list[int]:
        """Of the runs of false and true pixels in turn. Only the first may be 0."""
        return self._lengths().tolist()

    def array(self) -> np.ndarray:
        """(H, W) bool"""
        lengths = self._lengths()
        return (np.arange(lengths.size) % 2 == 1).repeat(lengths).reshape(self.shape)

    def at(self, positions: np.ndarray) -> np.ndarray:
        """Whether the mask is true at each of these positions along the line."""
        return self.edges.searchsorted(positions, "right") % 2 == 1

    def __xor__(self, other: "Runs") -> "Runs":
        return Runs(self.shape, np.setxor1d(self.edges, other.edges, assume_unique=True))

    def __bool__(self) -> bool:
        """Whether any pixel is true."""
        return bool(self.edges.size)

    def _lengths(self) -> np.ndarray:
        return np.diff(self.edges, prepend=0, append=self.shape[0] * self.shape[1])
