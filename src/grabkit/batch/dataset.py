"""Photos and their boxes, whichever format they were read from."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from grabkit import Box
from grabkit.batch.jobs import Frame, Size
from grabkit.batch.names import folded

Format = Literal["coco", "yolo", "voc", "csv"]

UNLABELLED = "object"
_MOST_PLACES = 10_000  # Larger numbers are codes, not places in a list of classes.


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
    numbered: bool = False  # Whether the labels were numbers, which are then the categories.

    def label(self, labelled: list[tuple[Object, str]]) -> None:
        """Make a category of each label, in alphabetical order, by its commonest spelling.

        Where most labels are numbers, these keep their places, and any others come after them.
        """
        counts = Counter(label or UNLABELLED for _, label in labelled)
        places = {label: place for label in counts if (place := _place(label)) is not None}
        self.numbered = bool(places) and 2 * sum(map(counts.__getitem__, places)) >= len(labelled)
        places = places if self.numbered else {}
        self.categories = [str(n) for n in range(max(places.values(), default=-1) + 1)]
        spellings: dict[str, str] = {}
        for label, _ in counts.most_common():
            if label not in places:
                spellings.setdefault(folded(label), label)
        index = {key: n for n, key in enumerate(sorted(spellings), len(self.categories))}
        self.categories += [spellings[key] for key in index]
        for item, label in labelled:
            item.category = places[label] if label in places else index[folded(label or UNLABELLED)]

    def renumber(self, classes: dict[int, str]) -> None:
        """Number the labels as `classes` does. Numbers that it does not list are places in it."""
        if self.format not in ("csv", "voc"):
            raise ValueError(f"classes is for CSV and VOC, and {self.format} boxes have their own")
        index = {folded(name): number for number, name in classes.items()}
        items = [item for picture in self.pictures for item in picture.objects]
        if self.numbered and not any(self.categories[item.category] in index for item in items):
            index = {str(number): number for number in classes}
        else:
            self.numbered = False
        for item in items:
            if folded(label := self.categories[item.category]) not in index:
                raise ValueError(f"the list of classes lacks {label!r}; add it at the end")
            item.category = index[folded(label)]
        self.categories = [classes.get(n, str(n)) for n in range(max(classes, default=-1) + 1)]


def _place(label: str) -> int | None:
    with suppress(ValueError):
        if (value := float(label.replace(",", "."))).is_integer() and 0 <= value < _MOST_PLACES:
            return int(value)
    return None
