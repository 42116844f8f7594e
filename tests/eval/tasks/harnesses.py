"""Gives one task to one harness, in a folder and a process of its own."""

import inspect
import json
import os
import subprocess
import sys
import typing
from pathlib import Path

from stage import MOST_REQUESTS

HERE = Path(__file__).resolve().parent
BENCHMARK_PEERS = HERE.parent.parent / "bench/peers"
# Each is a way to call tools, and a mode.
TERRET = {
    "terret": ("code", "balanced"),
    "terret-fast": ("code", "fast"),
    "terret-accurate": ("code", "accurate"),
    "terret-native": ("native", "balanced"),
    "terret-native-fast": ("native", "fast"),
    "terret-native-accurate": ("native", "accurate"),
}
PEERS = ["smolagents", "cuga"]
NAMES = [*TERRET, "plain", *PEERS]

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_PLUGIN = """from terret import Failure, context, http, tool


def remote(name, arguments):
    reply = http.post(f"{context().config['url']}/tools/{name}", json=arguments).json()
    if "error" in reply:
        raise Failure(reply["code"], reply["error"])
    return reply["data"]

"""
_CONFIG = """instructions = {instructions}
mode = "{mode}"
limits.steps = {steps}

[model]
base_url = "{url}/v1"
name = "smollm"
tool_calling = "{tool_calling}"
context_window = 8192
stall_seconds = 3600

[plugins.api]
http = ["{host}"]
config = {{ url = "{url}" }}
"""


def attempt(harness, task, stage, folder, target):
    """Gives the answer, which is empty if there was none. What the harness printed is left in `log.txt`."""
    with open(folder / "log.txt", "w") as log:
        if harness in TERRET:
            return _with_terret(harness, task, stage, folder, log)
        python = target / "rivals" / harness / "bin/python" if harness in PEERS else sys.executable
        return _with_driver(python, HERE / f"drivers/with_{harness}.py", task, stage, folder, log)


def install(harness, target):
    if harness in PEERS:
        subprocess.run(["sh", BENCHMARK_PEERS / "install.sh", target / "rivals", harness], check=True)


def _with_terret(harness, task, stage, folder, log):
    tool_calling, mode = TERRET[harness]
    config = _CONFIG.format(
        instructions=json.dumps(stage.world.instructions),
        mode=mode,
        steps=MOST_REQUESTS,
        tool_calling=tool_calling,
        url=stage.url,
        host=stage.url.removeprefix("http://"),
    )
    (folder / "agent.toml").write_text(config)
    (folder / "plugins").mkdir()
    stubs = (f"@tool(read_only={tool.read_only})\n{_stub(tool)}" for tool in stage.world.tools())
    (folder / "plugins/api.py").write_text(_PLUGIN + "\n".join(stubs))
    command = [os.environ["TERRET_PROGRAM"], "run", task.request]
    env = {name: value for name, value in os.environ.items() if name in ("HOME", "TERRET_CACHE", "XDG_CACHE_HOME")}
    finished = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=log, text=True)
    return finished.stdout.strip() if finished.returncode == 0 else ""


def _with_driver(python, driver, task, stage, folder, log):
    tools = stage.world.tools()
    described = {
        "request": task.request,
        "instructions": stage.world.instructions,
        "today": f"{stage.world.today:%A, %Y-%m-%d}",
        "url": stage.url,
        "steps": MOST_REQUESTS,
        "tools": [_spec(tool) for tool in tools],
    }
    (folder / "task.json").write_text(json.dumps(described))
    (folder / "stubs.py").write_text("\n".join(_stub(tool) for tool in tools))
    env = {"HOME": str(folder), "PATH": os.environ["PATH"], "PYTHONPATH": str(BENCHMARK_PEERS)}
    subprocess.run([python, driver], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    answer = folder / "answer.txt"
    return answer.read_text() if answer.exists() else ""


def _stub(tool):
    """The source of a function that looks like the tool, and calls it on the stage."""
    name = tool.__name__
    return f'def {name}{inspect.signature(tool)}:\n    """{tool.__doc__}"""\n    return remote("{name}", locals())\n'


def _spec(tool):
    properties, required = {}, []
    for name, parameter in inspect.signature(tool).parameters.items():
        kind = next(iter(typing.get_args(parameter.annotation)), parameter.annotation)
        properties[name] = {"type": _JSON_TYPES[kind]}
        if parameter.default is parameter.empty:
            required.append(name)
        elif parameter.default is not None:
            properties[name]["default"] = parameter.default
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": tool.__name__, "description": tool.__doc__, "parameters": parameters}
