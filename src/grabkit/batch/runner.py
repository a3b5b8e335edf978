"""`run`: read the boxes, cut what is not yet done, and write the results."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from time import monotonic
from typing import Any, get_args

from grabkit import Options
from grabkit._threads import thread_count
from grabkit.batch import pool, review
from grabkit.batch.checks import check_apart, check_choices, check_classes, checked_look
from grabkit.batch.dataset import Format
from grabkit.batch.formats import coco, read_dataset, yolo
from grabkit.batch.jobs import Frame, Job, Kind, Result, Settings
from grabkit.batch.output import File, Output, open_output
from grabkit.batch.plan import Plan, find_pictures, main_subjects, make_plan
from grabkit.batch.storage import Address, open_file, open_folder
from grabkit.batch.summary import Progress, Summary

_COMMIT_SECONDS, _COMMIT_PHOTOS, _COMMIT_BYTES = 1.0, 256, 32 << 20
_WHOLE_SET = {"coco": [coco.FILE], "yolo": [yolo.CLASSES]}


def run(
    photos: Address,
    output: Address,
    *,
    boxes: Address | None = None,
    format: Format | None = None,
    frame: Frame | None = None,
    classes: Address | None = None,
    masks: Address | None = None,
    work: bool = True,
    kind: Kind = "cutout",
    suffix: str | None = None,
    background: Address | Sequence[int] | None = None,
    crop: int | None = None,
    polygons: bool = False,
    exclusive: bool = False,
    options: Options | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[Progress], object] | None = None,
) -> Summary:
    """Cut the objects out of a folder of photos, going on from where an earlier run stopped.

    A bad photo or box is listed in the summary, and the rest go on. What would spoil the whole
    run raises `ValueError`, `OSError` or `ImportError`. The calling script needs no
    `if __name__ == "__main__"` guard.

    Parameters
    ----------
    photos, output : path or fsspec URL
        Two folders. Files that grabkit did not write to `output` are never replaced.
    boxes : path or fsspec URL
        A COCO or CSV file, or a folder of YOLO or Pascal VOC files. Without it, each photo's main
        subject is cut out.
    format : "coco", "yolo", "voc" or "csv"
        The format of `boxes`, where its suffixes do not tell.
    frame : "stored" or "upright"
        What the boxes of a photo with an EXIF rotation refer to. Left out, the stated width and
        height settle it, or else the format's convention.
    classes : path or fsspec URL
        The classes of CSV or VOC boxes in the order to number them: one a line, or a data.yaml.
    masks : path or fsspec URL
        A folder of rough masks to improve on, each named like its photo.
    work
        Where the editor has saved work beside a photo, take the mask from that: for the main
        subject, or for the box that it fits best.
    kind : "cutout", "mask", "alpha", "overlay", "coco" or "yolo"
        What to write: a picture of each object, or annotations.
    suffix, background, crop
        The format of the pictures, which is ".png" if left out, and as for `Selection.save`.
    polygons
        Write COCO's masks as polygons instead of run lengths.
    exclusive
        Give each pixel to at most one object: the one with the smallest box.
    workers
        How many processes cut. Left out, one for each core, or one in all with a prior.
    scheduler : address or distributed.Client
        Cut on this Dask cluster instead.
    progress
        Called at the start and after each photo.
    """
    options = Options() if options is None else options
    check_choices(
        kind=(kind, get_args(Kind)),
        format=(format, (None, *get_args(Format))),
        frame=(frame, (None, *get_args(Frame))),
    )
    for wrong, message in [
        (not isinstance(options, Options), f"options is {options!r:.60}; give a grabkit.Options"),
        (polygons and kind not in _WHOLE_SET, 'polygons is for kind "coco"; leave one out'),
        (suffix and kind in _WHOLE_SET, f"suffix is for pictures, and {kind} is text"),
        (crop is not None and kind in _WHOLE_SET, f"crop is for pictures, and {kind} is text"),
        (background is not None and kind != "cutout", 'background is for kind "cutout"'),
        (boxes is None and format, "format describes boxes; name them, or leave it out"),
        (boxes is None and frame, "frame describes boxes; name them, or leave it out"),
        (boxes is None and classes, "classes describes boxes; name them, or leave it out"),
        (workers is not None and workers < 1, f"workers is {workers}; give 1 or more"),
        (workers and scheduler, "workers is for this machine; leave it out with a scheduler"),
    ]:
        if wrong:
            raise ValueError(message)

    source, target = open_folder(photos), open_folder(output)
    rough = None if masks is None else open_folder(masks)
    check_apart(target, kind, source, rough, None if boxes is None else open_folder(boxes))
    look = checked_look(suffix, background, crop)
    backdrop = open_folder(look.picture) if look.picture else None
    found = find_pictures(source, [target, *filter(None, [rough, backdrop])])
    found = found if work else found._replace(edited=set())
    dataset = main_subjects(found.pictures) if boxes is None else read_dataset(boxes, format)
    if classes is not None:
        dataset.renumber(yolo.read_classes(*open_file(classes)))
    settings = Settings(
        photos=source.address,
        masks=rough.address if rough else None,
        options=options,
        kind=kind,
        look=look,
        polygons=polygons,
        exclusive=exclusive,
        frame=frame or dataset.frame,
        forced=frame is not None,
        keep_frame=kind == "coco" or kind == dataset.format,
    )
    plan = make_plan(dataset, found, source, rough, settings)

    with open_output(target, source) as store:
        store.check([*_WHOLE_SET.get(kind, []), review.INDEX, review.REPORT])
        if kind == "yolo":
            check_classes(plan, store)
        reusable = store.reusable(plan.keys)
        jobs = [(n, job) for n, job in enumerate(plan.jobs) if plan.keys[n] not in reusable]
        report, total = progress or (lambda _: None), len(plan.jobs)
        reused = total - len(jobs)
        report(Progress(reused, total, reused))
        if jobs:
            with closing(_start(jobs, settings, workers, scheduler)) as results:
                _record(
                    results,
                    plan,
                    store,
                    kind,
                    lambda n: report(Progress(reused + n, total, reused)),
                )
        return _finish(plan, store, kind, reused)


def _start(
    jobs: list[tuple[int, Job]], settings: Settings, workers: int | None, scheduler: Any
) -> Generator[tuple[int, Result]]:
    if scheduler is not None:
        from grabkit.batch import cluster

        return cluster.results(jobs, settings, scheduler)
    cores, prior = thread_count(), settings.options.prior
    count = min(workers or (1 if prior else cores), len(jobs))
    # Cores that no worker has are lent to the others, unless the user has set how many to use.
    threads = max(cores // count, 1) if prior or not workers else 1
    return pool.results(jobs, settings, workers=count, threads=threads)


def _record(
    results: Iterable[tuple[int, Result]],
    plan: Plan,
    store: Output,
    kind: Kind,
    count: Callable[[int], object],
) -> None:
    """Store results about once a second, so that a killed run loses no more than that."""
    pending: dict[str, tuple[str, Result]] = {}
    size, last = 0, monotonic()
    try:
        for done, (number, result) in enumerate(results, 1):
            pending[plan.keys[number]] = _owner(kind, plan.jobs[number]), result
            size += sum(len(content) for _, content in result.files)
            late = monotonic() - last > _COMMIT_SECONDS
            if late or len(pending) >= _COMMIT_PHOTOS or size >= _COMMIT_BYTES:
                store.commit(pending)
                pending, size, last = {}, 0, monotonic()
            count(done)
    except BaseException:
        if pending:
            with suppress(OSError):
                store.commit(pending)
        raise
    if pending:
        store.commit(pending)


def _finish(plan: Plan, store: Output, kind: Kind, reused: int) -> Summary:
    records, fetch = [store.records[key] for key in plan.keys], store.folder.read_spans
    tiles, summary = review.gather(plan, records, reused)
    files = {}
    if kind == "coco":
        pairs = zip(plan.dataset.pictures, records, strict=True)
        done = [(picture, record.outcome, record.spans(0)) for picture, record in pairs]
        files[coco.FILE] = File(kind, coco.write(plan.dataset, done, fetch))
    elif kind == "yolo":
        files[yolo.CLASSES] = File(kind, [yolo.classes_file(plan.dataset.categories)], shared=True)
    for name, chunks in review.documents(tiles, summary, fetch).items():
        files[name] = File(review.FOLDER, chunks, shared=True)
    if refused := store.publish(files):
        raise FileExistsError(store.why_in_the_way(min(refused), f"{store.folder.path}/"))

    pairs_read = zip(plan.jobs, records, strict=True)
    # A photo that failed keeps its old pictures, but not labels, whose classes may have moved.
    owners = {_owner(kind, job) for job, done in pairs_read if job.labels or not done.outcome.error}
    wanted = {*files, *(name for record in records for name in record.files)}
    store.tidy(plan.keys, owners | {review.FOLDER}, wanted)
    return summary


def _owner(kind: Kind, job: Job) -> str:
    return f"{kind}:{job.photo}"
