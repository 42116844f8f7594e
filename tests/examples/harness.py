"""Runs the real program on the examples and the standard plugins, against stand-ins for their APIs on loopback."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import tomlkit

ROOT = Path(__file__).resolve().parents[2]
PROGRAM, GUESTS, CACHE = (Path(os.environ[f"TERRET_{name}"]) for name in ("PROGRAM", "GUESTS", "CACHE"))
# No server can have this port.
NOWHERE = "http://127.0.0.1:0"
# Where every run of the program starts from, so that it finds no model of the developer's and downloads none.
OFFLINE = {"TERRET_CACHE": str(CACHE), "OLLAMA_HOST": NOWHERE, "HF_HUB_OFFLINE": "1"}


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: str
    at: float


class StandIn:
    """`respond(request)` gives a body, or (status, body), or (status, body, headers). A body may be JSON's value."""

    def __init__(self, respond):
        self.respond, self.requests = respond, []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(
                    self.command, url.path, dict(parse_qsl(url.query)), headers, body.decode(), time.time()
                )
                stand_in.requests.append(request)
                reply = stand_in.respond(request)
                self.answer(*reply if isinstance(reply, tuple) else (200, reply))

            do_POST = do_GET

            def answer(self, status, body, headers=None):
                kind = "text/html" if isinstance(body, str | bytes) else "application/json"
                body = (
                    body if isinstance(body, bytes) else (body if isinstance(body, str) else json.dumps(body)).encode()
                )
                self.send_response(status)
                own = {"content-type": kind, "content-length": len(body), "connection": "close"}
                for name, value in {**own, **(headers or {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()


def streamed(text):
    """A stand-in's reply as a model that speaks chat completions."""
    choice = {"delta": {"content": text}, "finish_reason": "stop"}
    stream = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
    return 200, stream, {"content-type": "text/event-stream"}


class App:
    def __init__(self, folder):
        self.folder, self.variables = folder, {}

    def configure(self, plugin, **env):
        """Sets a plugin's variables, such as its base URLs, and grants it loopback and no other host."""
        file = self.folder / "agent.toml"
        config = tomlkit.parse(file.read_text())
        table = config["plugins"][plugin]
        table["env"] = {**table.get("env", {}), **env}
        table["http"] = ["127.0.0.1"]
        if "secrets" in table:
            table["secrets"] = {name: ["127.0.0.1"] for name in table["secrets"]}
        file.write_text(tomlkit.dumps(config))

    def grant_secret(self, plugin, name, value):
        """Sets a secret, and lets the plugin send it to loopback."""
        file = self.folder / "agent.toml"
        config = tomlkit.parse(file.read_text())
        config["plugins"][plugin]["secrets"] = {**config["plugins"][plugin].get("secrets", {}), name: ["127.0.0.1"]}
        file.write_text(tomlkit.dumps(config))
        self.variables[name] = value

    def write_replies(self, file, replies):
        """A recording that holds only a model's replies."""
        (self.folder / file).write_text(json.dumps({"version": 1, "replies": replies}))

    def keep_only_replies(self):
        """Takes all but the model's replies out of its recordings, so that its plugins really meet the stand-ins."""
        for file in self.folder.glob("tests/*.replies.json"):
            self.write_replies(file, json.loads(file.read_text())["replies"])

    def terret(self, *arguments):
        """With none of the developer's own variables, so that no test can reach a real provider."""
        env = OFFLINE | {"PATH": str(PROGRAM.parent)}
        command = [PROGRAM, *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=env | self.variables, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    def call(self, tool, **arguments):
        """The envelope."""
        finished = self.terret("call", tool, json.dumps(arguments), "--thread", "t")
        assert finished.stdout, finished.stderr
        return json.loads(finished.stdout)


class Case(unittest.TestCase):
    def stand_in(self, respond):
        stand_in = StandIn(respond)
        self.addCleanup(stand_in.server.server_close)
        self.addCleanup(stand_in.server.shutdown)
        return stand_in

    def standard(self, plugin):
        """An app with one standard plugin, and the grants that its manifest asks for."""
        app = self._empty()
        grants = tomlkit.parse((ROOT / "plugins" / plugin / "plugin.toml").read_text()).unwrap().get("grants", {})
        (app.folder / "agent.toml").write_text(tomlkit.dumps({"instructions": "Test.", "plugins": {plugin: grants}}))
        for folder in grants.get("read", []):
            (app.folder / folder).mkdir(exist_ok=True)
        return self._stock(app)

    def example(self, name):
        app = self._empty()
        shutil.copytree(ROOT / "examples" / name, app.folder, dirs_exist_ok=True)
        return self._stock(app)

    def passes_its_cases(self, app):
        finished = app.terret("test")
        self.assertEqual(finished.returncode, 0, finished.stdout + finished.stderr)

    def _empty(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return App(Path(folder.name))

    def _stock(self, app):
        """Adds the Rust components, and takes every real host out of the grants."""
        for config in app.folder.rglob("agent.toml"):
            (config.parent / "plugins").mkdir(exist_ok=True)
            for plugin, grants in tomlkit.parse(config.read_text()).get("plugins", {}).items():
                if (GUESTS / f"{plugin}.wasm").exists():
                    shutil.copy(GUESTS / f"{plugin}.wasm", config.parent / "plugins")
                if "http" in grants:
                    App(config.parent).configure(plugin)
        return app
