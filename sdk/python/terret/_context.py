"""The circumstances of the current call."""

import json
from dataclasses import dataclass, field, fields
from typing import Any

from . import _host


@dataclass(frozen=True)
class Context:
    """Who is calling, and how the app has configured this plugin.

    Attributes:
        id: The same when a run resumes, so fit for an idempotency key.
        agent: The agent's name.
        user: The user's name.
        thread: The conversation's id.
        run: The run's id.
        config: The `config` of the plugin's table in `agent.toml`, and of a policy's file over that.
        request: In a policy: the user's request.
        policy: In a policy: its name, since several files can name one plugin.
        metadata: What the run's caller said of it. It is the caller's claim, and the model never sees it.
        roles: The user's roles, when the run began.
    """

    id: str = ""
    agent: str = ""
    user: str = ""
    thread: str = ""
    run: str = ""
    config: dict[str, Any] = field(default_factory=dict)
    request: str = ""
    policy: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    roles: list[str] = field(default_factory=list)


def context() -> Context:
    """The circumstances of the current call."""
    given = json.loads(_host.current.context())
    return Context(**{known.name: given[known.name] for known in fields(Context) if given.get(known.name) is not None})
