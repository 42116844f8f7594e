"""The real program, serving a copy of `tests/clients/app`, at an address that it keeps through a restart."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from model import PATIENCE

ROOT = Path(__file__).resolve().parents[3]
PROGRAM, GUESTS, CACHE = (Path(os.environ[f"TERRET_{name}"]) for name in ("PROGRAM", "GUESTS", "CACHE"))


def wait_until(what, condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)


class Server:
    def __init__(self, model, additions=None, flags=(), **variables):
        """`additions` is text to append to the app's files, by their paths."""
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self._temporary.name)
        shutil.copytree(ROOT / "tests/clients/app", self.folder, dirs_exist_ok=True)
        for name in ("out", "plugins"):
            (self.folder / name).mkdir()
        (self.folder / "out/payments").touch()
        shutil.copy(GUESTS / "kit.wasm", self.folder / "plugins")
        for path, text in (additions or {}).items():
            with open(self.folder / path, "a") as file:
                file.write(text)
        self._flags = flags
        own = {"TERRET_CACHE": str(CACHE), "HF_HUB_OFFLINE": "1", "OPENAI_BASE_URL": model.url, "LLM_MODEL": "mock"}
        self._env = own | variables
        self.url = "http://127.0.0.1:0"

    def start(self):
        log = self.folder / "out/log"
        command = [PROGRAM, "serve", "--listen", self.url.removeprefix("http://"), *self._flags]
        with open(log, "w") as stderr:
            self.process = subprocess.Popen(command, cwd=self.folder, env=self._env, stderr=stderr)

        def is_listening():
            assert self.process.poll() is None, log.read_text()
            return "\n" in log.read_text().partition("listening on ")[2]

        wait_until("the server listens", is_listening)
        self.url = log.read_text().partition("listening on ")[2].split()[0]

    def kill(self):
        """With SIGKILL."""
        self.process.kill()
        self.process.wait()

    def payments(self):
        return (self.folder / "out/payments").read_text()

    def close(self):
        self.kill()
        self._temporary.cleanup()
