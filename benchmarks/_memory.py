"""What Linux knows of a process's memory."""

import re
from pathlib import Path


def peak_megabytes(process: int | str = "self") -> float:
    return megabytes("VmHWM", process)  # Unlike getrusage, this does not start from the parent's.


def megabytes(field: str, process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024e-6


def forget_peak(process: int | str = "self") -> None:
    Path(f"/proc/{process}/clear_refs").write_text("5")
