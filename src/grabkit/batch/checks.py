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
    for name, folder in ("photos", photos), ("masks", masks):
        if folder and folder.within(target) == "":
            raise ValueError(f"the output is the folder of {name}; choose another folder for it")
    if masks and masks.within(photos) == "":
        raise ValueError("the masks are in the folder of photos; give them a folder of their own")
    if boxes and kind == "coco" and boxes.within(target) == coco.FILE:
        raise ValueError(f"the output would replace {boxes.path}; choose another folder for it")


def check_classes(plan: Plan, store: Output) -> None:
    """The labels that an earlier run left for other photos must keep their meaning and names."""
    ours = {job.labels for job in plan.jobs}
    if store.folder.exists(yolo.CLASSES) and set(store.folder.names("labels")) - ours:
        before = yolo.read_classes(store.folder, yolo.CLASSES)
        if any(before.get(n, name) != name for n, name in enumerate(plan.dataset.categories)):
            raise ValueError(
                f"{store.folder.path} holds labels that number the classes otherwise; "
                f"give its {yolo.CLASSES} as classes, or choose another output"
            )
        plan.dataset.categories += list(before.values())[len(plan.dataset.categories) :]
