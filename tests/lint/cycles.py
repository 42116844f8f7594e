"""Fails if some of a crate's files depend on one another in a circle.

A file depends on the file that defines each thing that it names through `crate::`, `super::` or a child module.
Re-exports are followed to the definition, and tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]

USE = re.compile(r"^\s*(pub(?:\([a-z]+\))? )?use ([^;]+);", re.MULTILINE)
INLINE_PATH = re.compile(r"(?<![\w:])[a-z_]+(?:::\w+)+")


def code_of(file: Path) -> str:
    without_tests = re.split(r"^#\[cfg\(test\)\]\nmod \w+ \{", file.read_text(), flags=re.MULTILINE)[0]
    return re.sub(r"^\s*//.*", "", without_tests, flags=re.MULTILINE)


def expand(tree: str) -> Iterator[ModulePath]:
    """The paths in a `use` tree, such as `a::{b, c::{d, e}}`."""
    innermost = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if innermost is None:
        for item in filter(str.strip, tree.split(",")):
            yield tuple(part for part in item.split(" as ")[0].strip().split("::") if part != "self")
        return
    items = [innermost[1] + item.strip() for item in innermost[2].split(",") if item.strip()]
    yield from expand(tree[: innermost.start()] + ",".join(items) + tree[innermost.end() :])


class Crate:
    def __init__(self, root: Path) -> None:
        self.files: dict[ModulePath, Path] = {}
        for file in sorted(root.rglob("*.rs")):
            parts = file.relative_to(root).with_suffix("").parts
            if parts[0] != "bin":
                self.files[parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts] = file

    def definition(self, module: ModulePath, path: ModulePath) -> ModulePath | None:
        """The module that defines what a path names, if that is in this crate."""
        if path[0] not in ("crate", "super") and (*module, path[0]) not in self.files:
            return None
        for name in path:
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif (*module, name) in self.files:
                module = (*module, name)
            else:
                imported = next((used for used in self.imports(module) if used[-1] == name), None)
                return module if imported is None else self.definition(module, imported)
        return module

    def imports(self, module: ModulePath) -> list[ModulePath]:
        return [path for _, tree in USE.findall(code_of(self.files[module])) for path in expand(tree)]

    def dependencies(self, module: ModulePath) -> set[Path]:
        code = code_of(self.files[module])
        body = USE.sub("", code)
        # What a file only passes on is no dependency of its own.
        used = [path for path in self.imports(module) if re.search(rf"\b{re.escape(path[-1])}\b(?!;)", body)]
        used += [tuple(path.split("::")) for path in INLINE_PATH.findall(body)]
        defining = {self.definition(module, path) for path in used}
        return {self.files[other] for other in defining if other is not None and other != module}

    def cycle(self) -> list[Path]:
        graph = {file: self.dependencies(module) for module, file in self.files.items()}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []


def main() -> int:
    roots = [*Path("host").glob("*/src"), Path("host/terret/src/bin/terret")]
    cycles = [cycle for root in sorted(roots) if (cycle := Crate(root).cycle())]
    for cycle in cycles:
        print("these files depend on one another:", " → ".join(map(str, cycle)), file=sys.stderr)
    return 1 if cycles else 0


if __name__ == "__main__":
    sys.exit(main())
