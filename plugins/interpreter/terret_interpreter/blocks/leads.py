"""Says where to look next, when a block has looked in the wrong place.

A small model ignores general advice, so each lead is a call that is written out. It follows a wrong lead as readily
as a right one, so none is given on a mere chance.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .calls import Made
from .names import are_alike, is_id, plain_name, words
from .paging import chooses_rows, page_parameter
from .samples import fields, is_empty, rows

# A longer list of functions is no help.
_MOST_LEADS = 6
# Two functions that share only one of these words are not about the same thing.
_VERBS = {"get", "list", "find", "search", "lookup", "fetch", "read"}


@dataclass
class Lead:
    """What went wrong, and what to do about it."""

    fault: str
    advice: str = ""
    # The read-only calls that the advice names, as Python.
    calls: list[str] = field(default_factory=list)
    # A result is of use only if it has this value, or a key like this one.
    wanted_value: Any = None
    wanted_key: str | None = None
    # The value that the block looked for in vain, which may be in those results under another key.
    missed_value: Any = None

    def __str__(self) -> str:
        return f"{self.fault} {self.advice}".strip()


def for_names(calls: list[Made], functions: dict[str, Any], readers: list[Any], data: list[Any]) -> Iterator[Lead]:
    """A call that found nothing may have been given a name where it takes an id."""
    for call in filter(Made.found_nothing, calls):
        function = functions.get(call.name)
        for parameter, value in call.arguments.items():
            if function and is_name(value) and is_id(parameter):
                finder = dict(function.id_finders).get(parameter)
                fault = f"{value!r} is a name, and {parameter} takes an id."
                yield _how_to_find(fault, value, _ways_to_find(value, call.name, finder, readers), data)
                return


def for_unknown_names(calls: list[Made], readers: list[Any]) -> Iterator[Lead]:
    """An id may be called something else, such as `isbn`. That is a mere chance, so this lead is never told."""
    for call in filter(Made.found_nothing, calls):
        match list(call.arguments.values()):
            case [name] if call.error and is_name(name):
                searches = [f"{each.name}({name!r})" for each in readers if each.search_parameter]
                yield Lead("", calls=searches[:_MOST_LEADS], wanted_value=name, missed_value=name)
                return


def for_compared_names(compared: list[tuple[str, str]], readers: list[Any], data: list[Any]) -> Iterator[Lead]:
    """Code may look for a name in a field that holds ids. `compared` has each such key, with the text looked for."""
    finders = {plain_name(parameter): finder for each in readers for parameter, finder in each.id_finders}
    for key, wanted in compared:
        if not (is_id(key) and is_name(wanted)):
            continue
        ids = [held for known, held in fields(data) if known == key]
        if ids and not any(map(is_name, ids)):
            ways = _ways_to_find(wanted, key, finders.get(plain_name(key)), readers)
            yield _how_to_find(f"{wanted!r} is a name, and {key!r} holds ids.", wanted, ways, data)
            return


def for_refusal(calls: list[Made], readers: list[Any]) -> Iterator[Lead]:
    """A small model may call an action only to look. The same arguments may do for a function that does look."""
    for call in calls:
        if call.is_read_only or not (call.error and call.error.is_refusal()):
            continue
        given = {name: value for name, value in call.arguments.items() if value}
        looks = [
            str(Made(each.name, {name: given[name] for name in _required(each)}))
            for each in readers
            if _required(each) and given.keys() >= set(_required(each))
        ]
        if looks:
            yield Lead(f"To find something out instead, print {' and '.join(looks[:2])}.")
            return


def is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and not any(letter.isdigit() for letter in value)


def _how_to_find(fault: str, name: str, ways: list[str], data: list[Any]) -> Lead:
    if known := _id_beside(name, data):
        return Lead(fault, known)
    advice = f"First print {' and '.join(ways) or 'what another function finds for it'}."
    return Lead(fault, advice, ways, wanted_value=name, missed_value=name)


def _ids_of(name: Any, data: list[Any]) -> list[tuple[str, Any]]:
    """The keys and ids in the rows that have that name."""
    named = (row for row in rows(data) if str(name).lower() in (str(value).lower() for value in row.values()))
    ids = (field for row in named for field in row.items() if is_id(str(field[0])) and isinstance(field[1], str | int))
    return list(dict.fromkeys(ids))


def _id_beside(name: str, data: list[Any]) -> str | None:
    """If the block already has one row with that name."""
    ids = _ids_of(name, data)
    told = " and ".join(f"its {key!r} is {value!r}" for key, value in ids)
    return f"In the data, {told}." if 0 < len(ids) <= 2 else None


def _ways_to_find(name: str, used_in: str, finder: str | None, readers: list[Any]) -> list[str]:
    """`used_in` is the function or the key that was given the name."""
    searches = {each.name: f"{each.name}({name!r})" for each in readers if each.search_parameter}
    lists = {each.name: str(unfiltered(each)) for each in readers if not _required(each)}
    if finder in searches:
        return [searches[finder]]
    if finder in lists:
        # The name may be of another kind of thing than the id is.
        return [*list(searches.values())[:2], lists[finder]]
    every = lists | searches
    related = [way for function, way in every.items() if words(function) & (words(used_in) - _VERBS)]
    ways = related or list(every.values())
    return ways if len(ways) <= _MOST_LEADS else []


def for_filters(calls: list[Made], readers: list[Any], data: list[Any]) -> Iterator[Lead]:
    """A search or a filter that found nothing may have been given the wrong kind of value."""
    by_name = {each.name: each for each in readers}
    fruitful = {call.name for call in calls if not call.error and not is_empty(call.data)}
    for call in calls:
        function = by_name.get(call.name)
        if not function or call.error or not is_empty(call.data):
            continue
        value = call.arguments.get(function.search_parameter)
        if isinstance(value, str) and (getters := _getters(value, call.name, readers, data)):
            # Of several getters, only the model can tell which one the request needs.
            fault = f"{value!r} is an id, and {call.name} takes a name."
            yield Lead(fault, f"First print {' and '.join(getters[:2])}.", getters if len(getters) == 1 else [])
            return
        filters = [name for name, held in call.arguments.items() if held and not chooses_rows(name)]
        if not filters or call.name in fruitful:
            continue
        # The wrong call is not quoted, as the model would copy it.
        fault = f"Filtering by {filters[0]} found nothing."
        if isinstance(value, str) and (by_id := _by_id(function, value, calls, data)):
            yield Lead(fault, f"First print {by_id}.", [str(by_id)])
            return
        if everything := unfiltered(function):
            advice = f"Look at all the rows first: print({everything})"
            yield Lead(fault, advice, [everything], missed_value=call.arguments[filters[0]])
            return


def _by_id(search: Any, name: str, calls: list[Made], data: list[Any]) -> Made | None:
    """The name may be of something that the search also filters by, through its id."""
    for parameter, finder in search.id_finders:
        found = [call.data for call in calls if call.name == finder]
        ids = {held for key, held in _ids_of(name, data) if plain_name(key) == plain_name(parameter)}
        ids |= {held for key, held in _ids_of(name, found) if key == "id"}
        if len(ids) == 1:
            return Made(search.name, {parameter: ids.pop()})
    return None


def unfiltered(function: Any) -> str | None:
    """The call that gives all of a function's rows, if it can do without an id."""
    required = _required(function)
    if required and required != [function.search_parameter]:
        return None
    call = f"{function.name}('')" if required else f"{function.name}()"
    return f"all_pages({call})" if page_parameter(function.parameters) else call


def _getters(value: str, search: str, readers: list[Any], data: list[Any]) -> list[str]:
    """The calls that take the ids which `search` finds, unless the data shows that the value is no such id."""
    if not any(letter.isdigit() for letter in value):
        return []
    keys = {plain_name(str(key)) for key, held in fields(data) if held == value}
    return [
        f"{each.name}({value!r})"
        for each in readers
        for parameter, finder in each.id_finders
        if finder == search and _required(each) == [parameter] and (not keys or keys & {"id", plain_name(parameter)})
    ]


def for_key(key: str, calls: list[Made], readers: list[Any], data: list[Any]) -> Iterator[Lead]:
    """No data has the key. It may have another name, or be in the result of a function that was not called yet."""
    keys = dict.fromkeys(str(known) for known, _ in fields(data))
    if key in keys or not keys:
        return
    fault = f"Nothing has the key {key!r}."
    if alike := [known for known in keys if are_alike(key, known)]:
        yield Lead(fault, f"The data has {', '.join(map(repr, alike[:_MOST_LEADS]))}.")
        return
    called = {call.name for call in calls if not call.error}
    untried = [each for each in readers if each.is_new and each.name not in called]
    written = {each.name: call for each in untried if (call := _written(each, calls, data))}
    named_for_it = [call for name, call in written.items() if (words(key) - {"id"}) & words(name)]
    whole_rows = [written[each.name] for each in untried if each.name in written and _gives_whole_row(each)]
    if likely := named_for_it or whole_rows:
        yield Lead(
            fault, f"If no other key will do, first print {' and '.join(likely[:2])}.", likely[:2], wanted_key=key
        )
    else:
        yield Lead(fault)


def for_chain(calls: list[Made], holders: dict[int, str]) -> Iterator[Lead]:
    """A row that was fetched by its id may hold the id of another of its kind. `holders` names variables by `id()`."""
    times_called = Counter(call.name for call in calls)
    for call in calls:
        is_alone = times_called[call.name] == 1
        if not (call.is_read_only and is_alone and isinstance(call.data, dict) and len(call.arguments) == 1):
            continue
        [own] = call.arguments.values()
        links = [key for key, held in call.data.items() if held != own and _are_ids_of_one_kind(held, own)]
        if len(links) == 1:
            row = holders.get(id(call.data), "row")
            link = f"{row}[{links[0]!r}]"
            loop = f"{row} = {call}\nwhile {link}:\n    {row} = {call.name}({link})\nprint({row})"
            yield Lead(f"Its {links[0]!r} leads to another.", f"If the request is about where that ends, run:\n{loop}")
            return


def _are_ids_of_one_kind(first: Any, second: Any) -> bool:
    """Such as `T-17` and `T-204`. Bare numbers say nothing of their kind."""
    found = [re.fullmatch(r"(\D+)\d+", each) if isinstance(each, str) else None for each in (first, second)]
    return bool(found[0] and found[1] and found[0][1] == found[1][1])


def _gives_whole_row(function: Any) -> bool:
    """Such as `get_author(author_id)`, which is named for nothing but the thing whose id it takes."""
    return [words(parameter) - {"id"} for parameter in _required(function)] == [words(function.name) - _VERBS]


def _written(function: Any, calls: list[Made], data: list[Any]) -> str | None:
    """A call of the function, if the data has the one id that it needs, or if it needs none."""
    if everything := unfiltered(function):
        return everything
    match _required(function):
        case [parameter]:
            finder = dict(function.id_finders).get(parameter)
            found = [call.data for call in calls if call.name == finder]
            ids = [value for key, value in fields(data[::-1]) if plain_name(str(key)) == plain_name(parameter)]
            ids += [value for key, value in fields(found) if key == "id"]
            if ids and isinstance(ids[0], str | int):
                return f"{function.name}({ids[0]!r})"
    return None


def _required(function: Any) -> list[str]:
    return [parameter for parameter in function.parameters if parameter not in function.optional]
