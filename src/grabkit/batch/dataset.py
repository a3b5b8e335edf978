"""Photos and their boxes, whichever format they were read from."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from grabkit import Box
from grabkit.batch.jobs import Frame, Size
from grabkit.batch.names import folded

Format = Literal["coco", "yolo", "voc", "csv"]

UNLABELLED = "object"


class Problem(NamedTuple):
    """A photo, a box or a line of an annotation file that could not be used."""

    name: str
    message: str

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"


@dataclass(slots=True)
class Object:
    box: Box | None  # None asks for the main subject.
    place: str = ""  # Where the box is written, such as "line 7".
    category: int = 0  # An index into the data set's categories.
    source: dict[str, Any] | None = None  # Its COCO annotation.


@dataclass(slots=True)
class Picture:
    name: str  # As the annotations give it. Once the photo is found, its path in the folder.
    objects: list[Object] = field(default_factory=list)
    size: Size | None = None  # As the annotations state it.
    alias: str = ""  # A name to try if no photo has the first.
    source: dict[str, Any] | None = None  # Its COCO image.


@dataclass
class Dataset:
    format: Format | None
    convention: str  # How the boxes were read, in words.
    frame: Frame  # What boxes usually refer to in this format.
    pictures: list[Picture] = field(default_factory=list)
    categories: list[str] = field(default_factory=lambda: [UNLABELLED])
    problems: list[Problem] = field(default_factory=list)
    source: dict[str, Any] | None = None  # The whole COCO document.

    def label(self, labelled: list[tuple[Object, str]]) -> None:
        """Make a category of each label, in alphabetical order, by its commonest spelling."""
        spellings: dict[str, str] = {}
        for label, _ in Counter(label or UNLABELLED for _, label in labelled).most_common():
            spellings.setdefault(folded(label), label)
        index = {key: number for number, key in enumerate(sorted(spellings))}
        self.categories = [spellings[key] for key in index]
        for item, label in labelled:
            item.category = index[folded(label or UNLABELLED)]
