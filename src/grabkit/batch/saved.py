"""Which of a photo's objects the editor's work on it is for."""

from collections.abc import Sequence
from dataclasses import replace

from grabkit import Box, Options, Selection
from grabkit.maps.window import Window, bounds, extent, overlap
from grabkit.options import FINISHING

_FITTING = 0.3  # The least IoU of a box with the bounds of the work's mask.


def assign(
    selection: Selection, boxes: Sequence[Box | None], options: Options
) -> dict[int, Selection]:
    """`selection` by the number of its box, with any finishing that `options` asks for.

    A box of None is the main subject. Work that fits no box is for some other object.
    """
    if selection.enclosure is None:
        return {}
    asked = {name: getattr(options, name) for name in FINISHING}
    changes = {name: value for name, value in asked.items() if value != getattr(Options, name)}
    found = bounds(selection.mask)
    if (finished := replace(selection.options, **changes)) != selection.options:
        selection.set_options(finished)
    fits = [1 if box is None else _fit(box, found) if found else 0 for box in boxes]
    if max(fits, default=0) < _FITTING:
        return {}
    return {fits.index(max(fits)): selection}


def _fit(box: Box, found: Window) -> float:
    window = slice(int(box.y0), int(box.y1)), slice(int(box.x0), int(box.x1))
    both, first, second = (extent(part) ** 2 for part in (overlap(window, found), window, found))
    return both / (first + second - both)
