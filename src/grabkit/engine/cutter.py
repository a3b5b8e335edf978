"""What the first hints and each later edit ask of the algorithm."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from grabkit.edits import Configure, Edit, Enclose, Refine, Stroke
from grabkit.engine import solve
from grabkit.engine.guided import rough_guide
from grabkit.engine.history import History, State
from grabkit.engine.level import INSIDE, Guide, Scene, paint
from grabkit.engine.method import Change, Marks, Method
from grabkit.io import Photo
from grabkit.maps.draw import draw_stroke
from grabkit.options import Options

_NO_CHANGE = Change(np.s_[0:0, 0:0], np.zeros((0, 0), bool), np.zeros((0, 0), np.uint8))


class Cutter:
    """A photo, its rough mask if any, and the method last used on it. None is readied early."""

    def __init__(self, photo: Photo, rough: np.ndarray | None = None) -> None:
        self._photo, self.rough = photo, rough
        self._shape = photo.height, photo.width
        self._method: tuple[Options, Method] | None = None

    def scene(self, trimap: np.ndarray) -> Scene:
        return Scene(self._photo.rgb8, trimap, self._photo.transparent, self._guide)

    def start(
        self, enclosure: Enclose, marks: Sequence[tuple[np.ndarray, bool]], options: Options
    ) -> tuple[Change, State]:
        """The first cut. Each of `marks` is an (H, W) mask, and whether it is foreground."""
        method = self._by(options)
        blank = np.broadcast_to(np.uint8(0), self._shape)
        scene = self.scene(solve.enclose(self.scene(blank), enclosure, marked=False))
        for painted, side in sorted(marks, key=lambda mark: not mark[1]):
            paint(scene.trimap, painted & scene.opaque(np.s_[:, :]), foreground=side)
        change, findings = solve.cut_afresh(method, scene, enclosure, marked=bool(marks))
        return change, State(enclosure, options, findings)

    def respond(self, edit: Edit, history: History) -> tuple[Change, State]:
        """What `edit` would do to the present of `history`."""
        before, state = history.state, history.state.following(edit)
        enclosure, options, findings = state
        finishing = (
            options != before.options and options.unfinished() == before.options.unfinished()
        )
        if finishing:
            return _NO_CHANGE, state
        method, scene = self._by(options), self.scene(history.trimap)
        if enclosure is None:
            return _NO_CHANGE, state
        if before.enclosure is None:
            return self.start(enclosure, self._as_hints(edit), options)
        match edit:
            case Stroke():
                marks = self._marks(edit, scene)
                state = state._replace(findings=findings._replace(guess=None))
                if edit.brush == "erase":
                    return solve.erase(method, scene, enclosure, history.mask, marks), state
                return method.correct(scene, history.mask, marks, findings), state
            case Refine():
                change, findings = solve.refine(method, scene, history.mask, findings)
            case Enclose() | Configure():
                scene = self.scene(solve.enclose(scene, enclosure))
                change, findings = solve.cut_afresh(method, scene, enclosure)
        return change, state._replace(findings=findings)

    @cached_property
    def _guide(self) -> Guide | None:
        return None if self.rough is None else rough_guide(self.rough, self._shape)

    def _as_hints(self, edit: Edit) -> list[tuple[np.ndarray, bool]]:
        if not isinstance(edit, Stroke):
            return []
        window, painted = draw_stroke(edit.points, edit.radius, self._shape)
        whole = np.zeros(self._shape, bool)
        whole[window] = painted
        return [(whole, edit.brush == "add")]

    def _marks(self, stroke: Stroke, scene: Scene) -> Marks:
        window, painted = draw_stroke(stroke.points, stroke.radius, self._shape)
        painted &= scene.opaque(window)
        adding = stroke.brush == "add"
        beyond = adding and bool((painted & (scene.trimap[window] & INSIDE == 0)).any())
        return Marks(window, painted, adding, beyond)

    def _by(self, options: Options) -> Method:
        if self._method is None or self._method[0] != options.unfinished():
            self._method = options.unfinished(), solve.method_for(self._photo.rgb8, options)
        return self._method[1]
