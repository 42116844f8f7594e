"""Gets the OpenAPI document from a binary, and puts it in a form from which generators make readable types."""

import json
import os
import subprocess
import tempfile
import textwrap
import urllib.request
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

SCHEMAS = "#/components/schemas/"
DESCRIPTION_COLUMNS = 90


def read_document(program: Path) -> Schema:
    """Serves an empty app, with none of the developer's variables, so that it reaches no provider."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "agent.toml").write_text('instructions = "Wait."\n')
        cache = os.environ.get("TERRET_CACHE", f"{folder}/cache")
        # No server can have port 0.
        env = {"TERRET_CACHE": cache, "HF_HUB_OFFLINE": "1", "OLLAMA_HOST": "http://127.0.0.1:0"}
        command = [str(program), "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as server:
            try:
                return _fetch(f"{_address_of(server)}/openapi.json")
            finally:
                server.kill()


def with_named_events(document: Schema) -> Schema:
    """Only the schemas, with one for each type of event. Generators would number those, and lose the shared fields."""
    schemas = dict(document["components"]["schemas"])
    event = schemas["Event"]
    references = []
    for variant in event["oneOf"]:
        base = schemas[variant["$ref"].removeprefix(SCHEMAS)] if "$ref" in variant else {}
        kind = variant["properties"]["type"]["const"]
        name = kind.title().replace("_", "") + "Event"
        own_properties = variant["properties"] | base.get("properties", {})
        shared_properties = {key: value for key, value in event["properties"].items() if key not in own_properties}
        schemas[name] = {
            "type": "object",
            "description": variant.get("description", ""),
            "properties": own_properties | shared_properties,
            "required": variant["required"] + base.get("required", []),
        }
        references.append({"$ref": SCHEMAS + name})
    schemas["Event"] = {"description": event["description"], "oneOf": references}
    return {"openapi": document["openapi"], "info": document["info"], "paths": {}, "components": {"schemas": schemas}}


def _address_of(server: "subprocess.Popen[str]") -> str:
    log = ""
    for line in server.stderr or []:
        if "listening on" in line:
            return line.split()[-1]
        log += line
    raise SystemExit(f"error: the server did not start\n{log}")


def _with_wrapped_description(schema: Schema) -> Schema:
    """Descriptions become comments, which no formatter wraps."""
    description = schema.get("description")
    if not isinstance(description, str):
        return schema
    return schema | {"description": textwrap.fill(description, DESCRIPTION_COLUMNS)}


def _fetch(url: str) -> Schema:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(url, timeout=60) as response:
        document: Schema = json.load(response, object_hook=_with_wrapped_description)
    return document
