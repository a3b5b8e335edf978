from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks import _table as table
from grabkit.engine.coarse import _FROM_GUESS
from grabkit.engine.start import BOX
from grabkit.evaluate import GrabkitCut, Task, evaluate

SETS = "ecssd200", "iseg50"


def _without(**weights: float) -> dict:
    return {"engine.start.BOX": BOX._replace(**weights)}


CHANGES = {
    "nothing": {},
    "the colour comparisons": _without(color=0, color_again=0),
    "the two barrier distances": _without(barrier=0, color_barrier=0),
    "the paths from outside, and leaks": _without(from_outside=0, leak=0),
    "the paths from the core": _without(from_core=0, off_centre=0),
    "holes on plain grounds": {"engine.start._HOLE": 0},
    "the vote (one candidate)": {"engine.vote._SHIFTS": np.zeros(1, np.float32)},
    "the guess as a prior": {"engine.vote._GUESS": 0, "engine.coarse._GUESS": 0},
    "texture": {"engine.edges._TEXTURE": 0, "color.palette._TEXTURE": 0},
    "the weight of hue in edges": {"engine.edges._CHROMA": 1},
    "dropping specks": {
        "engine.vote._SPECK": 0,
        "engine.coarse._FROM_GUESS": _FROM_GUESS._replace(speck=0),
    },
    "thin parts": {"engine.coarse._with_thin_parts": lambda _, __, *same: same},
    "local colours in the bands": {"engine.pyramid._LOCAL": 0},
}


def run(*, data: Path, limit: int | None = None) -> None:
    """Take one idea at a time out of the default cut, and score the tuning sets from boxes.

    Parameters
    ----------
    data
        The folder that holds the data sets.
    limit
        Use only this many photos of each set.
    """
    table.header("Taken out", *(f"{name}, IoU" for name in SETS))
    for title, constants in CHANGES.items():
        with ExitStack() as stack:
            for name, value in constants.items():
                stack.enter_context(patch(f"grabkit.{name}", value))
            reports = [evaluate(data / name, GrabkitCut, Task(), limit=limit) for name in SETS]
        table.row(title, *(report.summary()["iou"] for report in reports))
