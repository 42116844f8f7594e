"""A model that speaks chat completions on loopback, and can stop in the middle of a reply."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PATIENCE = 120


@dataclass
class Call:
    name: str
    arguments: dict


class Gate:
    """A step that holds the rest of its reply back until the test opens it."""

    def __init__(self):
        self.reached = threading.Event()
        self.opened = threading.Event()

    def wait_until_reached(self):
        assert self.reached.wait(PATIENCE), "the model was not asked"


class Model:
    """Each reply is a list of steps: text, calls and gates. `None`, or the end of the script, refuses the request."""

    def __init__(self, replies):
        self.replies = replies
        self.requests = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                model.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                # The tests kill the server that is listening.
                with suppress(ConnectionError):
                    model._reply(self, len(model.requests))

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def told(self, number):
        """The messages of a request, counted from 0, as one text."""
        return json.dumps(self.requests[number]["messages"], ensure_ascii=False)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, handler, number):
        steps = self.replies[number - 1] if number <= len(self.replies) else None
        handler.send_response(400 if steps is None else 200)
        handler.send_header("content-type", "application/json" if steps is None else "text/event-stream")
        handler.end_headers()
        if steps is None:
            handler.wfile.write(b'{"error": {"message": "The mock refuses."}}')
            return
        for choice in _choices(steps, number):
            handler.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        handler.wfile.write(b"data: [DONE]\n\n")


def _choices(steps, number):
    for index, step in enumerate(steps):
        if isinstance(step, Gate):
            step.reached.set()
            step.opened.wait(PATIENCE)
        elif isinstance(step, Call):
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": index, "id": f"call_{number}_{index}", "type": "function", "function": function}
            yield {"delta": {"tool_calls": [call]}}
        else:
            yield {"delta": {"content": step}}
    has_calls = any(isinstance(step, Call) for step in steps)
    yield {"delta": {}, "finish_reason": "tool_calls" if has_calls else "stop"}
