"""Score a segmentation method on a folder of photos whose true masks are known."""

from grabkit.evaluate.boxes import read_boxes
from grabkit.evaluate.folder import Case, find_cases
from grabkit.evaluate.method import Cut, Dab, GrabkitCut, Hints, Method
from grabkit.evaluate.report import Report, Score
from grabkit.evaluate.scoring import evaluate, score
from grabkit.evaluate.sheet import contact_sheet
from grabkit.evaluate.task import HintKind, Task

__all__ = [
    "Case",
    "Cut",
    "Dab",
    "GrabkitCut",
    "HintKind",
    "Hints",
    "Method",
    "Report",
    "Score",
    "Task",
    "contact_sheet",
    "evaluate",
    "find_cases",
    "read_boxes",
    "score",
]
