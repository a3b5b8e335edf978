import gc
from pathlib import Path

import grabkit
from benchmarks import _table as table
from benchmarks._memory import megabytes
from grabkit.evaluate import find_cases


def run(*, data: Path, calls: int = 10_000) -> None:
    """Cut, correct and matte small copies of ecssd200 over and over, watching memory. Linux only.

    Parameters
    ----------
    data
        The folder that holds the data sets.
    calls
        How many cuts to make. Every tenth is also corrected and matted.
    """
    photos = [case.read()[0][::8, ::8].copy() for case in find_cases(data / "ecssd200", "box")[0]]
    held = {}
    for call in range(1, calls + 1):
        photo = photos[call % len(photos)]
        selection = grabkit.segment(photo, foreground=photo[..., 0] == photo[..., 0].max())
        if call % 10 == 0:
            selection.remove([(20, 20)], radius=2)
            selection.cutout()
        if call % (calls // 5) == 0:
            gc.collect()
            held[f"{call:,}"] = megabytes("RssAnon")  # The system drops mapped files at will.
    table.header("After this many cuts", *held)
    table.row("the process has allocated, MB", *(f"{size:.1f}" for size in held.values()))
