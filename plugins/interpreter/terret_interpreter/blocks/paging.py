"""Follows a list from page to page, by the names that APIs commonly use for that.

The host marks a function as paged by the same parameters, in `code_protocol/signatures.rs`.
"""

from collections.abc import Callable
from typing import Any

from .names import plain_name

Fetch = Callable[[dict[str, Any]], Any]

# What a wrapper commonly calls its list.
LIST_KEYS = {"data", "hits", "items", "matches", "records", "results", "rows"}
_NUMBERS = {"page", "pagenumber", "pagenum"}
_OFFSETS = {"offset", "skip", "startat"}
_CURSORS = {"cursor", "pagetoken", "nexttoken", "nextpagetoken", "continuationtoken", "startcursor", "startingafter"}
_SIZES = {"limit", "count", "size", "pagesize", "perpage", "maxresults", "top", "first"}
_NEXT = {"next", "nextpage", "nextoffset", "nextcursor", "nextpagetoken", "nexttoken", "continuationtoken", "cursor"}
_HAS_MORE = {"hasmore", "hasnext", "hasnextpage", "more"}
_PAGE_COUNTS = {"totalpages", "pages", "pagecount", "lastpage", "numpages"}
_ITEM_COUNTS = {"total", "totalcount", "totalitems", "totalresults"}


def page_parameter(parameters: list[str]) -> str | None:
    return next((name for name in parameters if plain_name(name) in _NUMBERS | _OFFSETS | _CURSORS), None)


def chooses_rows(parameter: str) -> bool:
    """Whether it says which rows to give, or how many."""
    return plain_name(parameter) in _NUMBERS | _OFFSETS | _CURSORS | _SIZES


def items_of(page: Any) -> list[Any] | None:
    """Its list of rows, which may be inside a wrapper. Of several lists, the likeliest."""
    if not isinstance(page, dict):
        return page if isinstance(page, list) else None
    return max(_lists_of_rows(page), key=len, default=None)


def _lists_of_rows(page: dict[Any, Any]) -> list[list[Any]]:
    """A page may also have lists that are not its rows, such as the names of its columns."""
    lists = {key: items for key, value in page.items() if (items := items_of(value)) is not None}
    of_dicts = [items for items in lists.values() if items and isinstance(items[0], dict)]
    named_so = [items for key, items in lists.items() if key in LIST_KEYS]
    return of_dicts or named_so or list(lists.values())


def is_wrapper(value: Any) -> bool:
    """A dict as JSON has them, with one list of rows in it."""
    if type(value) is not dict or not all(isinstance(key, str) for key in value):
        return False
    return len(_lists_of_rows(value)) == 1


def _facts(page: Any) -> dict[str, Any]:
    """What a page says beside its items, such as where the next one is."""
    facts: dict[str, Any] = {}
    for key, value in page.items() if isinstance(page, dict) else ():
        if isinstance(value, dict):
            facts |= _facts(value)
        elif not isinstance(value, list):
            facts[plain_name(str(key))] = value
    return facts


def _first(facts: dict[str, Any], names: set[str]) -> list[Any]:
    """A list of one value, or of none."""
    return [facts[name] for name in sorted(names & facts.keys(), reverse=True)][:1]


def has_more(page: Any, pages_read: int, items_read: int) -> bool | None:
    """None if the page does not say."""
    facts = _facts(page)
    for value in _first(facts, _HAS_MORE) + _first(facts, _NEXT):
        return bool(value)
    for names, read in [(_PAGE_COUNTS, pages_read), (_ITEM_COUNTS, items_read)]:
        match _first(facts, names):
            case [int(count)]:
                return read < count
    return None


def is_first_of_several(page: Any) -> bool:
    """Taken as a first page, it says that more follow."""
    return bool(has_more(page, 1, len(items_of(page) or [])))


def gather(page: Any, fetch: Fetch | None, arguments: dict[str, Any], parameter: str | None) -> Any:
    """The items of this page, which `arguments` fetched, and of later ones. What holds no list is given as it is."""
    gathered: list[Any] = []
    previous = None
    pages_read = 0
    while True:
        items = items_of(page)
        if items is None and not pages_read:
            return page
        # Some servers answer a page past the end with the last one.
        if not items or items == previous:
            return gathered
        gathered += items
        previous = items
        pages_read += 1
        if fetch is None or parameter is None or has_more(page, pages_read, len(gathered)) is False:
            return gathered
        following = _following(parameter, arguments.get(parameter), page, items)
        if following is None:
            return gathered
        arguments = arguments | {parameter: following}
        page = fetch(arguments)


def _following(parameter: str, current: Any, page: Any, items: list[Any]) -> Any:
    kind, facts = plain_name(parameter), _facts(page)
    told = next(iter(_first(facts, _NEXT)), None)
    if kind in _CURSORS:
        return told or (items[-1].get("id") if kind == "startingafter" and isinstance(items[-1], dict) else None)
    if type(told) is int:
        return told
    if kind in _OFFSETS:
        return int(current or 0) + len(items)
    return int(facts.get(kind, 1) if current is None else current) + 1
