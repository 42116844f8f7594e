"""Reads one file without running it: what it imports, and which of the SDK's decorators it uses."""

import ast
import sys
import warnings
from dataclasses import dataclass
from pathlib import PurePosixPath

from .problem import Problem, place

_CATCHES_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError"}
_READS_ENVIRONMENT = {"os.getenv", "os.environ.get", "os.environ.copy"}
_EXPORTS = {"terret.tool": "tools", "terret.policy": "policy"}


@dataclass(frozen=True)
class Import:
    module: str
    # The names after `from module import`, which may be modules too.
    names: tuple[str, ...]
    file: str
    line: int
    # The code catches its failure.
    optional: bool

    @property
    def place(self) -> str:
        return place(self.file, self.line)

    @property
    def candidates(self) -> list[str]:
        return [self.module, *(f"{self.module}.{name}" for name in self.names)]


def read(content: bytes, file: str) -> tuple[list[Import], set[str]]:
    """The file's imports, and the exports that it seems to define. `file` is relative to the source's folder."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(content, file)
    except SyntaxError as error:
        shown = f"{error.text.strip()}\n" if error.text and error.text.strip() else ""
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise Problem(f"{place(file, error.lineno)}: {error.msg}", f"{shown}make it valid Python {version}") from None
    except ValueError as error:
        raise Problem(f"{file}: {error}", "save it as UTF-8 text") from None
    reader = _Reader(file)
    reader.visit(tree)
    return reader.imports, reader.exports


class _Reader(ast.NodeVisitor):
    def __init__(self, file: str) -> None:
        self.file = file
        self.imports: list[Import] = []
        self.exports: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.optional = False
        self.at_build_time = True

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self.imports.append(Import(alias.name, (), self.file, node.lineno, self.optional))
            if alias.asname:
                self.aliases[alias.asname] = alias.name

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        package = PurePosixPath(self.file).parent.parts
        if node.level > len(package):
            raise Problem(
                f"{place(self.file, node.lineno)}: a relative import needs a package, and a plugin's folder is not one",
                "import a sibling by its name, as in `import _shared`",
            )
        base = package[: len(package) - node.level + 1] if node.level else ()
        module = ".".join([*base, *filter(None, [node.module])])
        names = tuple(alias.name for alias in node.names if alias.name != "*")
        self.imports.append(Import(module, names, self.file, node.lineno, self.optional))
        self.aliases.update((alias.asname or alias.name, f"{module}.{alias.name}") for alias in node.names)
        if module == "terret" and not names:
            self.aliases.update(tool="terret.tool", policy="terret.policy")

    def visit_If(self, node: ast.If) -> None:
        never = self.dotted(node.test) == "typing.TYPE_CHECKING" or ast.unparse(node.test) == "__name__ == '__main__'"
        for child in node.orelse if never else ast.iter_child_nodes(node):
            self.visit(child)

    def visit_Try(self, node: ast.Try) -> None:
        caught = {self.dotted(name) for handler in node.handlers if handler.type for name in ast.walk(handler.type)}
        before = self.optional
        # A fallback in a handler may never run either.
        self.optional = before or bool(caught & _CATCHES_IMPORT_ERROR)
        self.generic_visit(node)
        self.optional = before

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for child in [*node.decorator_list, node.args]:
            self.visit(child)
        self.visit_body(node.body)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.visit_body([ast.Expr(node.body)])

    def visit_body(self, body: list[ast.stmt]) -> None:
        before, self.at_build_time = self.at_build_time, False
        for statement in body:
            self.visit(statement)
        self.at_build_time = before

    def visit_Name(self, node: ast.Name | ast.Attribute) -> None:
        if export := _EXPORTS.get(self.dotted(node)):
            self.exports.add(export)
        self.generic_visit(node)

    visit_Attribute = visit_Name

    def visit_Call(self, node: ast.Call) -> None:
        called = self.dotted(node.func)
        if called in _READS_ENVIRONMENT:
            self.reads_environment(node)
        match called, node.args:
            case "importlib.import_module" | "__import__", [ast.Constant(str(module))] if module[:1] not in ".":
                self.imports.append(Import(module, (), self.file, node.lineno, self.optional))
        self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if self.dotted(node.value) == "os.environ" and isinstance(node.ctx, ast.Load):
            self.reads_environment(node)
        self.generic_visit(node)

    def reads_environment(self, node: ast.expr) -> None:
        if self.at_build_time:
            raise Problem(
                f"{place(self.file, node.lineno)}: this reads a variable at the module's top, before any is granted",
                "read it inside the tool",
            )

    def dotted(self, node: ast.AST) -> str:
        """The full name behind an expression such as `env.get`, or nothing."""
        if isinstance(node, ast.Attribute):
            return f"{self.dotted(node.value)}.{node.attr}"
        return self.aliases.get(node.id, node.id) if isinstance(node, ast.Name) else ""
