"""Every call into libvips: arrays and bytes in, arrays and bytes out."""

import functools
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from grabkit.io.arrays import Decoded, check_size

P = ParamSpec("P")
T = TypeVar("T")

_inherited = False

_SERVE = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, args, kwargs = pickle.load(sys.stdin.buffer)
try:
    answer = function(*args, **kwargs)
except Exception as error:
    answer = error
pickle.dump(answer, sys.stdout.buffer)
"""


def _note_fork() -> None:
    global _inherited
    _inherited = "pyvips" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def _fork_safe(function: Callable[P, T]) -> Callable[P, T]:
    """Run `function` in a fresh interpreter if this process was forked from a user of libvips.

    The child would otherwise wait for ever on worker threads that only its parent has.
    """

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        if not _inherited:
            return function(*args, **kwargs)
        request = pickle.dumps(sys.path) + pickle.dumps((call, args, kwargs))
        command = [sys.executable, "-P", "-c", _SERVE]
        reply = subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True)
        answer = pickle.loads(reply.stdout)
        if isinstance(answer, Exception):
            raise answer
        return answer

    return call


@_fork_safe
def decode(path: Path, loader: str) -> Decoded | None:
    """Decode the first frame of a file, upright, with libvips's loader of that name.

    Return None for an 8-bit Lab TIFF, on which libvips 8.18 fails.
    """
    import pyvips

    # The milder fail_on="truncated" lets a truncated TIFF through.
    options: dict[str, Any] = {"access": "sequential", "fail_on": "error"}
    if loader in ("tiff", "heif"):
        options["unlimited"] = True  # Their own limits refuse ordinary large photos.
    try:
        # A source is never served from libvips's cache, nor searched for "[options]".
        source = pyvips.Source.new_from_file(os.fsencode(path))
        image = getattr(pyvips.Image, f"{loader}load_source")(source, **options)
        check_size(image.height, image.width, str(path))
        if image.interpretation in ("lab", "labq", "labs"):
            image = image.colourspace("srgb")
        samples = _to_array(image)
    except pyvips.Error as error:
        if "bad labq format" in str(error):
            return None
        raise ValueError(
            f"{path} is truncated, damaged or in an unsupported encoding; "
            "copy it again, or export it as PNG or JPEG"
        ) from error
    orientation, profile = (
        image.get(field) if image.get_typeof(field) else None
        for field in ("orientation", "icc-profile-data")
    )
    turn = int(orientation) if orientation and 1 < orientation <= 8 else 1
    if turn != 1:
        # Turning the array, not `image`, keeps the decoder's buffers out of libvips's cache.
        turned = _from_array(samples)
        turned.set_type(pyvips.GValue.gint_type, "orientation", turn)
        samples = _to_array(turned.autorot())
    return Decoded(samples, profile, image.interpretation == "cmyk", turn)


@_fork_safe
def encode(samples: np.ndarray, profile: bytes | None, saver: str, **options: Any) -> bytes:
    """Encode (H, W, 1..4) `samples` with libvips's saver of that name, and no other metadata."""
    import pyvips

    image = _from_array(samples)
    if profile:
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return getattr(image, f"{saver}save_buffer")(keep="icc" if profile else "none", **options)


@_fork_safe
def cover(samples: np.ndarray, height: int, width: int) -> np.ndarray:
    """Scale a picture until it covers `height` x `width`, and keep the middle."""
    return _to_array(_from_array(samples).thumbnail_image(width, height=height, crop="centre"))


def _from_array(samples: np.ndarray) -> Any:
    import pyvips

    grey, colour = ("grey16", "rgb16") if samples.dtype == np.uint16 else ("b-w", "srgb")
    interpretation = grey if samples.shape[2] < 3 else colour
    return pyvips.Image.new_from_array(np.ascontiguousarray(samples), interpretation=interpretation)


def _to_array(image: Any) -> np.ndarray:
    return image.numpy().reshape(image.height, image.width, image.bands)
