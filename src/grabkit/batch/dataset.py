"""Photos and their boxes, whichever format they were read from."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from grabkit import Box
from grabkit.batch.jobs import Frame, Size
from grabkit.batch.names import folded

Format = Literal["coco", "yolo", "voc", "csv"]

UNLABELLED = "object"
_NUMBER = re.compile(r"[0-9]{1,4}(\.0*)?")  # Longer ones are codes, not places in a list.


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
        """Make a category of each label, in alphabetical order, by its commonest spelling."""
        if labelled and all(_NUMBER.fullmatch(label) for _, label in labelled):
            for item, label in labelled:
                item.category = int(float(label))
            most = max(item.category for item, _ in labelled)
            self.categories, self.numbered = [str(n) for n in range(most + 1)], True
            return
        spellings: dict[str, str] = {}
        for label, _ in Counter(label or UNLABELLED for _, label in labelled).most_common():
            spellings.setdefault(folded(label), label)
        index = {key: number for number, key in enumerate(sorted(spellings))}
        self.categories = [spellings[key] for key in index]
        for item, label in labelled:
            item.category = index[folded(label or UNLABELLED)]

    def renumber(self, classes: dict[int, str]) -> None:
        """Number the labels as `classes` does. Numbers that it does not list are places in it."""
        if self.format not in ("csv", "voc"):
            raise ValueError(f"classes is for CSV and VOC, and {self.format} boxes have their own")
        index = {folded(name): number for number, name in classes.items()}
        items = [item for picture in self.pictures for item in picture.objects]
        if self.numbered and not any(str(item.category) in index for item in items):
            index = {str(number): number for number in classes}
        else:
            self.numbered = False
        for item in items:
            if folded(label := self.categories[item.category]) not in index:
                raise ValueError(f"the list of classes lacks {label!r}; add it at the end")
            item.category = index[folded(label)]
        self.categories = [classes.get(n, str(n)) for n in range(max(classes, default=-1) + 1)]
