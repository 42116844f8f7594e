"""Writes the clients' generated files: their types, from a binary's OpenAPI document, and the blocking Python client.

Run it with the Python that `cargo xtask test` installs, since the generators are installed beside that:

    target/peers/python/bin/python clients/generate target/debug/terret
"""

import argparse
import difflib
import sys
from pathlib import Path

from blocking import blocking_source
from document import read_document, with_named_events
from generators import format_python, python_types, typescript_types

CLIENTS = Path(__file__).resolve().parents[1]
PACKAGE = Path("python/terret_client")


def generate(program: Path) -> dict[Path, str]:
    """Each file's text, by its path among the clients."""
    document = with_named_events(read_document(program))
    files = {
        PACKAGE / "types.py": python_types(document),
        Path("typescript/types.d.ts"): typescript_types(document),
    }
    for source in sorted((CLIENTS / PACKAGE / "_async").glob("*.py")):
        files[PACKAGE / "_sync" / source.name] = format_python(blocking_source(source))
    return files


def difference(file: Path, wanted: str) -> str:
    found = file.read_text(encoding="utf-8") if file.exists() else ""
    return "".join(difflib.unified_diff(found.splitlines(True), wanted.splitlines(True), str(file), "generated"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the terret binary")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    options = parser.parse_args()
    files = generate(options.program.resolve())
    if not options.check:
        for path, text in files.items():
            (CLIENTS / path).parent.mkdir(exist_ok=True)
            (CLIENTS / path).write_text(text, encoding="utf-8")
        return 0
    differences = "".join(difference(CLIENTS / path, text) for path, text in files.items())
    if not differences:
        return 0
    print(differences, file=sys.stderr)
    print("error: the clients' generated files are stale; to write them again, run:", file=sys.stderr)
    print(f"  {sys.executable} {CLIENTS / 'generate'} {options.program}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
