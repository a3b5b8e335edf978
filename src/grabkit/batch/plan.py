"""From a folder of photos and an annotation file to a list of jobs."""

import functools
import hashlib
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import grabkit
from grabkit.batch import names
from grabkit.batch.dataset import Dataset, Object, Picture, Problem
from grabkit.batch.jobs import Job, Settings, Target
from grabkit.batch.output import STATE
from grabkit.batch.storage import Folder, open_file
from grabkit.files import PHOTO_SUFFIXES, WORK_SUFFIX


@dataclass
class Plan:
    """A job and a key for each of the data set's pictures."""

    dataset: Dataset
    jobs: list[Job] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # Digests of all that each result depends on.
    notes: list[str] = field(default_factory=list)


class Found(NamedTuple):
    pictures: list[str]
    edited: set[str]  # Those with saved work beside them.


def find_pictures(folder: Folder, apart_from: list[Folder]) -> Found:
    """The picture files in `folder`, but not in those others or in the output of any run."""
    if folder.exists() and not folder.is_folder():
        raise NotADirectoryError(f"{folder.path} is a file; name its folder, or use grabkit cut")
    if not folder.is_folder():
        raise FileNotFoundError(f"there is no folder {folder.path}; check the name")
    files = folder.names()
    skipped = {name.partition(f"/{STATE}/")[0] for name in files if f"/{STATE}/" in name}
    skipped.update(filter(None, (other.within(folder) for other in apart_from)))
    prefixes = tuple(f"{name}/" for name in skipped)
    found = [
        name
        for name in names.visible(files)
        if names.suffix(name) in PHOTO_SUFFIXES and not f"{name}/".startswith(prefixes)
    ]
    if not found:
        raise ValueError(f"{folder.path} holds no pictures; name the folder that does")
    saved = (name.removesuffix(WORK_SUFFIX) for name in files if name.endswith(WORK_SUFFIX))
    return Found(found, set(saved).intersection(found))


def main_subjects(photos: list[str]) -> Dataset:
    pictures = [Picture(photo, [Object(None)]) for photo in photos]
    return Dataset(None, "", "upright", pictures)


def make_plan(
    dataset: Dataset, found: Found, folder: Folder, masks: Folder | None, settings: Settings
) -> Plan:
    plan, (photos, edited) = Plan(dataset), found
    if dataset.format:
        _find_photos(dataset, photos, folder)
        if idle := len(photos) - len({picture.name for picture in dataset.pictures}):
            plan.notes.append(f"Photos without a usable box, which were passed over: {idle:,}.")
    rough = _find_masks(dataset, photos, masks, folder) if masks else {}

    pictures, kind = dataset.pictures, settings.kind
    counts = [0 if kind == "coco" else 1 if kind == "yolo" else len(p.objects) for p in pictures]
    ending = ".txt" if kind == "yolo" else settings.look.suffix
    files = names.output_names([picture.name for picture in pictures], counts, ending)
    backdrop = settings.look.picture and _stamp(*open_file(settings.look.picture))
    shared = repr(
        (_code(), _checkpoint(settings), backdrop, settings._replace(photos="", masks=None))
    )
    seen: Counter[str] = Counter()
    for picture, own in zip(pictures, files, strict=True):
        targets = tuple(
            Target(item.box, item.category, None if kind in ("coco", "yolo") else own[n])
            for n, item in enumerate(picture.objects)
        )
        labels = f"labels/{own[0]}" if kind == "yolo" else None
        saved = picture.name + WORK_SUFFIX if picture.name in edited else None
        job = Job(picture.name, targets, picture.size, rough.get(picture.name), labels, saved)
        stamps = _stamp(folder, job.photo), masks and job.mask and _stamp(masks, job.mask)
        seen[job.photo] += 1
        facts = f"{shared}{job!r}{stamps}{saved and _stamp(folder, saved)}{seen[job.photo]}"
        plan.jobs.append(job)
        plan.keys.append(hashlib.sha256(facts.encode(errors="replace")).hexdigest()[:24])
    return plan


def _find_photos(dataset: Dataset, photos: list[str], folder: Folder) -> None:
    """Give each picture the name of its photo, and drop those that have none."""
    stated = dataset.pictures
    matches = names.match((picture.name for picture in stated), photos, folder.path)
    unsure = [p.alias for p in stated if p.alias and len(matches[p.name]) != 1]
    aliases = names.match(unsure, photos, folder.path) if unsure else {}
    named = {found[0] for found in matches.values() if len(found) == 1}
    by_photo: dict[str, Picture] = {}
    dataset.pictures = []
    for picture in stated:
        found = matches[picture.name]
        if len(found) != 1 and len(other := aliases.get(picture.alias, [])) == 1:
            found = found if other[0] in named else other
        if len(found) != 1:
            dataset.problems.append(Problem(picture.name, names.why_unmatched(found)))
        elif found[0] in by_photo and dataset.format != "coco":  # One name, spelled two ways.
            by_photo[found[0]].objects += picture.objects
        else:
            picture.name, by_photo[found[0]] = found[0], picture
            dataset.pictures.append(picture)
    if not dataset.pictures:
        cause = dataset.problems[0] if dataset.problems else "the file holds no boxes"
        raise ValueError(f"{cause}. No photo in {folder.path} is left with a box")


def _find_masks(
    dataset: Dataset, photos: list[str], masks: Folder, folder: Folder
) -> dict[str, str]:
    """Return each photo's rough mask, and drop the pictures that lack one."""
    files = find_pictures(masks, [folder]).pictures
    matches = names.match(map(names.stem, files), photos, folder.path)
    by_photo: dict[str, list[str]] = {}
    for name in files:
        for photo in matches[names.stem(name)]:
            by_photo.setdefault(photo, []).append(name)
    kept = []
    for picture in dataset.pictures:
        own = by_photo.get(picture.name, [])
        if len(own) == 1 and len(sharing := matches[names.stem(own[0])]) > 1:
            message = f"the mask {own[0]} {names.why_unmatched(sharing)}"
        elif len(own) > 1:
            message = f"its mask could be {' or '.join(own)}; keep one"
        elif own or not picture.objects:
            kept.append(picture)
            continue
        else:
            message = f"there is no mask {names.stem(picture.name)}.* in the folder of masks"
        dataset.problems.append(Problem(picture.name, message))
    if not kept:
        raise ValueError(
            f"no mask in {masks.path} has the name of one photo; name each like its photo"
        )
    dataset.pictures = kept
    return {photo: own[0] for photo, own in by_photo.items()}


def _stamp(folder: Folder, name: str) -> str:
    try:
        return folder.stamp(name)
    except OSError:  # The worker says what is wrong with it.
        return ""


def _checkpoint(settings: Settings) -> list[str]:
    """Weights in a folder may change under the same name."""
    if not (name := settings.options.checkpoint):
        return []
    folder = Folder(name)
    return [_stamp(folder, file) for file in folder.names()]


@functools.cache
def _code() -> str:
    """A digest of the library, since another version may cut differently."""
    digest = hashlib.sha256()
    for path in sorted(Path(grabkit.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
