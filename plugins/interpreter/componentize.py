"""Builds the interpreter: `python componentize.py FOLDER` leaves `interpreter.wasm` there, unless it is up to date.

The first time, it installs componentize-py into a virtual environment in that folder.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SDK = ROOT / "sdk/python"
WORLD = """package terret:python;

world embedded {
    include terret:script/interpreter;
    include terret:plugin/tool-plugin@1.0.0;
    include terret:plugin/policy-plugin@1.0.0;
    import wasi:http/outgoing-handler@0.2.9;
}
"""


def sources() -> dict[str, Path]:
    """By where each goes in the build's folder."""
    packages = {
        "terret": SDK / "terret",
        "terret_guest": SDK / "guest",
        "terret_builder": SDK / "builder",
        "terret_interpreter": HERE / "terret_interpreter",
    }
    found = {
        f"stage/{name}/{path.relative_to(folder).as_posix()}": path
        for name, folder in packages.items()
        for path in folder.rglob("*.py")
    }
    interfaces = [*SDK.glob("wit/*.wit"), ROOT / "wit/plugin.wit", ROOT / "host/sandbox/wit/interpreter.wit"]
    return found | {f"wit/deps/{path.name}": path for path in interfaces}


def digest(files: list[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(files))).hexdigest()


def toolchain(folder: Path) -> Path:
    """Gives its Python. The packages that go into the interpreter are in `folder/packages`."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    pins = [SDK / "toolchain.txt", HERE / "requirements.txt"]
    ready = folder / f"{digest(pins)}.ready"
    if not (ready.exists() and python.exists()):
        venv.create(folder, clear=True, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*install, "-r", pins[0]], check=True)
        subprocess.run([*install, "-r", pins[1], "--no-compile", "--target", folder / "packages"], check=True)
        ready.touch()
    return python


def componentize(folder: Path, out: Path) -> None:
    python = toolchain(folder)
    with tempfile.TemporaryDirectory(prefix="terret-") as temporary:
        work = Path(temporary)
        for place, original in sources().items():
            (work / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, work / place)
        shutil.copytree(folder / "packages", work / "stage/packages")
        (work / "wit/world.wit").write_text(WORLD)
        # Without an environment to search, componentize-py would offer every package on this computer.
        (work / "empty/lib/site-packages").mkdir(parents=True)
        command = [str(python), "-I", "-B", "-c", "import componentize_py; componentize_py.script()"]
        command += ["--quiet", "--wit-path", "wit", "--world", "embedded", "componentize", "terret_interpreter.exports"]
        command += ["--python-path", "stage", "--output", "built.wasm"]
        subprocess.run(command, cwd=work, env=os.environ | {"VIRTUAL_ENV": str(work / "empty")}, check=True)
        shutil.copyfile(work / "built.wasm", out)


def main(folder: Path) -> None:
    out = folder / "interpreter.wasm"
    stamp = folder / "interpreter.stamp"
    wanted = digest([*sources().values(), Path(__file__), SDK / "toolchain.txt", HERE / "requirements.txt"])
    if out.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    stamp.unlink(missing_ok=True)
    componentize(folder / "interpreter-toolchain", out)
    stamp.write_text(wanted)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
