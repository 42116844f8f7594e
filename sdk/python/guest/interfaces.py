"""The WIT's `tools` and `policy`, over whatever the source has registered."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import terret_plugin_types as types

from terret import Ask, Deny, Failure, Replace, _policy, _tool


class Tools:
    def list_tools(self) -> list[Any]:
        return [
            exports.tools.Tool(
                tool.name,
                tool.listing["description"],
                json.dumps(tool.listing["input_schema"]),
                tool.listing["output_schema"] and json.dumps(tool.listing["output_schema"]),
                json.dumps(tool.annotations),
            )
            for tool in _tool.registered
        ]

    def call_tool(self, name: str, arguments: str) -> Any:
        return _answer(lambda: _tool.find(name).call(arguments))


class Policy:
    def stages(self) -> list[str]:
        return _policy.registered[0].stages if _policy.registered else []

    def check(self, stage: str, subject: str) -> Any:
        return _answer(lambda: _verdict(_policy.registered[0].check(stage, subject)))


def _verdict(verdict: _policy.Verdict) -> Any:
    match verdict:
        case Deny(reason):
            return exports.policy.Verdict_Deny(reason)
        case Ask(question):
            return exports.policy.Verdict_Ask(question)
        case Replace(subject):
            return exports.policy.Verdict_Replace(_policy.subject_json(subject))
    return exports.policy.Verdict_Allow()


def _answer(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except Failure as failure:
        raise Err(types.Failure(failure.code, failure.message)) from None
    except KeyboardInterrupt:
        raise Err(types.Failure("crashed", "KeyboardInterrupt")) from None
    finally:
        # The instance is dropped without the interpreter ever exiting.
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
