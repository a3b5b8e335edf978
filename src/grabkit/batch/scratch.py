"""A worker's files: local copies of remote ones, and messages that name them by their role."""

import functools
from pathlib import Path
from tempfile import TemporaryDirectory

from grabkit.batch.storage import open_folder

_folder = functools.lru_cache(4)(open_folder)


class Scratch:
    """Local copies of remote files, since the picture reader takes paths."""

    def __init__(self) -> None:
        self._directory: TemporaryDirectory[str] | None = None
        self._roles: dict[str, str] = {}

    def __enter__(self) -> "Scratch":
        return self

    def __exit__(self, *_: object) -> None:
        if self._directory:
            self._directory.cleanup()

    def fetch(self, address: str, name: str, role: str) -> Path:
        folder = _folder(address)
        if folder.local:
            path = folder.local / name
        else:
            self._directory = self._directory or TemporaryDirectory(prefix="grabkit-")
            path = folder.copy(name, Path(self._directory.name, role))
        self._roles[str(path)] = role
        return path

    def describe(self, error: Exception) -> str:
        """The message, without paths that differ from machine to machine."""
        if isinstance(error, MemoryError):
            return "out of memory; try fewer workers"
        if not isinstance(error, ValueError | OSError):
            return f"unexpected {error!r}"
        message = getattr(error, "strerror", None) or str(error)
        for path, role in reversed(self._roles.items()):  # Work is named after its photo.
            message = message.replace(f"the {role} {path}", path).replace(path, f"the {role}")
        return message
