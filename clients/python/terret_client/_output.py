"""The schema that a run's answer must fit, and the value that the answer becomes."""

import json
from collections.abc import Mapping
from typing import Any, Generic, cast

from typing_extensions import TypeVar

from ._error import TerretError, unanswered
from .types import Ending

Answer = TypeVar("Answer", default=Any)


class Output(Generic[Answer]):
    def __init__(self, schema: type[Answer] | Mapping[str, Any] | None) -> None:
        if schema is None or isinstance(schema, Mapping):
            self._adapter = None
            self.json_schema = None if schema is None else dict(schema)
        else:
            # Imported here, since only a caller who gives a type needs to have it.
            from pydantic import TypeAdapter

            self._adapter = TypeAdapter(schema)
            self.json_schema = self._adapter.json_schema()

    def answer_of(self, outcome: Ending) -> Answer:
        if outcome["status"] != "answered":
            raise unanswered(outcome)
        if self._adapter is None:
            return cast(Answer, outcome["answer"])
        try:
            # As JSON, so that even a strict model takes a date that is written as text.
            return self._adapter.validate_json(json.dumps(outcome["answer"]))
        except ValueError as error:
            raise TerretError("bad_answer", f"the answer does not fit its type: {error}", outcome=outcome) from error
