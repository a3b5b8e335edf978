"""The flags that all commands share: a preset, and one for each field of `Options`."""

from dataclasses import fields, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict, get_type_hints

from cyclopts import Group, Parameter

from grabkit import Options
from grabkit.cli.coordinates import numbers
from grabkit.options import PRESETS

GROUP = Group("Algorithm", sort_key=3)


def _defaults(name: str) -> str:
    default = getattr(Options, name)
    others = {preset: getattr(make(), name) for preset, make in PRESETS.items()}
    return "; ".join(
        [f"{default}"] + [f"{key}: {own}" for key, own in others.items() if own != default]
    )


def _flag(name: str, kind: Any) -> Any:
    shown = Parameter(show_default=getattr(Options, name) is not None and _defaults(name))
    if name == "components":
        return Annotated[Any, shown, numbers("K|FOREGROUND,BACKGROUND", _components)]
    return Annotated[kind, shown, Parameter(allow_leading_hyphen=name == "grow")]


def _components(counts: list[float]) -> Any:
    whole = [int(count) if count.is_integer() else count for count in counts]
    return whole[0] if len(whole) == 1 else whole


if TYPE_CHECKING:
    Name = str
    Fields = dict[str, Any]
else:
    Name = Literal[*PRESETS]
    # A dictionary holds only the flags that were given, where a dataclass would fill in the rest.
    _types = get_type_hints(Options)
    Fields = TypedDict(
        "Fields",
        {field.name: _flag(field.name, _types[field.name]) for field in fields(Options)},
        total=False,
    )
    Fields.__doc__ = Options.__doc__

Preset = Annotated[
    Name | None,
    Parameter(
        group=GROUP,
        help="The tuned method, the published one, or the most accurate. Other flags override it.",
    ),
]
Overrides = Annotated[Fields | None, Parameter(name="*", group=GROUP)]


def choose(preset: Preset, overrides: Overrides, saved: Options | None = None) -> Options:
    """The flags, on top of the preset, or else of the `saved` options."""
    return replace(PRESETS[preset]() if preset else saved or Options(), **overrides or {})
