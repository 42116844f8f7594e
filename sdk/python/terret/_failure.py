"""How a tool says that it could not do its job."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class Failure(Exception):
    """A failure that the model can read and work around.

    Args:
        code: Short, stable and snake_case, such as `not_found`.
        message: One sentence for the model: what went wrong, and what might work instead.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = _encodable(code)
        self.message = _encodable(message)

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class DefinitionError(TypeError):
    """A tool or a policy is declared in a way that cannot work."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}\n  {remedy}")
        self.cause = cause
        self.remedy = remedy


@contextmanager
def only_failures() -> Iterator[None]:
    """Turns any other exception into the failure `crashed`, and prints its traceback from the author's code on."""
    try:
        yield
    except (Failure, KeyboardInterrupt):
        raise
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_next and frames.tb_frame.f_globals.get("__package__") == __package__:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        raise Failure("crashed", summary(error) + _hint_at_grants(error)) from None


def _hint_at_grants(error: BaseException) -> str:
    """In the sandbox, a folder that was not granted looks like one that does not exist."""
    if sys.platform != "wasi" or not isinstance(error, FileNotFoundError) or not isinstance(error.filename, str):
        return ""
    if os.path.isdir(os.path.dirname(error.filename) or "."):
        return ""
    return ". A plugin sees only the folders that agent.toml grants it, with `read` or `write`."


def summary(error: BaseException) -> str:
    """An exception's type and message."""
    name, message = type(error).__name__, str(error)
    return f"{name}: {message}" if message else name


def _encodable(text: object) -> str:
    # A lone surrogate cannot cross into the host.
    return str(text).encode(errors="backslashreplace").decode()
