"""Runs the generators and formatters that `tests/peers` pins."""

import json
import subprocess
import sys
from pathlib import Path

from document import Schema

ROOT = Path(__file__).resolve().parents[2]
PYTHON_PROGRAMS = Path(sys.prefix) / "bin"
NODE_PROGRAMS = Path(sys.prefix).parent / "node_modules/.bin"
NOTICE = "The API's types. Made by clients/generate from the server's OpenAPI document, so do not edit them."

PYTHON_OPTIONS = [
    "--input-file-type=openapi",
    "--output-model-type=typing.TypedDict",
    "--target-python-version=3.10",
    "--enum-field-as-literal=all",
    "--strict-nullable",
    "--use-schema-description",
    "--no-use-closed-typed-dict",
    "--disable-future-imports",
    "--no-formatters",
    "--disable-warnings",
]
TYPESCRIPT_OPTIONS = [
    "--root-types",
    "--root-types-no-schema-prefix",
    "--default-non-nullable=false",
    "--empty-objects-unknown",
]


def python_types(document: Schema) -> str:
    header = f'--custom-file-header="""{NOTICE}"""'
    return format_python(_pipe([PYTHON_PROGRAMS / "datamodel-codegen", *PYTHON_OPTIONS, header], json.dumps(document)))


def typescript_types(document: Schema) -> str:
    source = _pipe([NODE_PROGRAMS / "openapi-typescript", *TYPESCRIPT_OPTIONS], json.dumps(document))
    _, _, without_header = source.partition("*/")
    return _pipe([NODE_PROGRAMS / "biome", "format", "--stdin-file-path=types.d.ts"], f"// {NOTICE}{without_header}")


def format_python(source: str) -> str:
    ruff = PYTHON_PROGRAMS / "ruff"
    # These sort the imports and write `yield from`, which asynchronous code cannot have.
    fixes = ["--select=I,UP028", "--fix-only", "--unsafe-fixes"]
    fixed = _pipe([ruff, "check", *fixes, "--quiet", "--no-cache", "-"], source)
    return _pipe([ruff, "format", "--no-cache", "-"], fixed)


def _pipe(command: list[str | Path], text: str) -> str:
    # From the root, so that the formatters find the project's settings.
    finished = subprocess.run(command, cwd=ROOT, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return finished.stdout
