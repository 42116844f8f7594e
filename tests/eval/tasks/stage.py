"""The server that a harness talks to during one attempt: the task's tools, and a meter in front of the model.

Every harness goes through it, so all have the same tools, the same limits and the same count of tokens.
"""

import json
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from domains.world import ApiError

MOST_REQUESTS = 25
REPLY_TOKENS = 512
# A harness that has had this many tokens written for one task gets no more replies.
WRITTEN_TOKENS = 1200

_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Stage(ThreadingHTTPServer):
    daemon_threads = False

    def __init__(self, world, model_url):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.world = world
        self.model_url = model_url
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exchanges = []
        self.calls = []
        # The model's server was not there, so the attempt says nothing of the harness.
        self.outage = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def tokens(self, kind):
        return sum(exchange[kind] for exchange in self.exchanges)

    def call(self, name, arguments):
        self.calls.append([name, arguments])
        tools = {tool.__name__: tool for tool in self.world.tools()}
        try:
            return {"data": tools[name](**arguments)}
        except ApiError as error:
            return {"code": error.code, "error": str(error)}
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            return {"code": "bad_input", "error": f"The request is not valid: {error}"}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        """The transcript is the log."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        stage = self.server
        if self.path.startswith("/tools/"):
            self.answer(200, stage.call(self.path.removeprefix("/tools/"), body))
        elif not self.path.endswith("/chat/completions"):
            self.answer(404, {"error": {"message": "only chat completions are served"}})
        elif len(stage.exchanges) >= MOST_REQUESTS or stage.tokens("output") >= WRITTEN_TOKENS:
            self.answer(400, {"error": {"message": "the evaluation's budget for this task is spent"}})
        else:
            self.ask_model(body)

    def answer(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def ask_model(self, body):
        body.pop("max_completion_tokens", None)
        # llama.cpp then counts in every piece of a stream, so one that is left early is counted too.
        body |= {"temperature": 0, "max_tokens": REPLY_TOKENS, "timings_per_token": True}
        exchange = {"messages": body["messages"], "reply": "", "input": 0, "output": 0}
        self.server.exchanges.append(exchange)
        url = f"{self.server.model_url}/chat/completions"
        request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
        try:
            response = _OPENER.open(request)
        except urllib.error.HTTPError as refusal:
            return self.answer(refusal.status, json.load(refusal))
        except OSError as error:
            self.server.outage = error
            return self.answer(400, {"error": {"message": str(error)}})
        with response, suppress(BrokenPipeError, ConnectionResetError):
            self.send_response(200)
            self.send_header("content-type", response.headers["content-type"])
            self.end_headers()
            for line in response:
                _note(exchange, line.removeprefix(b"data: "))
                self.wfile.write(line)


def _note(exchange, payload):
    if not payload.startswith(b"{"):
        return
    piece = json.loads(payload)
    if timings := piece.get("timings"):
        exchange["input"] = timings["cache_n"] + timings["prompt_n"]
        exchange["output"] = timings["predicted_n"]
    for choice in piece.get("choices", []):
        message = choice.get("delta") or choice.get("message") or {}
        exchange["reply"] += message.get("content") or ""
        for call in message.get("tool_calls") or []:
            exchange["reply"] += call["function"].get("name", "") + call["function"].get("arguments", "")
