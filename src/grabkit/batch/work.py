"""All that a worker does, here or on a cluster: one photo in, its results out, as bytes."""

import functools
import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import grabkit
from grabkit import Box, Options, Photo, Selection, io
from grabkit.batch import shapes
from grabkit.batch.frames import UNTURNED, Turn, settle
from grabkit.batch.jobs import Cut, Job, Outcome, Result, Settings, Status, Target
from grabkit.batch.storage import open_folder
from grabkit.batch.thumbnail import thumbnail

_folder = functools.lru_cache(4)(open_folder)


def prepare(settings: Settings) -> None:
    """Compile, and raise what would go wrong for every photo alike."""
    for address in filter(None, (settings.photos, settings.masks)):
        if not open_folder(address).is_folder():
            raise FileNotFoundError(
                f"a worker does not see the folder {address}; mount it there, or give a URL"
            )
    _load_prior(settings.options)
    grabkit.warm_up(settings.options)


def cut_photo(job: Job, settings: Settings) -> Result:
    """Cut all of a photo's objects. What is wrong with the photo is returned, not raised."""
    _load_prior(settings.options)
    warnings.filterwarnings("ignore", category=grabkit.NoObjectWarning)
    with _Scratch() as scratch:
        try:
            return _Cutter(job, settings, scratch).result()
        except Exception as error:
            return Result(Outcome(error=scratch.describe(error)))


def _load_prior(options: Options) -> None:
    if options.prior:
        from grabkit.priors.network import Network

        Network.named(options.checkpoint)


class _Scratch:
    """Local copies of remote files, since the picture reader takes paths."""

    def __init__(self) -> None:
        self._directory: TemporaryDirectory[str] | None = None
        self._roles: dict[str, str] = {}

    def __enter__(self) -> "_Scratch":
        return self

    def __exit__(self, *_: object) -> None:
        if self._directory:
            self._directory.cleanup()

    def fetch(self, address: str, name: str, role: str) -> Path:
        folder = _folder(address)
        if folder.local:
            path = folder.local / name
        else:
            self._directory = self._directory or TemporaryDirectory(prefix="grabkit-")
            path = folder.copy(name, Path(self._directory.name, role))
        self._roles[str(path)] = role
        return path

    def describe(self, error: Exception) -> str:
        """The message, without paths that differ from machine to machine."""
        if isinstance(error, MemoryError):
            return "out of memory; try fewer workers"
        if not isinstance(error, ValueError | OSError):
            return f"unexpected {error!r}"
        message = getattr(error, "strerror", None) or str(error)
        for path, role in self._roles.items():
            message = message.replace(f"the {role} {path}", path).replace(path, f"the {role}")
        return message


class _Cutter:
    def __init__(self, job: Job, settings: Settings, scratch: _Scratch) -> None:
        self._job, self._settings, self._scratch = job, settings, scratch
        self._photo = photo = Photo.open(scratch.fetch(settings.photos, job.photo, "photo"))
        self._rough = None
        if settings.masks and job.mask:
            self._rough = scratch.fetch(settings.masks, job.mask, "mask")
        self._upright, turn = (photo.width, photo.height), Turn.of(photo.orientation)
        frame, reason = settle(turn, self._upright, job.size, settings)
        boxed = any(target.box for target in job.targets)
        self._frame = f"{frame}, {reason}" if boxed and turn != UNTURNED else ""
        self._boxes_turn = turn if frame == "stored" else UNTURNED
        self._output_turn = self._boxes_turn if settings.keep_frame else UNTURNED
        self._size = self._output_turn.stored_size(self._upright)
        self._taken = np.zeros((photo.height, photo.width), bool) if settings.exclusive else None
        self._files: list[tuple[str, bytes]] = []

    def result(self) -> Result:
        targets = self._job.targets
        done: list[tuple[Cut, bytes, bytes]] = [(Cut("failed"), b"", b"")] * len(targets)
        # Where objects must not overlap, the one with the smaller box is taken to be in front.
        for index in sorted(range(len(targets)), key=lambda index: _area(targets[index].box)):
            try:
                done[index] = self._cut(targets[index])
            except Exception as error:
                done[index] = Cut("failed", message=self._scratch.describe(error)), b"", b""
        cuts, encoded, thumbnails = zip(*done, strict=True) if done else ((), (), ())
        if self._job.labels:
            self._files.append((self._job.labels, b"".join(encoded)))
            encoded = (b"",) * len(targets)
        outcome = Outcome(cuts, self._size, self._frame)
        return Result(outcome, tuple(self._files), encoded, thumbnails)

    def _cut(self, target: Target) -> tuple[Cut, bytes, bytes]:
        box = target.box and self._upright_box(target.box)
        options = self._settings.options
        selection = grabkit.segment(self._photo, box=box, mask=self._rough, options=options)
        mask, lost = selection.mask, None
        status: Status = "cut" if mask.any() else "no object"
        if self._taken is not None and status == "cut":
            mask, lost = mask & ~self._taken, self._taken
            status = "cut" if mask.any() else "covered"
        if status == "cut" and target.file:
            self._files.append((target.file, self._picture(selection, lost)))
        if self._taken is not None:
            self._taken |= mask
        turned = self._output_turn.stored_mask(mask)
        certainty = round(selection.certainty, 4) if status == "cut" else 0.0
        cut = Cut(status, certainty, int(np.count_nonzero(mask)), self._bbox(target.box, turned))
        return cut, self._encode(turned, target), thumbnail(self._photo, mask, box)

    def _upright_box(self, box: Box) -> Box:
        width, height = self._boxes_turn.stored_size(self._upright)
        if not box.fractional and max(box.x1, box.y1) <= 1:
            raise ValueError(f"box {box} is within one pixel; give pixels, not fractions")
        if box.fractional:  # Files round fractions, and a hair's breadth must not add a pixel.
            scaled = box.x0 * width, box.y0 * height, box.x1 * width, box.y1 * height
            box = Box(*(round(at) if abs(at - round(at)) < 0.05 else at for at in scaled))
        return self._boxes_turn.upright_box(box.clip(width=width, height=height), self._upright)

    def _bbox(self, box: Box | None, mask: np.ndarray) -> tuple[float, ...]:
        """COCO's box: the given one, or else the bounds of the mask."""
        if self._settings.kind != "coco":
            return ()
        if box is None:
            xs, ys = (np.flatnonzero(mask.any(axis=axis)).tolist() for axis in (0, 1))
            return (xs[0], ys[0], xs[-1] + 1 - xs[0], ys[-1] + 1 - ys[0]) if xs else ()
        width, height = self._size if box.fractional else (1, 1)
        sides = (
            box.x0 * width,
            box.y0 * height,
            (box.x1 - box.x0) * width,
            (box.y1 - box.y0) * height,
        )
        return tuple(round(side, 2) for side in sides)

    def _encode(self, mask: np.ndarray, target: Target) -> bytes:
        """A line of YOLO's, COCO's JSON, or nothing where the output is a picture."""
        if self._settings.kind == "yolo" and mask.any():
            fractions = (shapes.one_polygon(shapes.polygons(mask)) / self._size).ravel().tolist()
            return f"{target.category}{' %.6f' * len(fractions) % tuple(fractions)}\n".encode()
        if self._settings.kind != "coco":
            return b""
        if self._settings.polygons:
            value: object = [polygon.ravel().tolist() for polygon in shapes.polygons(mask)]
        else:
            value = {"size": mask.shape, "counts": shapes.run_lengths(mask)}
        return json.dumps(value, separators=(",", ":")).encode()

    def _picture(self, selection: Selection, lost: np.ndarray | None) -> bytes:
        """The PNG file of an object, without the `lost` pixels, which others have."""
        kind, photo = self._settings.kind, self._photo
        alpha = selection.alpha() if kind in ("cutout", "alpha") else selection.mask
        if kind == "cutout":
            colours = selection.cutout()[..., : photo.pixels.shape[2]]
            photo = Photo(np.ascontiguousarray(colours), None, photo.profile)
        elif kind == "alpha":  # It already holds the photo's own.
            photo = Photo(photo.pixels)
        return io.encode(photo, alpha if lost is None else alpha * ~lost, kind=kind)


def _area(box: Box | None) -> float:
    return (box.x1 - box.x0) * (box.y1 - box.y0) if box else 0
