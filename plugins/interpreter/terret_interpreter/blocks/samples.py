"""Shows a value in little room, with its real keys and some of its real values."""

from collections.abc import Iterator
from typing import Any

from .names import is_id

# How many items of a list, keys of a dict and characters of a text are kept. The first that fits is used.
_DETAILS = [(2, 40, 400), (1, 40, 100), (1, 30, 60), (1, 8, 30)]
_DEPTH = 6
# A field with more values than this is no category.
MOST_CHOICES = 6


def sample(value: Any, room: int) -> str:
    """The value as Python writes it, with its long parts cut until it is about `room` characters."""
    text = repr(value) if _count_within(value, room) else None
    if text is not None and len(text) <= room:
        return text
    for items, keys, characters in _DETAILS:
        text = _cut(value, items, keys, characters, _DEPTH)
        if len(text) <= (room // 3 if items > 1 else 2 * room):
            break
    return str(text)[: 4 * room]


def _count_within(value: Any, most: int) -> bool:
    """Spares writing out a huge value only to find that it is too long."""
    return not isinstance(value, list | dict) or len(value) <= most


def _cut(value: Any, items: int, keys: int, characters: int, depth: int) -> str:
    def inner(item: Any) -> str:
        return _cut(item, items, keys, characters, depth - 1)

    match value:
        case str() if len(value) > characters:
            return repr(value[:characters] + "...")
        case list() | tuple() | set() | dict() if depth == 0:
            return "..."
        case list() | tuple() | set() if value:
            shown = [inner(item) for item, _ in zip(value, range(items), strict=False)]
            return f"[{', '.join(shown + _more(len(value) - items))}]"
        case dict():
            shown = [f"{inner(key)}: {inner(value[key])}" for key, _ in zip(value, range(keys), strict=False)]
            return f"{{{', '.join(shown + _more(len(value) - keys))}}}"
    return repr(value)


def _more(count: int) -> list[str]:
    return [f"... {count} more"] if count > 0 else []


def rows(value: Any, depth: int = _DEPTH) -> Iterator[dict[Any, Any]]:
    """Every dict in the value, at any depth."""
    if isinstance(value, dict):
        yield value
    if depth > 1 and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            if isinstance(item, dict | list):
                yield from rows(item, depth - 1)


def fields(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every key in the value, with what it holds."""
    for row in rows(value):
        yield from row.items()


def texts_by_key(value: Any) -> dict[Any, list[str]]:
    found: dict[Any, list[str]] = {}
    for key, item in fields(value):
        if isinstance(item, str):
            found.setdefault(key, []).append(item)
    return found


def choices_by_key(value: Any) -> dict[Any, list[str]]:
    """The fields that have only a few values, with those values."""
    found = {}
    for key, texts in texts_by_key(value).items():
        choices = list(dict.fromkeys(texts))
        is_few = 1 < len(choices) <= min(MOST_CHOICES, len(texts) // 2)
        if is_few and not is_id(str(key)) and all(len(choice) <= 30 for choice in choices):
            found[key] = choices
    return found


def categories(value: Any) -> list[str]:
    """A sentence for each such field, since a sample shows only some of its values."""
    return [f"{key!r} is one of {', '.join(map(repr, choices))}." for key, choices in choices_by_key(value).items()][:5]


def is_empty(value: Any) -> bool:
    """Also true of a wrapper whose lists are all empty."""
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list)]
        return not value or (bool(lists) and not any(lists))
    return value is None or value == [] or value == ""
