"""The headings of the help, and the flags for pictures that `cut` and `batch` share."""

from typing import Annotated

from cyclopts import Group, Parameter

INPUT = Parameter(group=Group("Input", sort_key=0), negative=())
OUTPUT = Parameter(group=Group("Output", sort_key=1), negative=())

Backdrop = Annotated[
    str | None,
    OUTPUT,
    Parameter(
        metavar="COLOR|PICTURE",
        help="Put the cut-out on a colour, such as white or '#20a0ff', or on a picture.",
    ),
]
Crop = Annotated[
    int | None,
    OUTPUT,
    Parameter(metavar="MARGIN", help="Crop to the object, leaving this many pixels around it."),
]
