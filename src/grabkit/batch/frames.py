"""Between a photo's stored pixels and the upright picture, by its EXIF orientation."""

from typing import NamedTuple

import numpy as np

from grabkit import Box
from grabkit.batch.jobs import Frame, Settings, Size


class Turn(NamedTuple):
    """To get upright: swap the axes of the stored picture if it says so, then mirror them."""

    swap: bool
    mirror_x: bool
    mirror_y: bool

    @classmethod
    def of(cls, orientation: int) -> "Turn":
        return cls(orientation > 4, orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8))

    def stored_size(self, upright: Size) -> Size:
        return upright[::-1] if self.swap else upright

    def upright_box(self, stored: tuple[int, int, int, int], upright: Size) -> Box:
        x0, y0, x1, y1 = stored
        if self.swap:
            x0, y0, x1, y1 = y0, x0, y1, x1
        if self.mirror_x:
            x0, x1 = upright[0] - x1, upright[0] - x0
        if self.mirror_y:
            y0, y1 = upright[1] - y1, upright[1] - y0
        return Box(x0, y0, x1, y1)

    def stored_mask(self, upright: np.ndarray) -> np.ndarray:
        mask = upright[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1]
        return mask.T if self.swap else mask


UNTURNED = Turn.of(1)


def settle(turn: Turn, upright: Size, stated: Size | None, settings: Settings) -> tuple[Frame, str]:
    """The frame that a photo's boxes refer to, and the reason."""
    stored = turn.stored_size(upright)
    if stated not in (None, upright, stored):
        raise ValueError(
            "its boxes were drawn on a picture of {} x {}, but it is {} x {}".format(
                *stated, *upright
            )
        )
    if settings.forced:
        return settings.frame, "as asked"
    if stated and stored != upright:
        return "stored" if stated == stored else "upright", "by the stated size"
    return settings.frame, "by the format's convention"
