"""The present mask and trimap, and the differences that lead back and forth from them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from grabkit.edits import Configure, Edit, Enclose, Stroke
from grabkit.engine.level import BACKGROUND, FOREGROUND, INSIDE
from grabkit.engine.method import Change, Findings
from grabkit.maps.window import Window
from grabkit.options import Options
from grabkit.runs import Runs

_MASK_BITS = {"cut": 1}
_TRIMAP_BITS = {"inside": INSIDE, "foreground": FOREGROUND, "background": BACKGROUND}
PLANES = (*_MASK_BITS, *_TRIMAP_BITS)
"""The mask and the trimap, one bit at a time. Saved work goes by these names."""

Planes = Mapping[str, Runs]


class Difference(NamedTuple):
    """The exclusive or of two byte maps, as runs: small enough to keep by the thousand."""

    window: Window
    lengths: np.ndarray
    values: np.ndarray

    @classmethod
    def between(cls, whole: np.ndarray, window: Window, new: np.ndarray) -> Self:
        """What turns `whole[window]` into `new`, and back."""
        flips = (whole[window].view(np.uint8) ^ new.view(np.uint8)).ravel()
        ends = np.append(np.flatnonzero(flips[1:] != flips[:-1]), flips.size - 1)[: flips.size]
        return cls(window, np.diff(ends, prepend=-1).astype(np.uint32), flips[ends])

    @classmethod
    def flipping(cls, planes: Planes, bits: Mapping[str, int]) -> Self:
        """What flips each of `bits` wherever the plane of its name is true."""
        height, width = planes["cut"].shape
        starts = np.unique(np.concatenate([[0], *(planes[name].edges for name in bits)]))
        values = np.sum([bit * planes[name].at(starts) for name, bit in bits.items()], axis=0)
        lengths = np.diff(starts, append=height * width)
        return cls(np.s_[:, :], lengths.astype(np.uint32), values.astype(np.uint8))

    def applied(self, whole: np.ndarray) -> np.ndarray:
        """What `whole[self.window]` becomes."""
        old = whole[self.window]
        new = self.values.repeat(self.lengths).reshape(old.shape)
        new ^= old.view(np.uint8)
        return new.view(whole.dtype)

    def plane(self, bit: int, shape: tuple[int, ...]) -> Runs:
        """Where `bit` is flipped, in a picture of this shape."""
        rows, columns = (range(size)[side] for side, size in zip(self.window, shape, strict=True))
        width, total = len(columns), len(rows) * len(columns)
        turns = np.diff(self.values & bit != 0, prepend=False, append=False)
        edges = np.append(0, self.lengths.cumsum(dtype=np.int64))[turns] if total else np.arange(0)
        if edges.size and width < shape[1]:
            # A run that goes on in the window's next row is two runs in the picture.
            ends, runs = np.arange(width, total, width), Runs((1, total), edges)
            ends = ends[runs.at(ends - 1) & runs.at(ends)]
            edges = np.sort(np.concatenate([edges, ends, ends]))
            row = (edges - np.arange(edges.size) % 2) // width
            edges += row * (shape[1] - width) + columns.start
        edges += rows.start * shape[1]
        return Runs(shape, edges[edges < shape[0] * shape[1]])


class State(NamedTuple):
    """All that an edit can change, apart from the mask and the trimap."""

    enclosure: Enclose | None  # None until something has been cut.
    options: Options
    findings: Findings = Findings()

    def following(self, edit: Edit) -> "State":
        """With the enclosure and the options that hold after `edit`."""
        match edit:
            case Enclose():
                return self._replace(enclosure=edit)
            case Configure(options):
                return self._replace(options=options)
            case Stroke("erase"):
                return self
        return self._replace(enclosure=self.enclosure or Enclose())


class Step(NamedTuple):
    edit: Edit
    mask: Difference
    trimap: Difference
    after: State

    @classmethod
    def flipping(cls, planes: Planes, edit: Edit, after: State) -> Self:
        mask, trimap = (Difference.flipping(planes, bits) for bits in (_MASK_BITS, _TRIMAP_BITS))
        return cls(edit, mask, trimap, after)

    def flips(self, shape: tuple[int, ...]) -> Planes:
        return {
            name: difference.plane(bit, shape)
            for difference, bits in ((self.mask, _MASK_BITS), (self.trimap, _TRIMAP_BITS))
            for name, bit in bits.items()
        }


class History:
    """Moves are exact, as they never ask the algorithm, and happen wholly or not at all."""

    def __init__(self, mask: np.ndarray, trimap: np.ndarray, start: State) -> None:
        self.mask, self.trimap, self.start = mask, trimap, start
        self.steps: Sequence[Step] = ()
        self.done = 0  # The steps after these were undone.
        self.lent = False  # Whether a caller may still hold the mask.
        self._planes: Planes | None = None

    @classmethod
    def resumed(cls, planes: Planes, start: State, steps: Sequence[Step], done: int) -> Self:
        """`planes` are as they were after the first `done` of the steps."""
        blank = np.zeros(planes["cut"].shape, np.uint8)
        trimap = Difference.flipping(planes, _TRIMAP_BITS).applied(blank)
        history = cls(planes["cut"].array(), trimap, start)
        history.steps, history.done, history._planes = steps, done, planes
        return history

    @property
    def state(self) -> State:
        return self.steps[self.done - 1].after if self.done else self.start

    def planes(self) -> Planes:
        """Only the first call looks at every pixel. From then on they follow the steps."""
        if self._planes is None:
            self._planes = {"cut": Runs.of(self.mask)} | {
                name: Runs.of(self.trimap & bit != 0) for name, bit in _TRIMAP_BITS.items()
            }
        return self._planes

    def record(self, edit: Edit, change: Change, after: State) -> None:
        mask = Difference.between(self.mask, change.window, change.mask)
        trimap = Difference.between(self.trimap, change.window, change.trimap)
        step = Step(edit, mask, trimap, after)
        self._move(step, change.mask, change.trimap, [*self.steps[: self.done], step], +1)

    def undo(self) -> bool:
        return self.done > 0 and self._cross(self.steps[self.done - 1], -1)

    def redo(self) -> bool:
        return self.done < len(self.steps) and self._cross(self.steps[self.done], +1)

    def _cross(self, step: Step, by: int) -> bool:
        mask, trimap = step.mask.applied(self.mask), step.trimap.applied(self.trimap)
        self._move(step, mask, trimap, self.steps, by)
        return True

    def _move(
        self, step: Step, mask: np.ndarray, trimap: np.ndarray, steps: Sequence[Step], by: int
    ) -> None:
        if self.lent:
            self.mask, self.lent = self.mask.copy(), False
        done, planes = self.done + by, self._planes
        if planes is not None:
            planes = {
                name: planes[name] ^ runs for name, runs in step.flips(self.mask.shape).items()
            }

        def arrive() -> None:
            self.mask[step.mask.window] = mask
            self.trimap[step.trimap.window] = trimap
            self.steps, self.done, self._planes = steps, done, planes

        try:
            arrive()
        except KeyboardInterrupt:
            arrive()  # It only assigns, so a second go completes the first.
            raise
