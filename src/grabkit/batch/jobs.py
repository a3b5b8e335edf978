"""What goes to a worker and comes back. Plain values, so that the parent needs no NumPy."""

from typing import Literal, NamedTuple

from grabkit import Box, Options, files

Kind = Literal[files.Kind, "coco", "yolo"]
Frame = Literal["stored", "upright"]
Status = Literal["cut", "no object", "covered", "failed"]
Size = tuple[int, int]  # Width and height.


class Look(NamedTuple):
    """How pictures are saved. See `Selection.save`."""

    suffix: str
    color: str | tuple[int, ...] | None  # The background,
    picture: str | None  # or its address.
    crop: int | None


class Settings(NamedTuple):
    """What all photos of a run share."""

    photos: str  # The addresses of the two folders.
    masks: str | None
    options: Options
    kind: Kind
    look: Look
    polygons: bool
    exclusive: bool
    frame: Frame  # What boxes refer to, unless a stated size says otherwise
    forced: bool  # and the user has not insisted.
    keep_frame: bool  # Whether masks go out in the frame of the boxes, rather than upright.


class Target(NamedTuple):
    box: Box | None
    category: int
    file: str | None  # The picture to make of it.


class Job(NamedTuple):
    photo: str
    targets: tuple[Target, ...]
    size: Size | None
    mask: str | None
    labels: str | None  # The YOLO file of the whole photo.
    work: str | None  # What the editor saved beside it.


class Cut(NamedTuple):
    """What became of one target."""

    status: Status
    certainty: float = 0.0
    area: int = 0
    box: tuple[float, ...] = ()  # X, y, width and height, in the frame of the output.
    message: str = ""  # Why it failed, or else one of the remarks below.


class Outcome(NamedTuple):
    """What became of one photo."""

    cuts: tuple[Cut, ...] = ()
    size: Size = (0, 0)  # In the frame of the output.
    frame: str = ""  # For a rotated photo with boxes: which frame they were taken in, and why.
    error: str = ""  # Why nothing was cut.

    @property
    def complete(self) -> bool:
        return not self.error and all(cut.status != "failed" for cut in self.cuts)


class Result(NamedTuple):
    """An outcome, and the bulky parts that the parent stores and then forgets."""

    outcome: Outcome
    files: tuple[tuple[str, bytes], ...] = ()
    segmentations: tuple[bytes, ...] = ()  # As JSON, one for each cut.
    thumbnails: tuple[bytes, ...] = ()


EDITED, OVERHANGS = "from the editor", "box far outside the photo"
DIED = Result(Outcome(error="the worker died on it again and again, perhaps for lack of memory"))
