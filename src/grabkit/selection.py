"""`segment`, and the selection that it returns."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from grabkit import NoObjectWarning, io
from grabkit.edits import Configure, Edit, Enclose, Refine, Stroke
from grabkit.engine import solve
from grabkit.engine.finish import Matte, final_mask
from grabkit.engine.guided import rough_guide
from grabkit.engine.history import Difference
from grabkit.engine.level import INSIDE, Guide, Scene, paint
from grabkit.engine.method import Change, Findings, Marks, Method
from grabkit.hints import Box
from grabkit.maps.draw import draw_stroke
from grabkit.options import Options

Points = Iterable[Sequence[float]]


def segment(
    image: io.Source | io.Photo,
    *,
    box: Box | Iterable[float] | None = None,
    lasso: Points | None = None,
    foreground: io.Source | None = None,
    background: io.Source | None = None,
    trimap: io.Source | None = None,
    mask: io.Source | None = None,
    options: Options | None = None,
    channels: Literal["rgb", "bgr"] = "rgb",
) -> Selection:
    """Find the object in a photo. Hints combine freely; with none, find the main subject.

    Parameters
    ----------
    image : path, array, PIL image or Photo
        It is copied, never changed.
    box : Box or (x0, y0, x1, y1)
        The object is inside. It may overhang the picture.
    lasso : list of (x, y)
        The object is inside this polygon.
    foreground, background : (H, W) bool array, or a picture of marks
        Pixels that are surely object, and surely not. Where both are marked, background wins.
    trimap : picture
        The same in one: white on the object, black off it, grey where undecided.
    mask : bool array, probabilities or picture
        A rough mask, of any size with the photo's aspect. It is a guess, which the cut improves.
    channels
        "bgr" for an array from OpenCV.

    Warns
    -----
    NoObjectWarning
        If nothing stands out. The mask is then empty.

    Examples
    --------
    >>> photo = np.zeros((60, 80, 3), np.uint8)
    >>> photo[20:40, 30:50] = (200, 40, 40)
    >>> int(segment(photo, box=(20, 10, 60, 50)).mask.sum())
    400
    """
    enclosure = Enclose(box, lasso)  # type: ignore[arg-type]
    options = Options() if options is None else Configure(options).options
    photo = io.Photo.open(image, channels=channels)
    shape = photo.height, photo.width
    marks = (
        list(zip(io.read_trimap(trimap, shape), (True, False), strict=True))
        if trimap is not None
        else []
    )
    for name, source in ("foreground", foreground), ("background", background):
        if source is not None:
            marks.append((io.read_marks(source, shape, name=name), name == "foreground"))
    guide = None if mask is None else rough_guide(io.read_mask(mask, shape), shape)
    selection = Selection(photo, enclosure, marks, options, guide)
    selection._warn_if_empty(stacklevel=3)
    return selection


class _State(NamedTuple):
    """All that an edit can change, apart from the mask and the trimap."""

    enclosure: Enclose
    options: Options
    findings: Findings


class _Step(NamedTuple):
    edit: Edit
    mask: Difference
    trimap: Difference
    before: _State
    after: _State


class Selection:
    """An object in a photo, and the edits that led to it. `segment` makes one.

    Use each selection from one thread at a time.
    """

    def __init__(
        self,
        photo: io.Photo,
        enclosure: Enclose,
        marks: Sequence[tuple[np.ndarray, bool]],
        options: Options,
        guide: Guide | None = None,
    ) -> None:
        self.photo = photo
        self._method = options.unfinished(), solve.method_for(photo.rgb8, options)
        blank = np.broadcast_to(np.uint8(0), (photo.height, photo.width))
        scene = Scene(photo.rgb8, blank, photo.transparent, guide)
        scene = scene._replace(trimap=solve.enclose(scene, enclosure, marked=False))
        for painted, side in sorted(marks, key=lambda mark: not mark[1]):
            paint(scene.trimap, painted & scene.opaque(np.s_[:, :]), foreground=side)
        change, findings = solve.cut_afresh(self._method[1], scene, enclosure, marked=bool(marks))
        self._scene, self._mask = scene._replace(trimap=change.trimap), change.mask
        self._state = _State(enclosure, options, findings)
        self._lent = False  # Whether a caller may still hold the mask.
        self._steps: list[_Step] = []
        self._done = 0  # The steps after these were undone.

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool, true on the object. It is read-only, and later edits leave it as it is."""
        self._lent = True
        view = self._final.view()
        view.flags.writeable = False
        return view

    @cached_property
    def certainty(self) -> float:
        """From 0 to 1: how far to trust the mask. Of many, check the lowest by eye first."""
        enclosure, _, findings = self._state
        return solve.certainty(self._scene, enclosure, self._mask, findings)

    @property
    def energies(self) -> list[float]:
        """The energy after each round of the last run of the loop. It never rises."""
        return list(self._state.findings.energies)

    @property
    def options(self) -> Options:
        return self._state.options

    @property
    def edits(self) -> list[Edit]:
        """What was done since `segment`, and not undone. Applying it again gives the same mask."""
        return [step.edit for step in self._steps[: self._done]]

    def add(self, points: Points, radius: float = 8) -> None:
        """Brush along the (x, y) `points` as object. One point is a dab."""
        self._apply(Stroke("add", points, radius))  # type: ignore[arg-type]

    def remove(self, points: Points, radius: float = 8) -> None:
        """Brush along the (x, y) `points` as background. One point is a dab."""
        self._apply(Stroke("remove", points, radius))  # type: ignore[arg-type]

    def erase(self, points: Points, radius: float = 8) -> None:
        """Rub out the marks along the (x, y) `points`, and with them their effect."""
        self._apply(Stroke("erase", points, radius))  # type: ignore[arg-type]

    def set_box(self, box: Box | Iterable[float] | None) -> None:
        """Cut afresh from another box, or none. Marks and the lasso stay."""
        self._apply(Enclose(box, self._state.enclosure.lasso))  # type: ignore[arg-type]

    def set_lasso(self, lasso: Points | None) -> None:
        """Cut afresh from another lasso, or none. Marks and the box stay."""
        self._apply(Enclose(self._state.enclosure.box, lasso))  # type: ignore[arg-type]

    def set_options(self, options: Options) -> None:
        """Cut afresh with other options. Marks, the box and the lasso stay.

        If only matting and finishing change, the cut stays too.
        """
        self._apply(Configure(options))

    def refine(self) -> None:
        """Learn the colours of the present mask and run the loop again, everywhere."""
        self._apply(Refine())

    def apply(self, edit: Edit) -> None:
        """Make one of the edits in `grabkit.edits`. If it fails, nothing changes."""
        self._apply(edit)

    def undo(self) -> bool:
        """Take back the last edit, exactly. False if there is none."""
        if not self._done:
            return False
        step = self._steps[self._done - 1]
        self._move(step, step.before, self._done - 1)
        return True

    def redo(self) -> bool:
        """Make the last undone edit again. False if there is none."""
        if self._done == len(self._steps):
            return False
        step = self._steps[self._done]
        self._move(step, step.after, self._done + 1)
        return True

    def alpha(self) -> np.ndarray:
        """(H, W) float32 in 0..1: the matte, times the photo's own opacity."""
        return io.combined_alpha(self.photo, self._matte.alpha())

    def cutout(self) -> np.ndarray:
        """(H, W, 4) RGBA at the photo's depth, with straight alpha. Removed pixels are zero."""
        return io.cutout(*self._matte.foreground(self.photo))

    def overlay(self) -> np.ndarray:
        """(H, W, 3) uint8: the photo with the object outlined and the rest tinted."""
        return io.overlay(self.photo, self._final)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        kind: Literal["cutout", "mask", "alpha", "overlay"] = "cutout",
        background: io.Background | None = None,
        crop: int | None = None,
    ) -> None:
        """Write a PNG, WebP, TIFF, AVIF or JPEG file, by the suffix of `path`.

        Parameters
        ----------
        background : colour or picture
            What to put a cut-out on, instead of transparency (or white, in JPEG).
        crop
            Crop to the object, leaving a margin of this many pixels.
        """
        photo, alpha = self.photo, self._final
        if kind == "cutout":
            photo, alpha = self._matte.foreground(photo)
        elif kind == "alpha":
            alpha = self._matte.alpha()
        io.save(photo, alpha, path, kind=kind, background=background, crop=crop)

    def __repr__(self) -> str:
        size = f"{self.photo.width} x {self.photo.height}"
        return (
            f"<Selection of {np.count_nonzero(self._final)} pixels in {size}, {self._done} edits>"
        )

    @cached_property
    def _final(self) -> np.ndarray:
        return final_mask(self._scene, self._mask, self.options)

    @cached_property
    def _matte(self) -> Matte:
        return Matte(self._scene, self._mask, self.options)

    def _apply(self, edit: Any) -> None:
        scene, (enclosure, options, findings) = self._scene, self._state
        match edit:
            case Stroke():
                change = self._brush(edit)
            case Refine():
                change, findings = solve.refine(self._by(options), scene, self._mask, findings)
            case Configure(new) if new != options and new.unfinished() == options.unfinished():
                nothing = np.s_[0:0, 0:0]
                change, options = Change(nothing, self._mask[nothing], scene.trimap[nothing]), new
            case Enclose() | Configure():
                enclosure = edit if isinstance(edit, Enclose) else enclosure
                options = edit.options if isinstance(edit, Configure) else options
                scene = scene._replace(trimap=solve.enclose(scene, enclosure))
                change, findings = solve.cut_afresh(self._by(options), scene, enclosure)
            case _:
                raise ValueError(f"{edit!r:.80} is not one of the edits in grabkit.edits")
        step = _Step(
            edit,
            Difference.between(self._mask, change.window, change.mask),
            Difference.between(self._scene.trimap, change.window, change.trimap),
            self._state,
            _State(enclosure, options, findings),
        )
        self._steps[self._done :] = [step]
        self.redo()
        if not isinstance(edit, Stroke):
            self._warn_if_empty(stacklevel=4)

    def _brush(self, stroke: Stroke) -> Change:
        scene, (enclosure, options, findings) = self._scene, self._state
        window, painted = draw_stroke(stroke.points, stroke.radius, self._mask.shape)
        painted &= scene.opaque(window)
        adding = stroke.brush == "add"
        beyond = adding and bool((painted & (scene.trimap[window] & INSIDE == 0)).any())
        marks = Marks(window, painted, adding, beyond)
        if stroke.brush == "erase":
            return solve.erase(self._by(options), scene, enclosure, self._mask, marks)
        return self._by(options).correct(scene, self._mask, marks, findings)

    def _by(self, options: Options) -> Method:
        if self._method[0] != options.unfinished():
            self._method = options.unfinished(), solve.method_for(self._scene.image, options)
        return self._method[1]

    def _move(self, step: _Step, state: _State, done: int) -> None:
        if self._lent:
            self._mask, self._lent = self._mask.copy(), False
        step.mask.apply(self._mask)
        step.trimap.apply(self._scene.trimap)
        self._state, self._done = state, done
        for worked_out in "certainty", "_final", "_matte":
            vars(self).pop(worked_out, None)

    def _warn_if_empty(self, *, stacklevel: int) -> None:
        if not self._mask.any():
            message = "no object found: nothing stands out from the background"
            warnings.warn(message, NoObjectWarning, stacklevel=stacklevel)
