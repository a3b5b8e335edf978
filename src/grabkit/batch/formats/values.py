"""Text, numbers and sizes, as all formats hold them."""

import math

from grabkit.batch.jobs import Size


def text_of(name: str, content: bytes, advice: str = "UTF-8") -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{name} is not UTF-8 text; save it as {advice}") from None


def number(value: object) -> float:
    """A finite number, which may be text with a decimal comma."""
    try:
        parsed = float(str(value).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        parsed = math.nan
    if not math.isfinite(parsed):
        raise ValueError(f"{value!r:.40} is not a number")
    return parsed


def stated_size(width: object, height: object) -> Size | None:
    """Labelling programs leave out a size that they do not know, or write zeros."""
    try:
        size = round(number(width)), round(number(height))
    except ValueError:
        return None
    return size if min(size) > 0 else None
