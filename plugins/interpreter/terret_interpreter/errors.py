"""Exceptions, short enough for a prompt."""

import traceback
from types import FrameType

FILE = "<script>"
_MESSAGE_CHARACTERS = 500
_PRINTED_CHARACTERS = 500
_SOME_MODULES = "collections, csv, datetime, decimal, itertools, json, math, re, sqlite3, statistics"


def frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """The script's own, each with its line, from the outermost."""
    return [place for place in traceback.walk_tb(error.__traceback__) if place[0].f_code.co_filename == FILE]


def line_of(error: BaseException) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return error.lineno
    own = frames(error)
    return own[-1][1] if own else None


def summary(error: BaseException) -> str:
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    text = f"{type(error).__name__}: {message}" if message else type(error).__name__
    if isinstance(error, ModuleNotFoundError):
        text += f". Scripts have only the standard library, such as: {_SOME_MODULES}."
    return text[:_MESSAGE_CHARACTERS]


def describe(error: BaseException, printed: str) -> str:
    """The exception with its line, and the end of what was printed before it."""
    line = line_of(error)
    text = f"line {line}: {summary(error)}" if line else summary(error)
    return f"{text}\nIt had printed:\n{printed[-_PRINTED_CHARACTERS:].rstrip()}" if printed else text
