"""Finds what a key that is not there probably meant. That can be wrong, so it is never done for a block that acts."""

from typing import Any

from .names import is_id, words
from .paging import LIST_KEYS, is_wrapper

_ROWS_LOOKED_AT = 3


def is_name_of_list(key: str, value: Any, functions: list[str]) -> bool:
    """The code unwraps a list that has no wrapper, or one whose wrapper calls it something else."""
    if type(value) is not list:
        # A row may have one list in it too, but it also has an id.
        return key in LIST_KEYS and is_wrapper(value) and not any(map(is_id, value))
    first_rows = value[:_ROWS_LOOKED_AT]
    if not all(type(row) is dict for row in first_rows):
        return False
    if any(words(key) <= words(str(name)) for row in first_rows for name in row):
        return False
    # `all_pages` takes the rows out of a wrapper that was named for them, as its function is.
    return key in LIST_KEYS or (key.endswith("s") and any(name.endswith(f"_{key}") for name in functions))


def longer_key(row: Any, key: str) -> str | None:
    """The one key that has all of this key's words and more, as `full_name` has for `name`."""
    if type(row) is not dict or not words(key) or is_wrapper(row):
        return None
    # With `owner_id` for `owner`, the code would get an id where it expects the thing itself.
    known = [name for name in row if isinstance(name, str) and is_id(name) == is_id(key)]
    longer = [name for name in known if words(key) < words(name)]
    if key == "id":
        # A row's own id comes first, and any other is of something else.
        return longer[0] if longer and longer[0] == next(iter(row)) else None
    return longer[0] if len(longer) == 1 else None
