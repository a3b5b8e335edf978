"""Read a table of boxes, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize

from grabkit import Box

COLUMNS = ("name", "x0", "y0", "x1", "y1")


def read_boxes(path: Path, photos: Sequence[Path]) -> dict[Path, Box]:
    """Return the box of each of `photos` that has a row in the CSV file at `path`.

    The columns are name, x0, y0, x1 and y1, in any order and among any others. A name is the
    photo's file name, with or without its extension. Rows for other photos are passed over.
    """
    exact: dict[str, set[Path]] = {}
    loose: dict[str, set[Path]] = {}
    for photo in photos:
        for name in (photo.name, photo.stem):
            exact.setdefault(name, set()).add(photo)
            loose.setdefault(_loosely(name), set()).add(photo)

    boxes: dict[Path, Box] = {}
    for place, name, box in _rows(path):
        matches = exact.get(name) or loose.get(_loosely(name), set())
        if len(matches) > 1:
            names = " or ".join(sorted(photo.name for photo in matches))
            raise ValueError(f"{place}: {name!r} could be {names}; give the whole file name")
        for photo in matches:
            if boxes.setdefault(photo, box) != box:
                raise ValueError(f"{place}: a second box for {name!r}; keep one row a photo")
    return boxes


def _loosely(name: str) -> str:
    """Spreadsheets turn 0204 into 204, people type in either case, and macOS splits off accents."""
    return name.lstrip("0") if name.isdigit() else normalize("NFC", name).casefold()


def _rows(path: Path) -> Iterator[tuple[str, str, Box]]:
    """Yield where each row is, its name and its box."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from None
    start, delimiter, header = _find_header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if not any(cells) or _titles(cells) == header:
            continue
        place = f"{path}, line {start + reader.line_num}"
        if any(cells[len(header) :]):
            raise ValueError(f"{place}: more cells than columns; quote any that hold {delimiter!r}")
        values = dict(zip(header, cells, strict=False))
        try:
            if missing := [column for column in COLUMNS if not values.get(column)]:
                raise ValueError(f"the row has no {', '.join(missing)}")
            x0, y0, x1, y1 = (_number(values[column], delimiter) for column in COLUMNS[1:])
            if x1 <= x0 or y1 <= y0:
                raise ValueError("x1 and y1 must exceed x0 and y0: they are a corner, not a size")
            box = Box(x0, y0, x1, y1)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        yield place, values["name"], box


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return the index of the line that names the columns, its separator and its titles."""
    for index, line in enumerate(lines):
        for delimiter in ",;\t| ":
            header = _titles(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if all(header.count(column) == 1 for column in COLUMNS):
                return index, delimiter, header
    raise ValueError(f"{path} needs a header row that names each of {','.join(COLUMNS)} once")


def _titles(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _number(text: str, delimiter: str) -> float:
    # Semicolons come from countries where a point, too, may set off the thousands.
    thousands = "[.,]" if delimiter == ";" else ","
    if re.fullmatch(rf"-?[1-9]\d?{thousands}\d{{3}}", text):
        raise ValueError(f"{text!r} could be thousands or decimals; write it like 1234 or 1.2340")
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(f"{text!r} is not a number of pixels") from None
