"""Run a method on photos, with a clock and a simulated user."""

from contextlib import suppress
from os import PathLike
from pathlib import Path
from time import perf_counter

from grabkit.evaluate import measures
from grabkit.evaluate.corrections import next_dab
from grabkit.evaluate.folder import Case, find_cases
from grabkit.evaluate.method import GrabkitCut, Method
from grabkit.evaluate.report import Report, Score
from grabkit.evaluate.task import Task


def evaluate(
    folder: str | PathLike[str],
    method: Method = GrabkitCut,
    task: Task | None = None,
    *,
    limit: int | None = None,
) -> Report:
    """Score `method` on the photos of `folder`, or on the first `limit` of them.

    Times leave out reading files, importing and compiling.
    """
    from numba.core.event import install_recorder

    task = task or Task()
    cases, skipped = find_cases(Path(folder), task.hint)
    scores: list[Score] = []
    if cases:  # Pay for imports on a picture of which no method can remember anything useful.
        image, truth, _ = cases[0].read()
        with suppress(ValueError):  # Scoring will raise it again, with the photo's name.
            method(255 - image, task.hints(cases[0], truth)[0])
    for case in cases[:limit]:
        with install_recorder("numba:compiler_lock") as compiling:
            result = score(case, method, task)
        # Any photo may be the first to need some kernel.
        scores.append(score(case, method, task) if compiling.buffer else result)
    return Report(task, scores, skipped)


def score(case: Case, method: Method, task: Task) -> Score:
    """Cut one photo, measure the mask, then correct it if `task` allows dabs."""
    image, truth, scored = case.read()
    hints, region = task.hints(case, truth)
    start = perf_counter()
    try:
        cut = method(image, hints)
        mask = cut.mask
    except ValueError as error:
        raise ValueError(f"{case.image}: {error}") from error
    seconds = perf_counter() - start
    iou = measures.iou(mask, truth, scored)
    result = Score(
        case,
        error=measures.error(mask, truth, region & scored),
        iou=iou,
        boundary_f=measures.boundary_f(mask, truth, scored),
        seconds=seconds,
        certainty=None if cut.certainty is None else float(cut.certainty),
    )
    while iou < task.goal and len(result.dab_gains) < task.dabs:
        dab = next_dab(mask, truth, scored)
        start = perf_counter()
        cut.dab(dab)
        mask = cut.mask
        result.dab_seconds.append(perf_counter() - start)
        before, iou = iou, measures.iou(mask, truth, scored)
        result.dab_gains.append(iou - before)
    return result
