"""Runs a plugin from its source, with the rules and the errors that `terret build` has."""

import builtins
import errno
import functools
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from terret_builder import syntax, unusable
from terret_builder.problem import Problem, place
from terret_guest import archive, host
from terret_guest.loading import Loading

from terret import _host

_ROOT = "/drop-in"
_FILE_FUNCTIONS = [
    (builtins, ["open"]),
    (io, ["open"]),
    (os, ["access", "chdir", "listdir", "lstat", "mkdir", "open", "readlink", "remove", "rename", "scandir", "stat"]),
]

_is_granted = False


def load(source: str, files: dict[str, bytes], check: bool) -> None:
    _put_off_files()
    archive.add(_ROOT, files)
    stem = source.removesuffix(".py")
    is_free = stem.isidentifier() and stem not in sys.stdlib_module_names and stem not in sys.modules
    loading = Loading(source, list(files))
    if check:
        _check(source, files[source])
    try:
        loading.run_source(stem if is_free else "__plugin__", _ROOT)
        if check:
            loading.check_definitions()
    except BaseException as error:
        raise _explain(loading.describe(error)) from None


def grant(environment: dict[str, str]) -> None:
    global _is_granted
    _is_granted = True
    os.environ.update(environment)
    _host.current = host.Wasm()


def _put_off_files() -> None:
    """The C library asks the host for its folders only once, so it must not ask before they are granted."""

    def put_off(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def once_granted(*positional: Any, **named: Any) -> Any:
            if not _is_granted:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), *positional[:1])
            return function(*positional, **named)

        return once_granted

    for module, names in _FILE_FUNCTIONS:
        for name in names:
            setattr(module, name, put_off(getattr(module, name)))


def _check(file: str, content: bytes) -> None:
    imports, _ = syntax.read(content, file)
    for wanted in imports:
        for module in [] if wanted.optional else wanted.candidates:
            if problem := unusable.problem(wanted.place, module):
                raise problem


def _explain(problem: dict[str, Any]) -> Problem:
    where = place(problem["file"], problem["line"])
    missing = problem.get("missing")
    if missing and (known := unusable.problem(where, missing)):
        return known
    if missing and "." not in missing:
        return Problem(
            f"{where}: there is no module `{missing}`",
            "a source that is not built has only the standard library and the files beside it;\n"
            "for a package, name it in requirements.txt beside the source and run `terret build`",
        )
    remedy = "correct the import" if missing else "the top of a module runs before any call, with no files or grants"
    return Problem(f"{where}: {problem['cause']}", problem.get("remedy", remedy))
