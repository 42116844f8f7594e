"""Runs the top level of a plugin's source, and says which line is to blame if that fails."""

import inspect
import json
import sys
import traceback
from importlib import import_module
from importlib.util import module_from_spec
from typing import Any, NoReturn, cast

from terret import _host, _policy, _tool
from terret._failure import DefinitionError, summary

from . import archive

# What the standard library imports late on common paths. From the archive, each call would compile them again.
_WARM = (
    "_strptime",
    "ast",
    "encodings.ascii",
    "encodings.idna",
    "encodings.latin_1",
    "encodings.utf_8_sig",
    "tokenize",
)


class _NoCallYet:
    """The host while the source loads, when a real import would trap."""

    def __getattr__(self, name: str) -> NoReturn:
        raise DefinitionError(
            "state, context() and http exist only during a call, and the top of a module runs before any",
            "move this into a tool",
        )


def import_common_modules() -> None:
    for name in _WARM:
        import_module(name)


class Loading:
    def __init__(self, source: str, files: list[str]) -> None:
        self.source = source
        self.files = files
        # The file and line to blame where a traceback names none of the author's.
        self.place: tuple[str, int | None] = (source, None)

    def run_source(self, name: str, root: str) -> None:
        """Runs it as the module `name`. `root` is its folder in the archive."""
        _host.current = cast(_host.Host, _NoCallYet())
        spec = archive.spec_of_file(name, root, self.source)
        sys.modules[spec.name] = module = module_from_spec(spec)
        cast(Any, spec.loader).exec_module(module)

    def import_all(self, imports: list[dict[str, Any]]) -> None:
        """Also those inside functions, so that no call has to compile them."""
        for wanted in imports:
            self.place = (wanted["file"], wanted["line"])
            try:
                __import__(wanted["module"], fromlist=wanted["names"])
            except ImportError:
                if not wanted["optional"]:
                    raise

    def prepare_event_loop(self) -> None:
        definitions: list[_tool.Tool | _policy.Policy] = [*_tool.registered, *_policy.registered]
        if "asyncio" in sys.modules or any(inspect.iscoroutinefunction(each.function) for each in definitions):
            import_module(".event_loop", __package__).install()

    def check_definitions(self) -> None:
        names = set()
        for tool in _tool.registered:
            self.blame(tool.function)
            if tool.name in names:
                raise DefinitionError(f"two tools are named `{tool.name}`", "rename one, or give it a name=")
            names.add(tool.name)
            # Also reads the hints now, once, instead of in every call.
            json.dumps([tool.listing, len(tool.fields), tool.takes_any_keyword], allow_nan=False)
        if len(_policy.registered) > 1:
            self.blame(_policy.registered[1].function)
            raise DefinitionError("a plugin has one policy, and this is a second", "give one function all the stages")

    def blame(self, function: Any) -> None:
        code = getattr(inspect.unwrap(function), "__code__", None)
        self.place = (code.co_filename, code.co_firstlineno) if code else (self.source, None)

    def describe(self, error: BaseException) -> dict[str, Any]:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            places.append((error.filename, error.lineno))
        file, line = next((place for place in reversed(places) if place[0] in self.files), self.place)
        if isinstance(error, DefinitionError):
            return {"file": file, "line": line, "cause": error.cause, "remedy": error.remedy}
        return {"file": file, "line": line, "cause": summary(error), "missing": _missing_module(error)}


def _missing_module(error: BaseException | None) -> str | None:
    """The module whose absence began it all, since packages wrap that error in advice of their own."""
    missing = None
    while isinstance(error, ImportError):
        attribute = getattr(error, "name_from", None)
        missing = (f"{error.name}.{attribute}" if attribute else error.name) or missing
        error = error.__cause__ or error.__context__
    return missing
