"""What the model is shown of a block: its output, and what it needs in order to write the next one."""

import ast
import difflib
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .. import errors
from .calls import HeldBack, Made, ToolError
from .names import is_named
from .samples import categories, rows, sample

# A list or a dict that is longer than this is shown as a sample, so that the model computes on it and does not read it.
SAMPLE_CHARACTERS = 450
_MOST_SAMPLES = 4
_MOST_ACTIONS = 8
_LAST_NUMBER = re.compile(r"(?:^|[\s$€£])(-?[0-9]{1,15}(?:\.[0-9]+)?)$")


def cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    start, end = text[: room * 3 // 4], text[-(room // 4) :]
    advice = "Do not print so much: compute on the variable"
    return f"{start}\n... {len(text) - len(start) - len(end)} characters are left out. {advice}.\n{end}"


def shown(value: Any) -> str:
    """A printed list or dict."""
    text = sample(value, SAMPLE_CHARACTERS)
    return "\n".join([text, *categories(value)]) if " more" in text else text


def about_column(output: str) -> Iterator[str]:
    """A model that has printed a column of numbers is about to add or compare them in its head."""
    lines = output.splitlines()
    numbers = [float(found[1]) for line in lines if (found := _LAST_NUMBER.search(line))]
    if len(lines) > 2 and len(numbers) == len(lines):
        largest, smallest = (lines[numbers.index(pick(numbers))][:100] for pick in (max, min))
        yield f"(Sum: {round(sum(numbers), 6):.15g}. Largest: {largest}. Smallest: {smallest}.)"


def about_series(printed: list[Any], request: str) -> Iterator[str]:
    """The same goes for a run of numbers in a printed row that the request names."""
    named = (
        (name, row)
        for row in rows(printed)
        for name in row.values()
        if isinstance(name, str) and is_named(name, request)
    )
    for name, row in islice(named, 2):
        for key, held in row.items():
            numbers = list(held.values()) if isinstance(held, dict) else held
            if isinstance(numbers, list) and len(numbers) > 2 and all(map(_is_amount, numbers)):
                yield f"(For {name!r}, the sum of {key!r} is {round(sum(numbers), 6):.15g}.)"


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e15


def results(calls: list[Made], room: int) -> Iterator[str]:
    """The first result of each function."""
    first: dict[str, Made] = {}
    for call in calls:
        if not call.error:
            first.setdefault(call.name, call)
    for call in list(first.values())[-_MOST_SAMPLES:]:
        yield f"{call} returned {result(call, room)}"


def result(call: Made, room: int) -> str:
    return cut(call.data, room // 2) if isinstance(call.data, str) else shown(call.data)


def actions_done(calls: list[Made]) -> str:
    named = ", ".join(map(str, calls[:_MOST_ACTIONS]))
    rest = f" and {len(calls) - _MOST_ACTIONS} more" if len(calls) > _MOST_ACTIONS else ""
    return f"Done, and not to be done again: {named}{rest}."


def cause(error: BaseException, calls: list[Made]) -> str:
    if isinstance(error, HeldBack):
        return str(error)
    failed = next((call for call in calls if call.error is error), None)
    if not (failed and failed.error):
        return errors.summary(error)
    if failed.error.is_refusal():
        # The call is not quoted, as the model would copy it.
        return f"{failed.name} was refused: {error}. Go on without it, unless that reason says what to change."
    advice = " The call was right, so make it again." if failed.error.may_pass() and failed.is_read_only else ""
    return f"{failed} raised ToolError: {error}.{advice}"


def failure(error: BaseException, code: str, calls: list[Made], offered: list[str]) -> Iterator[str]:
    line = errors.line_of(error)
    lines = code.splitlines()
    source = lines[line - 1].strip()[:200] if line and line <= len(lines) else ""
    if source and not isinstance(error, ToolError):
        yield f"This line failed: {source}"
    yield cause(error, calls)
    if (
        isinstance(error, NameError)
        and error.name
        and f"{error.name}(" not in source
        and f"{error.name}." not in source
    ):
        yield f"No block has set `{error.name}`. Set it first, in the same block."
    elif isinstance(error, NameError | ImportError):
        yield _real_names(error, offered)
    elif isinstance(error, KeyError | TypeError | AttributeError | IndexError | ValueError):
        yield from _operands(error, source)


def _real_names(error: NameError | ImportError, offered: list[str]) -> str:
    if len(offered) > 20:
        offered = difflib.get_close_matches(error.name or "", offered, 10, 0)
    return f"The only functions are: {', '.join(offered)}. They need no import." if offered else ""


def _operands(error: BaseException, source: str) -> Iterator[str]:
    """What the names that the failed line looks into really hold."""
    frames = errors.frames(error)
    if not frames:
        return
    frame = frames[-1][0]
    visible = frame.f_globals | dict(frame.f_locals)
    for name in list(dict.fromkeys(_names_looked_into(source)))[:3]:
        value = visible.get(name)
        if name in visible and isinstance(value, dict | list | str | int | float | None):
            yield f"`{name}` is a {type(value).__name__}: {sample(value, 300)}"


def _names_looked_into(source: str) -> Iterator[str]:
    try:
        tree = ast.parse(f"{source} pass" if source.endswith(":") else source)
    except SyntaxError:
        return
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(ast.Name(name))
                | ast.Attribute(ast.Name(name))
                | ast.comprehension(iter=ast.Name(name))
                | ast.For(iter=ast.Name(name))
            ):
                yield name
