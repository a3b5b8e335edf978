"""Which photo a name in an annotation file means, and which name each output gets."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from unicodedata import normalize

PHOTO_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"}
    | {".mpo", ".pgm", ".png", ".ppm", ".qoi", ".tif", ".tiff", ".webp"}
)

# Data sets keep a photo and its labels at the same path, but for a folder with one of these names.
_ROLES = {"", ".", "..", "images", "labels", "jpegimages", "annotations", "masks"}
_LONGEST_STEM = 200  # Bytes. File systems allow 255, and a number and a suffix are still to come.

Folders = tuple[str, ...]


def stem(name: str) -> str:
    return posixpath.splitext(name)[0]


def suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def visible(names: Iterable[str]) -> list[str]:
    """`names` without what file managers and version control leave behind."""
    return [name for name in names if "/." not in f"/{name}" and "__MACOSX/" not in name]


def match(names: Iterable[str], photos: Sequence[str], root: str = "") -> dict[str, list[str]]:
    """For each of `names`, the `photos` that it could mean, which lie in the folder `root`.

    A name may lack the extension, differ in case, and have more leading folders or fewer.

    Examples
    --------
    >>> match(["C:/old/B.JPG", "a", "val/c.jpg"], ["a.jpg", "a.png", "b.jpg", "train/c.jpg"])
    {'C:/old/B.JPG': ['b.jpg'], 'a': ['a.jpg', 'a.png'], 'val/c.jpg': []}
    """
    index: defaultdict[str, list[str]] = defaultdict(list)
    for photo in photos:
        base = posixpath.basename(photo)
        for key in {_loosely(base), _loosely(stem(base))}:
            index[key].append(photo)

    above = _folders(root + "/")
    found: dict[str, list[tuple[str, int]]] = {}
    closest: dict[str, int] = {}
    for name in dict.fromkeys(names):
        path = name.replace("\\", "/")
        given, ranked = _folders(path), defaultdict(list)
        for photo in index.get(_loosely(posixpath.basename(path)), ()):
            own = _folders(photo)
            if _shared(given, own) == min(len(given), len(own)):
                shared = _shared(given, above + own)
                ranked[shared, given == own, *_spelling(path, photo)].append((photo, shared))
        found[name] = ranked[max(ranked)] if ranked else []
        for photo, shared in found[name]:
            closest[photo] = max(shared, closest.get(photo, 0))

    # Of train/1.jpg and val/1.jpg, at most one means the 1.jpg of this folder.
    rivals: defaultdict[str, set[Folders]] = defaultdict(set)
    for name, candidates in found.items():
        candidates[:] = [
            (photo, shared) for photo, shared in candidates if shared == closest[photo]
        ]
        if len(candidates) == 1:
            rivals[candidates[0][0]].add(_folders(name.replace("\\", "/")))
    return {
        name: [
            photo
            for photo, _ in candidates
            if len(rivals[photo]) < 2 or _folders(name.replace("\\", "/")) == _folders(photo)
        ]
        for name, candidates in found.items()
    }


def why_unmatched(candidates: Sequence[str]) -> str:
    if not candidates:
        return "no photo in the folder has this name"
    return f"could be {' or '.join(candidates[:4])}; give the whole file name"


def output_names(photos: Sequence[str], counts: Sequence[int], ending: str) -> list[list[str]]:
    """Name `count` files after each photo, so that no two clash on any file system.

    Examples
    --------
    >>> output_names(["a.jpg", "A.png", "sub/b.jpg"], [1, 1, 2], ".png")
    [['a.jpg.png'], ['A.png.png'], ['sub/b_1.png', 'sub/b_2.png']]
    """

    def numbered(base: str, count: int) -> list[str]:
        return [f"{base}_{n + 1}{ending}" if count > 1 else base + ending for n in range(count)]

    wanted = Counter(
        _folded(name)
        for photo, count in zip(photos, counts, strict=True)
        for name in numbered(_shortened(stem(photo)), count)
    )
    taken = {_folded(photo[:at]) for photo in photos for at, c in enumerate(photo) if c == "/"}
    chosen = []
    for photo, count in zip(photos, counts, strict=True):
        names, attempt = numbered(_shortened(stem(photo)), count), 1
        while any(key in taken or wanted[key] > (attempt == 1) for key in map(_folded, names)):
            names = numbered(_shortened(photo) + (f"~{attempt}" if attempt > 1 else ""), count)
            attempt += 1
        taken.update(map(_folded, names))
        chosen.append(names)
    return chosen


def _folded(name: str) -> str:
    """People type in either case, and macOS splits off accents."""
    return normalize("NFC", name).casefold()


def _loosely(name: str) -> str:
    """Spreadsheets turn 0204 into 204."""
    return name.lstrip("0") if name.isdigit() else _folded(name)


def _folders(path: str) -> Folders:
    return tuple(part for part in _folded(path).split("/")[:-1] if part not in _ROLES)


def _shared(first: Folders, second: Folders) -> int:
    """How many of their last folders two paths have in common."""
    pairs = list(zip(reversed(first), reversed(second), strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _spelling(path: str, photo: str) -> tuple[bool, ...]:
    """Greater where `path` spells `photo` more exactly."""
    base, own = posixpath.basename(path), posixpath.basename(photo)
    return path == photo, path == stem(photo), base == own, base == stem(own)


def _shortened(name: str) -> str:
    while len(posixpath.basename(name).encode(errors="replace")) > _LONGEST_STEM:
        name = name[:-1]
    return name
