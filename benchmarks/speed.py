from functools import partial
from pathlib import Path

from benchmarks import _table as table
from benchmarks._opencv import OpenCVCut
from grabkit import Options
from grabkit.evaluate import GrabkitCut, Task, evaluate


def run(*, data: Path, limit: int | None = None) -> None:
    """Time the first cut and the first three dabs on each photo of grabcut50.

    Parameters
    ----------
    data
        The folder that holds the data sets.
    limit
        Use only this many photos.
    """
    task = Task(dabs=3, goal=100)  # Dab even the good cuts, so that every photo counts alike.
    methods = OpenCVCut, GrabkitCut, partial(GrabkitCut, options=Options.paper())
    opencv, default, paper = (
        evaluate(data / "grabcut50", method, task, limit=limit).summary() for method in methods
    )
    photos = opencv["photos"]
    table.header(f"grabcut50, {photos} photos", "OpenCV", "grabkit", "Faster", "Target")
    for name, ours, (cut_target, error_target, dab_target) in (
        ("default", default, ("at least 30x", "at most 4.0", "at least 20x")),
        ("`Options.paper()`", paper, ("", f"at most {opencv['error'] + 1:.2f}", "")),
    ):
        totals = photos * opencv["seconds"], photos * ours["seconds"]
        table.times(f"{name}: all first cuts", *totals, cut_target)
        table.row(f"{name}: error %", opencv["error"], ours["error"], None, error_target)
        dabs = opencv["seconds_per_dab"], ours["seconds_per_dab"]
        table.times(f"{name}: a dab, against one `GC_EVAL` iteration", *dabs, dab_target)
