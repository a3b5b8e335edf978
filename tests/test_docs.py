import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from grabkit.cli import Exit
from grabkit.cli.app import run

ROOT = Path(__file__).parents[1]
PAGES = "editor", "files", "library", "matting", "opencv", "parts", "prior", "variants"


@pytest.fixture(autouse=True)
def beside_the_example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "examples" / "coffee.jpg", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_examples_run_and_cut_out_the_cup(page, request):
    names, code = (
        {},
        "".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)),
    )
    if "sam2" in code:
        request.getfixturevalue("network")
    exec(code, names)
    assert names["selection"].mask[200, 280]
    assert not names["selection"].mask[20, 80]


def test_the_readmes_commands_are_the_ones_that_work():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert run(shlex.split(re.search(r"bin/grabkit (cut .*)", readme)[1])) == Exit.DONE
    assert Image.open("cutout.png").getpixel((280, 200))[3] == 255
    assert re.search(r".*bin/pytest", readme)[0] in (ROOT / ".ci" / "run").read_text()


def test_the_readmes_picture_is_what_the_code_gives(monkeypatch):
    monkeypatch.setattr("sys.argv", ["", "now.jpg"])
    runpy.run_path("examples/before_and_after.py")
    now, shown = (
        np.array(Image.open(p), int) for p in ("now.jpg", ROOT / "docs/before-and-after.jpg")
    )
    assert (np.abs(now - shown) > 60).mean() < 0.002
