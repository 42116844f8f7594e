"""From Python values to the JSON that the host takes."""

import dataclasses
import datetime
import json
import math
from collections.abc import Iterator, Mapping, Set, ValuesView
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from typing import Any
from uuid import UUID

# The host's limit on nesting.
_DEPTH = 128
# Readers of JSON would round an integer outside this range.
_EXACT_INTEGERS = range(-(2**63), 2**64)


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def exact_json(value: Any) -> str | None:
    """For a variable, which must read back as what it was."""
    if not _is_exact(value, _DEPTH):
        return None
    text = dumps(value)
    return text if text == sendable(text) else None


def loose_json(value: Any) -> str:
    """For an argument or an answer, where a set may become a list and a date its text. Raises `TypeError`."""
    return sendable(dumps(_plain(value, _DEPTH)))


def sendable(text: str) -> str:
    """A lone surrogate cannot cross into the host."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _is_exact(value: Any, depth: int) -> bool:
    kind = type(value)
    if kind is str or kind is bool or value is None:
        return True
    if kind is int:
        return value in _EXACT_INTEGERS
    if kind is float:
        return math.isfinite(value)
    if depth == 0:
        return False
    if kind is list or kind is tuple:
        return all(_is_exact(item, depth - 1) for item in value)
    if isinstance(value, dict):
        return all(type(key) is str and _is_exact(item, depth - 1) for key, item in value.items())
    return False


def _plain(value: Any, depth: int) -> Any:
    match value:
        case Enum():
            return _plain(value.value, depth)
        case None | bool() | str():
            return value
        case int():
            return value if int(value) in _EXACT_INTEGERS else str(value)
        case Decimal() if Decimal(repr(float(value))) != value:
            return str(value)
        case float() | Decimal() | Fraction():
            if not math.isfinite(value):
                raise TypeError(f"{value} is not a JSON number")
            return float(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case UUID() | PurePath():
            return str(value)
        case _ if depth == 0:
            raise TypeError(f"it is nested deeper than {_DEPTH} levels")
        case Mapping():
            return {_plain(key, 0): _plain(item, depth - 1) for key, item in value.items()}
        case [*_] | Set() | ValuesView() | Iterator():
            return [_plain(item, depth - 1) for item in value]
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return _plain({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
    raise TypeError(f"a {type(value).__name__} is not JSON")
