"""COCO: one JSON file, with each box as a corner and a size."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from grabkit import Box
from grabkit.batch.dataset import UNLABELLED, Dataset, Object, Picture, Problem
from grabkit.batch.formats.values import number, stated_size, text_of
from grabkit.batch.jobs import Cut, Outcome
from grabkit.batch.storage import Span

Entry = dict[str, Any]
Done = tuple[Picture, Outcome, Sequence[Span]]

FILE = "annotations.json"
_AT_ONCE = 256  # Masks that are in memory while the file is written.


def read(name: str, content: bytes) -> Dataset:
    text = text_of(name, content)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is not valid JSON: {error}") from None
    images, annotations = (_entries(name, document, key) for key in ("images", "annotations"))
    categories = _entries(name, document, "categories") if document.get("categories") else []
    meaning = "COCO, with a corner and a size in pixels from 0"
    dataset = Dataset("coco", meaning, "stored", source=document)

    pictures: dict[str, Picture] = {}
    for image in images:
        key, photo = _key(image.get("id")), image.get("file_name")
        if key in pictures:
            raise ValueError(f"{name} has two images with the id {key}; give each its own")
        size = stated_size(image.get("width"), image.get("height"))
        pictures[key] = Picture(str(photo or ""), size=size, source=image)
        if isinstance(photo, str) and photo:
            dataset.pictures.append(pictures[key])
        else:
            dataset.problems.append(Problem(f"{name}, image {key}", "it has no file_name"))

    labels = {
        _key(entry.get("id")): _key(entry.get("name") or entry.get("id")) for entry in categories
    }
    for annotation in annotations:
        key = _key(annotation.get("category_id", UNLABELLED))
        labels.setdefault(key, key)
    order = {key: n for n, key in enumerate(sorted(labels, key=lambda key: (len(key), key)))}
    dataset.categories = [labels[key] for key in order]

    for count, annotation in enumerate(annotations, 1):
        if _key(annotation.get("iscrowd")).lower() in ("1", "true"):
            continue
        place = f"annotation {annotation.get('id', f'number {count}')}"
        try:
            if (key := _key(annotation.get("image_id"))) not in pictures:
                raise ValueError(f"no image has the id {key}")
            category = order[_key(annotation.get("category_id", UNLABELLED))]
            pictures[key].objects.append(Object(_box(annotation), place, category, annotation))
        except ValueError as error:
            dataset.problems.append(Problem(f"{name}, {place}", str(error)))
    return dataset


def write(
    dataset: Dataset, done: Sequence[Done], fetch: Callable[[Sequence[Span]], list[bytes]]
) -> Iterator[bytes]:
    """The data set with its masks, piece by piece. `fetch` gives each mask as JSON."""
    document = dataset.source or _outline(dataset, done)
    cuts: dict[int, tuple[Cut, Span]] = {}
    for picture, outcome, spans in done:
        if picture.source is not None and not outcome.error:
            picture.source["width"], picture.source["height"] = outcome.size
        for item, cut, span in zip(picture.objects, outcome.cuts, spans, strict=False):
            if cut.status != "failed":
                cuts[id(item.source)] = cut, span

    def annotations() -> Iterator[bytes]:
        for start in range(0, len(document["annotations"]), _AT_ONCE):
            entries = document["annotations"][start : start + _AT_ONCE]
            masks = iter(fetch([cuts[id(entry)][1] for entry in entries if id(entry) in cuts]))
            for entry in entries:
                if id(entry) in cuts:
                    yield _with_mask(entry, cuts[id(entry)][0], next(masks))
                else:
                    yield _json(entry)

    for count, (key, value) in enumerate(document.items()):
        yield (b",\n" if count else b"{") + _json(key) + b":"
        if key == "annotations":
            yield from _array(annotations())
        else:
            yield from _array(map(_json, value)) if key == "images" else [_json(value)]
    yield b"}\n"


def _entries(name: str, document: Any, key: str) -> list[Entry]:
    entries = document.get(key) if isinstance(document, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError(f'{name} is not a COCO data set: it needs a list of objects named "{key}"')
    return entries


def _key(value: object) -> str:
    """Programs that convert files write the same id as 7, 7.0 or "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _box(annotation: Entry) -> Box:
    values = annotation.get("bbox")
    if not isinstance(values, list) or len(values) != 4:
        raise ValueError(f"bbox is {values!r:.60}; give [x, y, width, height]")
    return Box.from_xywh(*map(number, values))


def _outline(dataset: Dataset, done: Sequence[Done]) -> Entry:
    """A document without masks, for boxes from another format. Failures leave gaps in the ids."""
    images, annotations, first, start = [], [], 1, int(not dataset.numbered)
    for count, (picture, outcome, _) in enumerate(done, 1):
        if not outcome.error:
            picture.source = {"id": count, "file_name": picture.name}
            images.append(picture.source)
        for at, (item, cut) in enumerate(zip(picture.objects, outcome.cuts, strict=False), first):
            if cut.status != "failed" and cut.box:
                ids = {"id": at, "image_id": count, "category_id": item.category + start}
                item.source = {**ids, "bbox": cut.box, "iscrowd": 0}
                annotations.append(item.source)
        first += len(picture.objects)
    used = {item.category for picture in dataset.pictures for item in picture.objects}
    categories = [
        {"id": n + start, "name": name}
        for n, name in enumerate(dataset.categories)
        if start or n in used or name != str(n)
    ]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}


def _with_mask(entry: Entry, cut: Cut, mask: bytes) -> bytes:
    fields = {key: value for key, value in entry.items() if key != "segmentation"}
    fields |= {"area": cut.area, "certainty": cut.certainty}
    fields.setdefault("iscrowd", 0)
    return _json(fields)[:-1] + b',"segmentation":' + mask + b"}"


def _array(items: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for count, item in enumerate(items):
        yield (b",\n" if count else b"\n") + item
    yield b"]"


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()
