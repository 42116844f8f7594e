"""Loads published OpenAPI descriptions, and counts the operations that become tools.

It calls no operation. Each path is a description, or a folder of them.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from jsonschema import Draft202012Validator, SchemaError

# No server can have this port.
NOWHERE = "http://127.0.0.1:0"


def descriptions(path: Path) -> list[Path]:
    found = path.rglob("*") if path.is_dir() else [path]
    return sorted(file for file in found if file.suffix in (".json", ".yaml", ".yml"))


def load(file: Path) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as app:
        table = f'[openapi.api]\nspec = {json.dumps(str(file.resolve()))}\nbase_url = "{NOWHERE}"\n'
        Path(app, "agent.toml").write_text(f'instructions = "You use an API."\n{table}', encoding="utf-8")
        command = [os.environ["TERRET_PROGRAM"], "tools", "--json", "--app", app]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True)


def has_valid_schemas(line: str) -> bool:
    tool = json.loads(line)
    try:
        for schema in (tool["input_schema"], tool.get("output_schema", {})):
            # Python's regular expressions are not JSON Schema's, so `pattern` is not checked.
            Draft202012Validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        print(f"  {tool['name']} has a schema that is not valid: {error.message[:200]}")
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask eval descriptions", description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+")
    for path in parser.parse_args().paths:
        files = descriptions(path)
        loaded = usable = operations = 0
        for file in files:
            result = load(file)
            tools = result.stdout.split("\n")[:-1]
            reasons = [line for line in result.stderr.splitlines() if line.startswith(("  ", "warning"))]
            for reason in reasons:
                print(f"  {file.name}: {reason.strip()}")
            loaded += "is left out" not in result.stderr
            usable += sum(map(has_valid_schemas, tools))
            operations += len(tools) + sum(reason.startswith("  api_") for reason in reasons)
        print(f"{path}: {loaded} of {len(files)} files load, and {usable} of their {operations} operations are usable")


if __name__ == "__main__":
    main()
