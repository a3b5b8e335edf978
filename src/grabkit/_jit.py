"""How kernels are compiled and cached. Every use of Numba's private parts is in this file.

Python allocates and Numba computes: reference counting is off, which makes named tuples of
arrays and small helpers free, but a kernel cannot allocate, copy slice to slice or return a view.
"""

import contextlib
import functools
import hashlib
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.cpython.unsafe.numbers import trailing_zeros

__all__ = ["kernel", "step", "trailing_zeros"]

Function = TypeVar("Function", bound=Callable[..., Any])

_SETTINGS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},  # Fused multiply-add only: infinities and the order of sums hold.
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    compiled = numba.njit(**_SETTINGS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # No folder is writable.
        compiled._cache = _NoCache()
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function that only kernels call, into each of them."""
    settings = _SETTINGS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**settings)(function))


class _Cache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Numba watches only the kernel's own file, but steps and constants come from others.
        self._cache_file._source_stamp = _sources_digest(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that its compiler needs, which takes longer than the rest
        # of `grabkit cut`. Finished machine code without reference counting needs none of it.
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(sig, target_context)) is not None:
                return compiled
        _announce(
            "grabkit.compiler", "Compiling for this machine. This happens once for each feature."
        )
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk costs time, not the result.
            super().save_overload(sig, data)


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce(
            "grabkit", "Compiling. To do so only once, set NUMBA_CACHE_DIR to a writable folder."
        )


@functools.cache
def _sources_digest(module: str) -> bytes:
    """Of one of this package's modules, and of all those that it imports names from."""
    path = Path(__file__).parent.joinpath(*module.split(".")[1:])
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = re.findall(rb"^from (grabkit\.\S+) import", source, re.MULTILINE)
    others = b"".join(_sources_digest(name.decode()) for name in imported)
    return hashlib.sha256(source + others + bytes([bool(numba.config.BOUNDSCHECK)])).digest()


@functools.cache
def _announce(logger: str, message: str) -> None:
    logging.getLogger(logger).info(message)
