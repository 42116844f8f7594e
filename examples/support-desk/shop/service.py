"""A fictional shop's order service, as openapi.yaml describes it. It keeps its orders in memory.

It also stands in for the team's chat: what is posted to /team-chat is printed.
"""

import argparse
import contextlib
import hmac
import json
import os
import threading
from dataclasses import asdict, dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

PORT = 7861
KEY = os.environ.get("ORDERS_KEY") or "demo-orders-key"


@dataclass
class Order:
    """Nothing here is in a customer's words, which is why agent.toml can trust `list_orders`."""

    id: str
    customer: str
    item: str
    quantity: int
    price: float
    status: Literal["packing", "shipped", "delivered"]
    days_in_status: int
    refunded: float = 0


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Shop:
    def __init__(self) -> None:
        self.addresses: dict[str, str] = {}
        self.orders = [
            Order("A100", "leo", "teacup", 4, 12.5, "delivered", 3),
            Order("A101", "leo", "teapot", 1, 48, "packing", 1),
            Order("A102", "leo", "kettle", 1, 65, "delivered", 45),
            Order("B200", "ada", "tea tray", 1, 32, "shipped", 12),
            Order("B201", "ada", "tea caddy", 2, 9, "delivered", 6, refunded=9),
        ]

    def list_orders(self, customer: str | None) -> list[Order]:
        return [order for order in self.orders if customer in (None, order.customer)]

    def find(self, order_id: str, customer: str | None) -> Order:
        for order in self.list_orders(customer):
            if order.id == order_id:
                return order
        raise Refusal(HTTPStatus.NOT_FOUND, f"There is no order {order_id}.")

    def change_address(self, order: Order, address: object) -> str:
        if not isinstance(address, str) or not address.strip():
            raise Refusal(HTTPStatus.BAD_REQUEST, "The address must be text.")
        if order.status != "packing":
            raise Refusal(HTTPStatus.CONFLICT, f"{order.id} has been {order.status}, so its address cannot change.")
        self.addresses[order.id] = address
        print(f"[shop] {order.id} now goes to {address!r}", flush=True)
        return address

    def refund(self, order: Order, amount: object) -> Order:
        if isinstance(amount, bool) or not isinstance(amount, int | float) or not amount >= 0.01:
            raise Refusal(HTTPStatus.BAD_REQUEST, "The amount must be a number, and at least 0.01.")
        left = round(order.quantity * order.price - order.refunded, 2)
        if amount > left:
            raise Refusal(HTTPStatus.CONFLICT, f"Only {left:.2f} of {order.id} is left to refund.")
        order.refunded = round(order.refunded + amount, 2)
        print(f"[shop] refunded {amount:.2f} of {order.id}", flush=True)
        return order


class Service(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.shop = Shop()
        self.lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    server: Service

    def route(self, body: dict[str, object]) -> object:
        url = urlsplit(self.path)
        if (self.command, url.path) == ("POST", "/team-chat"):
            lines = str(body.get("text", "")).splitlines()
            print("\n".join(f"[team chat] {printable(line)}" for line in lines), flush=True)
            return {}
        if not hmac.compare_digest(self.headers.get("Authorization", "").encode(), f"Bearer {KEY}".encode()):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "Send ORDERS_KEY as a bearer token.")
        shop = self.server.shop
        customer = dict(parse_qsl(url.query, keep_blank_values=True)).get("customer")
        match self.command, url.path.split("/")[1:]:
            case "GET", ["orders"]:
                return [asdict(order) for order in shop.list_orders(customer)]
            case "PUT", ["orders", order_id, "address"]:
                return {"address": shop.change_address(shop.find(order_id, customer), body.get("address"))}
            case "POST", ["orders", order_id, "refunds"]:
                return asdict(shop.refund(shop.find(order_id, customer), body.get("amount")))
        raise Refusal(HTTPStatus.NOT_FOUND, "There is no such route.")

    def read_body(self) -> dict[str, object]:
        with contextlib.suppress(ValueError):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            if isinstance(body, dict):
                return body
        raise Refusal(HTTPStatus.BAD_REQUEST, "The body must be a JSON object.")

    def respond(self) -> None:
        try:
            body = self.read_body()
            with self.server.lock:
                status, reply = HTTPStatus.OK, self.route(body)
        except Refusal as refusal:
            status, reply = refusal.status, {"error": str(refusal)}
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = respond

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Keeps the terminal for what the team is told."""


def printable(text: str) -> str:
    """A notification can quote a stranger's mail, which must not control the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=PORT)
    with Service(parser.parse_args().port) as service, contextlib.suppress(KeyboardInterrupt):
        print(f"The order service is at {service.url}", flush=True)
        service.serve_forever()
