"""The settings of a cut."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to cut. The defaults suit photos of any size.

    Parameters
    ----------
    smoothness : float
        How much a longer outline costs (the paper's gamma). Lower follows colour more closely.
    components : int
        Gaussians in each side's colour model (the paper's K).
    neighbors : 4 or 8
        How many pixels each pixel is joined to. With 4, outlines lean towards the axes.
    iterations : int
        The most rounds of refitting and cutting. The loop ends sooner if the energy settles.
    full_resolution : bool
        Run the published loop on every pixel, instead of on a small copy and then in bands.

    Examples
    --------
    >>> Options.paper(neighbors=4).full_resolution
    True
    """

    smoothness: float = 50.0
    components: int = 5
    neighbors: Literal[4, 8] = 8
    iterations: int = 2
    full_resolution: bool = False

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """GrabCut as Rother, Kolmogorov and Blake published it in 2004."""
        return replace(cls(iterations=50, full_resolution=True), **overrides)

    def __post_init__(self) -> None:
        def require(name: str, kind: type, valid: Any, wanted: str) -> None:
            value = getattr(self, name)
            if not (isinstance(value, Real) and valid(value)):
                raise ValueError(f"{name} is {value!r}; use {wanted}")
            object.__setattr__(self, name, kind(value))  # NumPy's numbers do not turn into JSON.

        def whole(least: int, most: float) -> Any:
            return lambda value: isinstance(value, Integral) and least <= int(value) <= most

        require("smoothness", float, lambda value: 0 <= value <= 1e6, "a number from 0 to 1e6")
        require("components", int, whole(1, 256), "a whole number from 1 to 256")
        require("neighbors", int, lambda value: value in (4, 8), "4 or 8")
        require("iterations", int, whole(1, math.inf), "a whole number, 1 or more")
        require("full_resolution", bool, lambda value: value in (0, 1), "True or False")
