"""Get upright samples from a file, a PIL image or an array."""

from __future__ import annotations

import os
import struct
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias, TypeGuard

import numpy as np

from grabkit.io import profiles, vips
from grabkit.io.arrays import Decoded, check_samples, check_size

if TYPE_CHECKING:
    from PIL.Image import Image

Source: TypeAlias = "str | os.PathLike[str] | np.ndarray | Image"

_VIPS_LOADERS = {
    b"\xff\xd8": "jpeg",
    b"\x89PNG": "png",
    b"GIF8": "gif",
    b"II*\0": "tiff",
    b"MM\0*": "tiff",
    b"II+\0": "tiff",
    b"MM\0+": "tiff",
}
_PILLOW_FORMATS = ("BMP", "PPM", "JPEG2000", "QOI", "TIFF")
# What Pillow's and libheif's decoders raise on bad content.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, IndexError, RuntimeError, struct.error)


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def is_pil(source: object) -> TypeGuard[Image]:
    module = sys.modules.get("PIL.Image")  # Whoever holds a PIL image has imported it.
    return isinstance(source, getattr(module, "Image", ()))


def file_of(source: object) -> Path | None:
    """Return the file behind `source`, if any, as a path that survives a change of folder."""
    name = getattr(source, "filename", None) if is_pil(source) else source
    return Path(name).absolute() if is_path(name) and name else None


def read(source: Source, name: str) -> Decoded:
    """Return (H, W, 1..4) grey or RGB samples, then alpha. An array is viewed, not copied."""
    if is_path(source):
        name = os.fspath(source)
        decoded = _read_file(Path(name))
    elif is_pil(source):
        decoded = _read_pil(source, name)
    elif isinstance(source, list | tuple) or hasattr(source, "__array__"):
        decoded = Decoded(np.asarray(source))
    else:
        raise TypeError(f"{name} is {type(source).__name__}; pass a path, an array or a PIL image")
    orientation = decoded.orientation
    if decoded.cmyk:
        decoded = profiles.cmyk_to_srgb(decoded)
    samples = check_samples(decoded.samples, name)
    profile = profiles.matching(decoded.profile, 1 if samples.shape[2] < 3 else 3)
    return Decoded(samples, profile, orientation=orientation)


def _read_file(path: Path) -> Decoded:
    """Choose a decoder by the file's first bytes, whatever its suffix says."""
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a picture inside it")
    try:
        file = path.open("rb")
    except OSError as error:
        advice = "its permissions" if isinstance(error, PermissionError) else "the name"
        raise type(error)(f"cannot read {path}: {error.strerror}; check {advice}") from None
    with file:
        if not file.seekable():
            raise ValueError(f"{path} is a pipe or a device; save the picture to a file first")
        head = file.read(64)
        file.seek(0)
        codec = _codec(head)
        if codec == "heic":
            return _read_heic(file, path)
        decoded = vips.decode(path, codec) if codec else None
        if decoded and codec == "tiff" and _is_ycbcr_tiff(file):
            decoded = None
        return decoded or _read_pil(_open_with_pillow(file, head, path), str(path))


def _is_ycbcr_tiff(file: BinaryIO) -> bool:
    """libvips takes such samples for RGB, unless they are compressed as JPEG."""
    from PIL import TiffImagePlugin as tiff

    try:
        tags = tiff.TiffImageFile(file).tag_v2
    except _DAMAGE:  # A layout that only libvips knows.
        return False
    finally:
        file.seek(0)
    return tags.get(tiff.PHOTOMETRIC_INTERPRETATION) == 6 and tags.get(tiff.COMPRESSION) != 7


def _codec(head: bytes) -> str | None:
    """Return "heic", the name of a libvips loader, or None."""
    if head[4:8] == b"ftyp":
        brands = head[8 : int.from_bytes(head[:4])]
        if b"avif" in brands or b"avis" in brands:
            return "heif"
        if any(brand in brands for brand in (b"hei", b"hev", b"mif1", b"msf1")):
            return "heic"
    if head[8:12] == b"WEBP":
        return "webp"
    return next((loader for magic, loader in _VIPS_LOADERS.items() if head.startswith(magic)), None)


def _damaged(name: object) -> ValueError:
    return ValueError(f"{name} is truncated or damaged; copy it again, or export it as PNG or JPEG")


def _open_with_pillow(file: BinaryIO, head: bytes, path: Path) -> Image:
    from PIL import Image

    Image.init()
    for format in _PILLOW_FORMATS:
        factory, accepts = Image.OPEN[format]
        if accepts and accepts(head):
            try:
                return factory(file, "")  # Image.open would apply Pillow's lower size limit.
            except _DAMAGE as error:
                raise _damaged(path) from error
    cause = "is not an image in a known format" if head else "is empty"
    raise ValueError(f"{path} {cause}; use JPEG, PNG, WebP, TIFF, AVIF, HEIC, GIF or BMP")


def _read_heic(file: BinaryIO, path: Path) -> Decoded:
    try:
        import pillow_heif
    except ImportError:
        raise ValueError(
            f'{path} is HEIC, which needs an extra: run pip install ".[heic]" in your clone of '
            "grabkit"
        ) from None
    try:
        image = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    except _DAMAGE as error:
        raise _damaged(path) from error
    check_size(image.size[1], image.size[0], str(path))
    try:
        return Decoded(np.array(image), image.info.get("icc_profile"))
    except _DAMAGE as error:
        raise _damaged(path) from error


def _read_pil(image: Image, name: str) -> Decoded:
    from PIL import ExifTags, ImageOps

    check_size(image.height, image.width, name)
    try:
        stated = image.getexif().get(ExifTags.Base.Orientation, 1)  # Loading a TIFF drops it.
        image.load()
    except (*_DAMAGE, AssertionError, AttributeError) as error:
        if getattr(image, "fp", True) is None:
            raise ValueError(f"{name} was closed before it was read; call load() first") from error
        raise _damaged(getattr(image, "filename", "") or name) from error
    profile, key = image.info.get("icc_profile"), image.info.get("transparency")
    deep_pgm = image.format == "PPM" and image.mode == "I"
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)

    turn = int(stated) if stated in range(2, 9) else 1
    if image.mode == "LAB":
        return Decoded(np.array(image.convert("RGB")), orientation=turn)
    if image.mode.startswith(("I", "F", "CMYK")):  # Pillow's own conversions would clip these.
        samples = np.array(image, np.uint16 if deep_pgm else None)
        if key is not None and image.mode.startswith("I;16"):
            samples = np.dstack([samples, (samples != key) * np.uint16(65535)])
        return Decoded(samples, profile, image.mode == "CMYK", turn)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    mode += "A" if image.has_transparency_data else ""
    samples = np.array(image if image.mode == mode else image.convert(mode))
    return Decoded(samples, profile, orientation=turn)
