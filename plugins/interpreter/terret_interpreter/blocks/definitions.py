"""Carries to later blocks the names that are not JSON, so that they work as a notebook's cells do."""

import ast
import pickle
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_MOST_CHARACTERS = 20_000
_PLAIN = (dict, list, tuple, str, int, float, bool, type(None))
# Models forget to import these.
_USUAL_IMPORTS = {name: f"import {name}" for name in ("collections", "itertools", "json", "math", "re", "statistics")}
_USUAL_IMPORTS |= {name: f"from collections import {name}" for name in ("Counter", "defaultdict")}
_USUAL_IMPORTS |= {name: f"from datetime import {name}" for name in ("date", "datetime", "timedelta", "timezone")}


def restore(sources: list[str], names: dict[str, Any]) -> None:
    def stage(source: str) -> int:
        """Imports come before the functions that use them, and classes before their values."""
        return 0 if source.startswith(("import ", "from ")) else 2 if "__import__('pickle')" in source else 1

    for source in sorted(sources, key=stage):
        # The block then gets a NameError, if it does need the name.
        with suppress(Exception):
            exec(compile(source, "<earlier block>", "exec"), names)


def import_the_usual(tree: ast.Module, code: str, names: dict[str, Any]) -> None:
    """Into `names`, which should be the builtins, so that a block's own binding comes first."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for name in used & _USUAL_IMPORTS.keys():
        is_module = name == "datetime" and ("datetime.date" in code or "datetime.time" in code)
        exec("import datetime" if is_module else _USUAL_IMPORTS[name], {}, names)


def of(tree: ast.Module, values: dict[str, Any], is_json: set[str]) -> list[tuple[str, str]]:
    """For each of the values that JSON does not hold as it is, the Python that makes it again."""
    written = dict(_statements(tree))
    found = []
    for name, value in values.items():
        if name in is_json and type(value) in _PLAIN:
            continue
        source = written.get(name) or _pickled(name, value)
        if source and len(source) <= _MOST_CHARACTERS:
            found.append((name, source))
    return found


def _statements(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for node in tree.body:
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    yield alias.asname or alias.name.partition(".")[0], ast.unparse(ast.Import([alias]))
            case ast.ImportFrom(module, aliases):
                for alias in aliases:
                    yield alias.asname or alias.name, ast.unparse(ast.ImportFrom(module, [alias], 0))
            case (
                ast.FunctionDef(name)
                | ast.AsyncFunctionDef(name)
                | ast.ClassDef(name)
                | ast.Assign([ast.Name(name)], ast.Lambda())
            ):
                yield name, ast.unparse(node)


def _pickled(name: str, value: Any) -> str | None:
    # A function or a class is pickled as its name alone, which would take the place of its source.
    if callable(value):
        return None
    try:
        return f"{name} = __import__('pickle').loads({pickle.dumps(value)!r})"
    except Exception:
        return None
