"""The settings panel, read from `Options`: its types, ranges, presets and docstring."""

import inspect
import re
from dataclasses import asdict, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from grabkit.options import FINISHING, PRESETS, RANGES, Options


def describe() -> dict[str, Any]:
    entries = re.findall(r"^(\w+) : .*\n((?: {4}.*\n)+)", inspect.getdoc(Options) or "", re.M)
    texts = {name: " ".join(text.replace("`", "").split()) for name, text in entries}
    types = get_type_hints(Options)
    return {
        "presets": _presets(),
        "fields": [
            {
                "name": field.name,
                "help": texts.get(field.name, ""),
                "finishing": field.name in FINISHING,
                "default": field.default,
                **_control(field.name, types[field.name]),
            }
            for field in fields(Options)
        ],
    }


def _presets() -> list[dict[str, Any]]:
    """Each sets all that the cut depends on, and leaves the finishing alone."""
    return [
        {
            "name": name,
            "help": (inspect.getdoc(make) or "").partition("\n")[0],
            "values": {
                field: value
                for field, value in asdict(make()).items()
                if field not in (*FINISHING, "checkpoint")
            },
        }
        for name, make in PRESETS.items()
    ]


def _control(name: str, annotation: Any) -> dict[str, Any]:
    literal = get_origin(annotation) is Literal
    kinds = (annotation,) if literal else get_args(annotation) or (annotation,)
    optional = type(None) in kinds
    if name in RANGES:
        least, most = RANGES[name]
        return {
            "control": "pair" if any(get_origin(kind) is tuple for kind in kinds) else "number",
            "least": least,
            "most": most,
            "whole": int in kinds,
            "optional": optional,
        }
    if annotation is bool:
        return {"control": "switch", "choices": [False, True]}
    if get_origin(kinds[0]) is Literal:
        choices = [None] * optional + list(get_args(kinds[0]))
        return {
            "control": "switch" if optional and len(choices) == 2 else "menu",
            "choices": choices,
        }
    return {"control": "fixed"}
