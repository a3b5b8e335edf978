"""The kinds of file, by name. All front ends need these before any of them needs NumPy."""

from typing import Literal

Kind = Literal["cutout", "mask", "alpha", "overlay"]
"""What a picture of a selection shows."""

PHOTO_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"}
    | {".mpo", ".pbm", ".pgm", ".png", ".pnm", ".ppm", ".qoi", ".tif", ".tiff", ".webp"}
)
"""What is taken for a photo in a folder."""

Suffix = Literal[".png", ".webp", ".tif", ".tiff", ".avif", ".jpg", ".jpeg"]
"""What can be written."""

WORK_SUFFIX = ".grabkit.json"
"""Follows a photo's whole name, for the work that is saved beside it."""
