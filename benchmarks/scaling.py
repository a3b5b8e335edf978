import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from ctypes import CDLL
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import numpy as np
import pyvips
from cyclopts import Parameter

import grabkit
from benchmarks import _table as table
from benchmarks.large import peak_megabytes
from benchmarks.process import SCRIPT
from grabkit import Options
from grabkit.evaluate import read_boxes

VARIANTS = [
    {"init": "em"},
    {"color_space": "lab"},
    {"color_model": "histogram"},
    {"neighbors": "dense"},
    {"affinity": "lab"},
    {"affinity": "gpb"},
]
# A command's own peak, since a child's count starts from what its parent held.
_REPORTING = """import os, re, sys, grabkit.cli
leave = os._exit
def report(code):
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], flush=True)
    leave(code)
os._exit = report
grabkit.cli.main()"""


def run(
    *,
    data: Path,
    megapixels: Annotated[tuple[float, ...], Parameter(consume_multiple=True)] = (0.3, 2, 12, 120),
    opencv: bool = True,
) -> None:
    """Time each feature at several sizes, with the peak memory of the process. Linux only.

    Parameters
    ----------
    data
        The folder that holds the data sets.
    megapixels
        The sizes to which large/collie_lawn is scaled.
    opencv
        Also time a minimal OpenCV script on the photo of 12 megapixels.
    """
    columns, photos = [], {}
    with (
        TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for size in megapixels:
            path, box = scaled_photo(data, size, Path(scratch))
            photos[size] = path, ",".join(map(str, box))
            if not columns:
                pool.submit(_library, path, box).result()  # Compile whatever is not yet cached.
                columns.append(pool.submit(_library, path, box, warm=False).result())
            columns.append(pool.submit(_library, path, box).result() | _commands(*photos[size]))

        table.header("Seconds (peak MB)", "First call", *(f"{size:g} MP" for size in megapixels))
        for name in columns[1]:
            cells = (column.get(name) for column in columns)
            table.row(
                name,
                *(cell and f"{cell[0]:.{2 + (cell[0] < 0.1)}f} ({cell[1]:.0f})" for cell in cells),
            )
        if opencv and 12 in photos:
            start = perf_counter()
            subprocess.run(
                [sys.executable, SCRIPT, *photos[12], Path(scratch, "cv.png")], check=True
            )
            table.header("12 MP JPEG to PNG cut-out", "OpenCV", "grabkit", "Faster", "Target")
            ours = columns[1 + megapixels.index(12)]["`grabkit cut`"][0]
            table.times("a whole process", perf_counter() - start, ours, "at least 20x")


def scaled_photo(data: Path, megapixels: float, folder: Path) -> tuple[Path, list[int]]:
    """A JPEG of large/collie_lawn at this size, in a new folder within `folder`, and its box."""
    source = data / "large" / "images" / "collie_lawn.jpg"
    box = read_boxes(data / "large" / "boxes.csv", [source])[source]
    image = pyvips.Image.new_from_file(source).autorot()
    scale = np.sqrt(megapixels * 1e6 / (image.width * image.height))
    path = folder / str(megapixels) / "photo.jpg"
    path.parent.mkdir()
    image.resize(scale).write_to_file(path, Q=92)
    return path, [round(scale * side) for side in (box.x0, box.y0, box.x1, box.y1)]


def _steps(path: Path, box: list[int]) -> Iterator[tuple[str, Callable]]:
    yield "read the JPEG", lambda: grabkit.Photo.open(path)
    photo, out = grabkit.Photo.open(path), path.parent.parent / "out.png"
    yield "cut from a box", lambda: grabkit.segment(photo, box=box).mask
    yield "cut from no hint", lambda: grabkit.segment(photo).mask
    selection = grabkit.segment(photo, box=box)
    rough = selection.mask[:: 1 + photo.height // 256, :: 1 + photo.height // 256].copy()
    yield "cut from a rough mask", lambda: grabkit.segment(photo, mask=rough).mask
    middle = [((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)]
    yield "a dab and its undo", lambda: (selection.remove(middle), selection.undo())
    yield "refine and its undo", lambda: (selection.refine(), selection.undo())
    yield "certainty", lambda: selection.certainty
    yield "overlay", selection.overlay
    yield "write the mask", lambda: selection.save(out, kind="mask")
    yield "cut-out, border matting", selection.cutout
    yield "write that as PNG", lambda: selection.save(out)
    finishing = Options(feather=3, grow=-2, fill_holes=True, largest_part=True)
    for name, options in ("all finishing", finishing), ("fine matting", Options(matting="fine")):
        selection.set_options(options)
        yield f"cut-out, {name}", selection.cutout
    selection = None
    for change in VARIANTS:
        ((name, value),) = change.items()
        yield (
            f'`{name}="{value}"`',
            lambda c=change: grabkit.segment(photo, box=box, options=Options(**c)),
        )
    yield "`grabkit.gpb`", lambda: grabkit.gpb(photo)
    if photo.height * photo.width < 40e6:
        unary = photo.rgb8[..., :2] / np.float32(64)
        yield "`grabkit.dense_crf`, 2 labels", lambda: grabkit.dense_crf(photo, unary)
        unary = None
        yield "`Options.paper()`", lambda: grabkit.segment(photo, box=box, options=Options.paper())


def _library(path: Path, box: list[int], *, warm: bool = True) -> dict:
    if warm:
        small = min(path.parent.parent.glob("*/photo.jpg"), key=lambda file: file.stat().st_size)
        scale = pyvips.Image.new_from_file(small).width / pyvips.Image.new_from_file(path).width
        _library(small, [side * scale for side in box], warm=False)
    results = {}
    for name, step in _steps(path, box):
        CDLL(None).malloc_trim(0)  # Give back what earlier steps have freed.
        Path("/proc/self/clear_refs").write_text("5")  # Forget the peak so far.
        start = perf_counter()
        step()
        results[name] = perf_counter() - start, peak_megabytes()
    return results


def _commands(path: Path, box: str) -> dict:
    out, boxes = path.parent.parent / f"out-{path.parent.name}", path.with_name("boxes.csv")
    boxes.write_text(f"name,x0,y0,x1,y1\nphoto,{box}\n")
    commands = {
        "`grabkit cut`": ["cut", path, "--box", box, "-o", f"{out}.png"],
        "`grabkit batch` of one photo, to COCO": [
            "batch",
            path.parent,
            "--boxes",
            boxes,
            "--as",
            "coco",
            "-o",
            out,
            "--workers",
            "1",
        ],
    }
    results = {}
    for name, arguments in commands.items():
        start = perf_counter()
        said = subprocess.check_output([sys.executable, "-c", _REPORTING, *arguments], text=True)
        results[name] = perf_counter() - start, int(said.split()[-1]) * 1024e-6
    return results
