from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated, NamedTuple

from cyclopts import Parameter

from benchmarks import _table as table
from benchmarks._opencv import OpenCVCut
from grabkit.evaluate import GrabkitCut, Method, Report, Task, find_cases, score


class Row(NamedTuple):
    dataset: str
    work: str
    task: Task
    measure: str
    target: str


MEASURES = {
    "error": "error %",
    "iou": "IoU",
    "dabs": "dabs to reach IoU 90",
    "harmful_dabs": "% of dabs that lower IoU by over a point",
    "certainty_correlation": "rank correlation of certainty with IoU",
}
ROWS = [
    Row("grabcut50", "boxes", Task(), "error", "at most 4.0"),
    Row("ecssd200", "boxes", Task(), "iou", "at least 84.5"),
    Row("iseg50", "boxes", Task(), "iou", "at least 75"),
    Row("ecssd200", "tight boxes", Task("tight"), "iou", "at least 84"),
    Row("ecssd200", "polygons", Task("polygon"), "iou", "at least 87"),
    Row("ecssd200", "no hint", Task("none"), "iou", "at least 64"),
    Row("grabcut50", "boxes grown 15% a side", Task(grow=0.15), "iou", "at least 76"),
    Row("grabcut50", "lassos", Task("lasso"), "error", "at most 3.5"),
    Row("grabcut50", "scribbles", Task("scribbles"), "iou", "at least 86"),
    Row("iseg50", "boxes", Task(dabs=20), "dabs", "at most half of OpenCV's"),
    Row("iseg50", "boxes", Task(dabs=20), "harmful_dabs", "under 5"),
    Row("ecssd200", "boxes", Task(), "certainty_correlation", "at least 0.5"),
    Row("iseg50", "boxes", Task(), "certainty_correlation", "at least 0.5"),
]


def run(
    *,
    data: Path,
    rows: Annotated[tuple[str, ...], Parameter(consume_multiple=True, negative=())] = ("",),
    opencv: bool = True,
    limit: int | None = None,
) -> None:
    """Measure accuracy from each kind of hint, corrections and certainty, on all cores.

    Parameters
    ----------
    data
        The folder that holds the data sets.
    rows
        Only the rows whose title holds any of these texts, such as iseg50, lasso or dabs.
    opencv
        Whether to run OpenCV too, which takes most of the time.
    limit
        Use only this many photos of each set.
    """
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:

        @cache
        def summary(dataset: str, task: Task, method: Method) -> dict:
            cases = find_cases(data / dataset, task.hint)[0][:limit]
            scores = pool.map(partial(score, method=method, task=task), cases)
            return Report(task, list(scores)).summary()

        table.header("Work", "OpenCV", "grabkit", "Target")
        for dataset, work, task, measure, target in ROWS:
            title = f"{dataset} from {work}, {MEASURES[measure]}"
            if any(text.lower() in title.lower() for text in rows):
                theirs = summary(dataset, task, OpenCVCut)[measure] if opencv else None
                table.row(title, theirs, summary(dataset, task, GrabkitCut)[measure], target)
