"""Keeps modules and their data in memory, so that a call can import what the build did not."""

import io
import os
import sys
import zlib
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from types import ModuleType
from typing import Any

STANDARD_LIBRARY = "/python"
# Large, and of no use in a sandbox with no screen.
_LEFT_OUT = {
    "_pyrepl",
    "curses",
    "ensurepip",
    "idlelib",
    "pydoc_data",
    "site-packages",
    "tkinter",
    "turtledemo",
    "venv",
}

_files: dict[str, bytes] = {}
_folders: dict[str, list[str]] = {}


def install(roots: list[str]) -> None:
    """From now on, modules come from memory: first the standard library's, then each root's."""
    for root in [STANDARD_LIBRARY, *roots]:
        for folder, children, names in os.walk(root):
            children[:] = [name for name in children if name != "__pycache__"]
            if root == STANDARD_LIBRARY:
                children[:] = [name for name in children if name not in _LEFT_OUT]
                names = [name for name in names if name.endswith(".py")]
            _folders[folder] = sorted(children + names)
            for name in names:
                with open(f"{folder}/{name}", "rb") as file:
                    _files[f"{folder}/{name}"] = zlib.compress(file.read())
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder([STANDARD_LIBRARY, *roots]))


def add(root: str, files: dict[str, bytes]) -> None:
    """Adds a root after the others, from files that are already in memory."""
    for relative, content in files.items():
        path = f"{root}/{relative}"
        _files[path] = zlib.compress(content, level=0)
        while path != root:
            path, name = os.path.split(path)
            _folders[path] = sorted({*_folders.get(path, []), name})
    next(finder for finder in sys.meta_path if isinstance(finder, _Finder)).roots.append(root)


def spec_of_file(name: str, root: str, relative: str) -> ModuleSpec:
    loader: Any = _Loader(root, relative)
    spec = ModuleSpec(name, loader, origin=f"{root}/{relative}")
    spec.has_location = True
    return spec


class _Finder:
    def __init__(self, roots: list[str]) -> None:
        self.roots = roots

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        for root in self.roots:
            if f"{root}/{stem}/__init__.py" in _files:
                package = spec_of_file(name, root, f"{stem}/__init__.py")
                package.submodule_search_locations = [f"{root}/{stem}"]
                return package
            if f"{root}/{stem}.py" in _files:
                return spec_of_file(name, root, f"{stem}.py")
        portions = [f"{root}/{stem}" for root in self.roots if f"{root}/{stem}" in _folders]
        if not portions:
            return None
        namespace = ModuleSpec(name, None)
        namespace.submodule_search_locations = portions
        return namespace


class _Loader:
    def __init__(self, root: str, relative: str) -> None:
        self.path = f"{root}/{relative}"
        # Tracebacks show the name that the author knows.
        self.shown = relative

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.get_data(self.path), self.shown, "exec", dont_inherit=True), vars(module))

    def get_source(self, name: str) -> str:
        return decode_source(self.get_data(self.path))

    def get_data(self, path: str) -> bytes:
        return _Resource(path).read_bytes()

    def get_resource_reader(self, name: str) -> "_Resource":
        return _Resource(os.path.dirname(self.path))


class _Resource:
    """A file or a folder, as `importlib.resources` sees one."""

    def __init__(self, path: str) -> None:
        self.path = os.path.normpath(path)
        self.name = os.path.basename(self.path)

    def files(self) -> "_Resource":
        return self

    def is_file(self) -> bool:
        return self.path in _files

    def is_dir(self) -> bool:
        return self.path in _folders

    def iterdir(self) -> Iterator["_Resource"]:
        return map(self.joinpath, _folders.get(self.path, []))

    def joinpath(self, *names: str) -> "_Resource":
        return _Resource(os.path.join(self.path, *names))

    __truediv__ = joinpath

    def read_bytes(self) -> bytes:
        if not self.is_file():
            raise FileNotFoundError(f"{self.name} is not in the component")
        return zlib.decompress(_files[self.path])

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        return io.TextIOWrapper(io.BytesIO(self.read_bytes()), encoding or "utf-8", errors).read()

    def open(self, mode: str = "r", encoding: str | None = None, **options: Any) -> io.IOBase:
        content = io.BytesIO(self.read_bytes())
        return content if "b" in mode else io.TextIOWrapper(content, encoding or "utf-8", **options)
