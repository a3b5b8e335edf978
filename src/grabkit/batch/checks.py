"""What would spoil a whole run, found before anything is cut."""

import os
import re
from collections.abc import Sequence
from typing import get_args

from grabkit.batch.formats import coco, yolo
from grabkit.batch.jobs import Kind, Look
from grabkit.batch.output import Output
from grabkit.batch.plan import Plan
from grabkit.batch.storage import Address, Folder, open_folder
from grabkit.files import Suffix


def check_choices(**arguments: tuple[object, tuple[object, ...]]) -> None:
    for name, (value, choices) in arguments.items():
        if value not in choices:
            known = ", ".join(f'"{choice}"' for choice in choices if choice)
            raise ValueError(f"{name} is {value!r}; choose from {known}")


def checked_look(
    suffix: str | None, background: Address | Sequence[int] | None, crop: int | None
) -> Look:
    suffix = "." + (suffix or "png").lower().removeprefix(".")
    check_choices(suffix=(suffix, get_args(Suffix)))
    if not isinstance(background, str | os.PathLike):
        return Look(suffix, None if background is None else tuple(background), None, crop)
    if isinstance(background, str) and not re.search(r"\.\w+$|/", background):
        return Look(suffix, background, None, crop)
    if not (picture := open_folder(background)).exists():
        raise FileNotFoundError(f"there is no picture {background}; check the name")
    return Look(suffix, None, picture.address, crop)


def check_apart(
    target: Folder, kind: Kind, photos: Folder, masks: Folder | None, boxes: Folder | None
) -> None:
    """Even its own earlier output is not replaced while a run is using it as input."""
    if target.exists() and not target.is_folder():
        raise NotADirectoryError(f"{target.path} is a file; name a folder for the output")
    for name, folder in ("photos", photos), ("masks", masks):
        if folder and folder.within(target) == "":
            raise ValueError(f"the output is the folder of {name}; choose another folder for it")
    if masks and masks.within(photos) == "":
        raise ValueError("the masks are in the folder of photos; give them a folder of their own")
    if boxes and kind == "coco" and boxes.within(target) == coco.FILE:
        raise ValueError(f"the output would replace {boxes.path}; choose another folder for it")


def check_classes(plan: Plan, store: Output) -> None:
    """The labels of earlier runs that this one leaves must keep their meaning and their names."""
    dataset, ours = plan.dataset, {job.labels for job in plan.jobs}
    before = (
        yolo.read_classes(store.folder, yolo.CLASSES) if store.folder.exists(yolo.CLASSES) else {}
    )
    if not before or before == dict(enumerate(dataset.categories)):
        return
    if all(name in ours and store.owns(name) for name in store.folder.names("labels")):
        return
    if any(before.get(n, name) != name for n, name in enumerate(dataset.categories)):
        remedy = f", or give its {yolo.CLASSES} as classes" * (dataset.format in ("csv", "voc"))
        raise ValueError(
            f"{store.folder.path} holds labels that number the classes otherwise; "
            f"choose another output{remedy}"
        )
    dataset.categories += list(before.values())[len(dataset.categories) :]
