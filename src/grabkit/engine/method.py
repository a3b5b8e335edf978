"""What a selection asks of the algorithm, whichever way it runs."""

from typing import NamedTuple, Protocol

import numpy as np

from grabkit.engine.level import Guide, Scene
from grabkit.engine.models import Models
from grabkit.maps.window import Window


class Findings(NamedTuple):
    """What the last run of the loop learnt, besides the mask."""

    models: Models | None = None
    energies: tuple[float, ...] = ()
    guide: Guide | None = None  # If it is not the scene's.
    guess: np.ndarray | None = None  # The first guess, until marks change. It tells the certainty.


class Result(NamedTuple):
    window: Window  # Nothing beyond it is foreground.
    mask: np.ndarray  # Of the window.
    findings: Findings

    def whole(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask of the whole photo."""
        mask = np.zeros(shape, bool)
        mask[self.window] = self.mask
        return mask


NOTHING = Result(np.s_[0:0, 0:0], np.zeros((0, 0), bool), Findings())


class Marks(NamedTuple):
    """Pixels that were just marked as one side."""

    window: Window
    painted: np.ndarray  # Of the window.
    foreground: bool
    beyond: bool  # Some are foreground outside the box, which therefore does not hold them in.


class Change(NamedTuple):
    """A new mask and trimap for a window of the photo."""

    window: Window
    mask: np.ndarray
    trimap: np.ndarray


class Method(Protocol):
    """None of these changes its arguments."""

    def first_cut(self, scene: Scene, box: Window, *, boxed: bool) -> Result:
        """Cut afresh within `box`. If `boxed`, the user drew a box or lasso round the object."""

    def correct(self, scene: Scene, mask: np.ndarray, marks: Marks, findings: Findings) -> Change:
        """Add `marks` to the trimap, and let the mask follow."""

    def refine(self, scene: Scene, box: Window, mask: np.ndarray, findings: Findings) -> Result:
        """Run the loop again, starting from `mask`."""
