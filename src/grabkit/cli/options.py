"""The flags that all commands share: a preset, and one for each field of `Options`."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_type_hints

from cyclopts import Group, Parameter

from grabkit import Options

GROUP = Group("Algorithm", sort_key=3)
PRESETS = {"default": Options(), "paper": Options.paper()}
Preset = Annotated[
    Literal["default", "paper"],
    Parameter(
        group=GROUP,
        help="The tuned method, or GrabCut as published. The other flags here override it.",
    ),
]


def _defaults(name: str) -> str:
    default, paper = (getattr(options, name) for options in PRESETS.values())
    return f"{default}" if default == paper else f"{default}; paper: {paper}"


if TYPE_CHECKING:
    Fields = dict[str, Any]
else:
    # A dictionary holds only the flags that were given, where a dataclass would fill in the rest.
    _types = get_type_hints(Options)
    Fields = TypedDict(
        "Fields",
        {
            name: Annotated[_types[name], Parameter(show_default=_defaults(name))]
            for name in (field.name for field in fields(Options))
        },
        total=False,
    )
    Fields.__doc__ = Options.__doc__

Overrides = Annotated[Fields | None, Parameter(name="*", group=GROUP)]


def choose(preset: Preset, overrides: Overrides) -> Options:
    return replace(PRESETS[preset], **overrides or {})
