"""`@policy`: what a custom policy is shown, and what it can say."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Literal

from ._encode import to_json
from ._failure import DefinitionError, Failure, only_failures
from ._tool import Function, awaited


@dataclass
class Input:
    """The user's request, or one of its variables, before any model sees it."""

    text: str


@dataclass
class ToolCall:
    """A validated call, before it runs. A replacement cannot change its tool."""

    tool: str
    arguments: dict[str, Any]


@dataclass
class ToolResult:
    """Any outcome of a call, denials included, before the planner sees it.

    Attributes:
        result: The envelope.
        ran: Whether the tool was started, or may have been.
        succeeded: Whether the tool itself succeeded, whatever earlier policies have made of `result`.
    """

    tool: str
    arguments: dict[str, Any]
    result: dict[str, Any]
    ran: bool = True
    succeeded: bool = True


@dataclass
class Answer:
    """The answer, before the user sees it.

    Attributes:
        value: The value given to `final_answer`, unless that was text.
    """

    text: str
    value: Any = None


Subject = Input | ToolCall | ToolResult | Answer


@dataclass(frozen=True)
class Allow:
    """The policy has no objection."""


@dataclass(frozen=True)
class Deny:
    """Refuse, with this reason."""

    reason: str


@dataclass(frozen=True)
class Ask:
    """Wait for a person, who is shown this question."""

    question: str


@dataclass(frozen=True)
class Replace:
    """Go on with this subject instead."""

    subject: Subject


Verdict = Allow | Deny | Ask | Replace

Stage = Literal["input", "tool-call", "tool_call", "tool-result", "tool_result", "answer"]
SUBJECTS: dict[str, type[Subject]] = {
    "input": Input,
    "tool-call": ToolCall,
    "tool-result": ToolResult,
    "answer": Answer,
}


@dataclass(frozen=True)
class Policy:
    function: Callable[..., Any]
    stages: list[str]

    def check(self, stage: str, subject: str) -> Verdict:
        """Raises nothing but `Failure`."""
        with only_failures():
            kind, given = SUBJECTS[stage], json.loads(subject)
            known = {field.name: given[field.name] for field in fields(kind) if field.name in given}
            verdict = awaited(self.function(kind(**known)))
            match verdict:
                case Allow() | Deny(str()) | Ask(str()):
                    return verdict
                case Replace(replacement) if isinstance(replacement, kind):
                    return verdict
            expected = f"Allow(), Deny(reason), Ask(question) or Replace({kind.__name__})"
            raise Failure("bad_output", f"The policy returned {verdict!r}, not {expected}.")


registered: list[Policy] = []


def policy(*stages: Stage) -> Callable[[Function], Function]:
    """Makes a function the plugin's custom policy. It takes a `Subject` and returns a `Verdict`.

    A failure or any other exception counts as a denial.

    Args:
        stages: Where it is asked: any of `input`, `tool-call`, `tool-result` and `answer`.
    """
    names = list(dict.fromkeys(str(stage).replace("_", "-") for stage in stages))
    if not names or not all(name in SUBJECTS for name in names):
        raise DefinitionError(
            "@policy needs the stages at which to ask it",
            'name any of "input", "tool-call", "tool-result" and "answer", as in @policy("tool-call")',
        )

    def register(function: Function) -> Function:
        registered.append(Policy(function, names))
        return function

    return register


def subject_json(subject: Subject) -> str:
    """A subject as the host reads it, where an answer of text alone has no `value`."""
    bare = isinstance(subject, Answer) and subject.value is None
    return to_json({"text": vars(subject)["text"]} if bare else subject, "The replacement")
