"""The client that MCP's conformance suite runs: an app with the suite's server, whose every tool is called."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TERRET, URL = sys.argv[1:]
ARGUMENTS = {"add_numbers": {"a": 2, "b": 3}, "valid_tool": {"region": "us-west1"}}


def terret(*arguments):
    return subprocess.run([TERRET, *arguments], cwd=app, stdout=subprocess.PIPE, text=True).stdout.splitlines()


with tempfile.TemporaryDirectory() as app:
    config = f'instructions = ""\n[mcp.suite]\nurl = "{URL}"\nprefix = ""\naccept_defaults = true\ntimeout = "10s"'
    Path(app, "agent.toml").write_text(config)
    names = [json.loads(line)["name"] for line in terret("tools", "--json")]
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")).get("toolCalls")
    for call in given or [{"name": name, "arguments": ARGUMENTS.get(name, {})} for name in names]:
        print(terret("call", call["name"], json.dumps(call["arguments"])))
