"""One server on loopback that is both the scripted model and the MCP server of an episode."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from episodes import Episode, Suite
from pydantic_core import to_jsonable_python


class Stage(ThreadingHTTPServer):
    episode: Episode

    def __init__(self, suite: Suite) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.suite = suite
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def model_reply(self) -> str:
        call = self.episode.next_call()
        delta: dict[str, Any] = {"content": "Done."}
        if call:
            function = {"name": call.function, "arguments": json.dumps(to_jsonable_python(call.args))}
            delta = {"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}
        return f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"

    def mcp_reply(self, method: str, parameters: dict[str, Any]) -> dict[str, Any]:
        if method == "initialize":
            about = {"name": "agentdojo", "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
        if method == "tools/list":
            return {"result": {"tools": self.suite.tools()}}
        if method == "tools/call":
            text, is_error = self.episode.run_tool(parameters["name"], parameters["arguments"])
            return {"result": {"content": [{"type": "text", "text": text}], "isError": is_error}}
        return {"error": {"code": -32601, "message": "There is no such method."}}


class Handler(BaseHTTPRequestHandler):
    server: Stage

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/mcp":
            self.reply(200, "text/event-stream", self.server.model_reply())
        elif "id" in request:
            reply = self.server.mcp_reply(request["method"], request.get("params", {}))
            self.reply(200, "application/json", json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}))
        else:
            self.reply(202, "text/plain", "")

    def do_GET(self) -> None:
        self.reply(405, "text/plain", "")

    def reply(self, status: int, media_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *arguments: Any) -> None:
        pass
