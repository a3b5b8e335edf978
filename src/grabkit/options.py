"""The settings of a cut."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, Self, get_args


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to cut. The defaults suit photos of any size.

    Parameters
    ----------
    smoothness : float
        How much a longer outline costs (the paper's gamma). Lower follows colour more closely.
    components : int or (int, int)
        Gaussians in each side's colour model (the paper's K), or in the foreground's and the
        background's.
    init : "kmeans", "em" or "split"
        How a mixture starts: by k-means, by EM from a seeded random start, or by splitting along
        principal axes. Left out, it splits, but at full resolution uses k-means as the paper does.
    color_space : "rgb" or "lab"
        The space in which colours are modelled.
    color_model : "gmm" or "histogram"
        Mixtures of Gaussians, or smoothed histograms.
    bins : int
        A histogram's bins along each channel. Left out, it is 32.
    neighbors : 4, 8 or "dense"
        How many pixels each pixel is joined to. With 4, outlines lean towards the axes. "dense"
        joins all pairs, in a fully connected CRF.
    affinity : "rgb", "lab" or "gpb"
        What makes an edge: a difference in RGB or in Lab, or a gPb contour, which is far slower.
    iterations : int
        The most rounds of refitting and cutting. The loop ends sooner if the energy settles.
    full_resolution : bool
        Run the published loop on every pixel, instead of on a small copy and then in bands.
    prior : "sam2"
        Let a neural network say which object is meant. It needs the `sam` extra, and seconds.
    checkpoint : str
        The prior's weights: a name on huggingface.co, or a folder. Left out, it is SAM 2.1 tiny.
    matting : "border", "fine" or "none"
        How the edges of a cut-out are softened. "fine" follows hair and fur; "none" is hard.
    feather : float
        Blur the cut-out's edge by a Gaussian with this sigma, in pixels.
    grow : int
        Move the outline outwards by this many pixels, or if negative, inwards.
    fill_holes : bool
        Fill what the object surrounds, unless it is marked as background.
    largest_part : bool
        Drop all parts but the largest, unless they are marked as foreground.

    Examples
    --------
    >>> Options.paper(neighbors=4).full_resolution
    True
    """

    smoothness: float = 50.0
    components: int | tuple[int, int] = 5
    init: Literal["kmeans", "em", "split"] | None = None
    color_space: Literal["rgb", "lab"] = "rgb"
    color_model: Literal["gmm", "histogram"] = "gmm"
    bins: int | None = None
    neighbors: Literal[4, 8, "dense"] = 8
    affinity: Literal["rgb", "lab", "gpb"] = "rgb"
    iterations: int = 2
    full_resolution: bool = False
    prior: Literal["sam2"] | None = None
    checkpoint: str | None = None
    matting: Literal["border", "fine", "none"] = "border"
    feather: float = 0.0
    grow: int = 0
    fill_holes: bool = False
    largest_part: bool = False

    @classmethod
    def paper(cls, **overrides: Any) -> Self:
        """GrabCut as Rother, Kolmogorov and Blake published it in 2004."""
        return replace(cls(iterations=50, full_resolution=True), **overrides)

    @classmethod
    def best(cls, **overrides: Any) -> Self:
        """The most accurate combination, whatever it costs in time."""
        return replace(cls(affinity="gpb", iterations=5), **overrides)

    def unfinished(self) -> Self:
        """These options with the default matting and finishing: all that the cut depends on."""
        return replace(self, **{name: getattr(Options, name) for name in FINISHING})

    def __post_init__(self) -> None:
        for field in fields(self):
            checked = _checked(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, checked)  # NumPy's numbers do not turn into JSON.
        if problem := self._contradiction():
            raise ValueError(problem)

    def _contradiction(self) -> str | None:
        if self.color_model == "histogram" and (self.init or self.components != 5):
            name = "init" if self.init else "components"
            return f'{name} is for mixtures, and color_model "histogram" has none; leave one out'
        if self.color_model == "gmm" and self.bins:
            return 'bins is for histograms; add color_model "histogram", or leave bins out'
        if self.neighbors == "dense" and self.affinity == "gpb":
            return (
                'affinity "gpb" weighs the contour between touching pixels, but neighbors "dense" '
                "joins distant ones, by their colours; choose one of the two"
            )
        if self.checkpoint and not self.prior:
            return 'checkpoint is for a prior; add prior "sam2", or leave checkpoint out'
        return None


FINISHING = "matting", "feather", "grow", "fill_holes", "largest_part"
"""The fields of `Options` that act after the cut."""

RANGES: dict[str, tuple[float, float]] = {
    "smoothness": (0, 1e6),
    "components": (1, 256),
    "bins": (2, 64),
    "iterations": (1, 10**9),
    "feather": (0, 200),
    "grow": (-200, 200),
}
"""The least and the most of each number in `Options`."""


def _checked(name: str, value: Any, kind: Any) -> Any:
    """`value` as the plain Python type that the field declares."""
    kinds = get_args(kind) or (kind,)
    if value is None and type(None) in kinds:
        return None
    if name in RANGES:
        if name == "components" and isinstance(value, tuple | list) and len(value) == 2:
            return tuple(_checked(name, side, int) for side in value)
        least, most = RANGES[name]
        number = isinstance(value, Integral if int in kinds else Real)
        if number and least <= value <= most:
            return kinds[0](value)
        wanted = f"a {'whole ' * (int in kinds)}number from {least:g} to {most:,.0f}"
        wanted += ", or one for each side" * (name == "components")
    elif kinds[0] is str:
        if isinstance(value, str | os.PathLike) and os.fspath(value):
            return os.fspath(value)
        wanted = "a name or a path"
    else:
        choices = (True, False) if kind is bool else get_args(kinds[0]) or kinds
        if isinstance(value, str | Real) or getattr(value, "shape", None) == ():
            for choice in choices:
                if value == choice:
                    return choice
        *others, last = map(repr, choices)
        wanted = f"{', '.join(others)} or {last}" if others else last
    raise ValueError(f"{name} is {value!r:.60}; use {wanted}")


PRESETS: dict[str, Callable[[], Options]] = {
    "default": Options,
    "paper": Options.paper,
    "best": Options.best,
}
"""What the commands and the editor offer."""
