"""What a peer's driver is given: `task.json` and `stubs.py` in its working folder."""

import json
import runpy
import urllib.request
from pathlib import Path
from types import SimpleNamespace

TASK = SimpleNamespace(**json.loads(Path("task.json").read_text()))
# Terret tells its model the date, so the others are told it too.
REQUEST = f"{TASK.request}\n\nToday is {TASK.today}."
# On a small machine the model may take minutes to read a long prompt. No peer may lose a task to that.
PATIENCE_SECONDS = 3600


def post(path, body):
    request = urllib.request.Request(TASK.url + path, json.dumps(body).encode(), {"content-type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def remote(name, arguments):
    reply = post(f"/tools/{name}", arguments)
    if "error" in reply:
        raise RuntimeError(f"{reply['code']}: {reply['error']}")
    return reply["data"]


def functions():
    stubs = runpy.run_path("stubs.py", {"remote": remote})
    return [stubs[tool["name"]] for tool in TASK.tools]


def give(answer):
    Path("answer.txt").write_text(str(answer))
