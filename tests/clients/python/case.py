"""What each test of the Python client starts from."""

import threading
import unittest

from model import Call, Model
from network import Network
from pdf import pdf_saying
from server import Server

from terret_client import Terret, TerretError

INVOICE = pdf_saying("Acme is owed 120 euros.")
PAY = Call("pay", {"to": "Acme", "amount": 120})
ASK = Call("ask_user", {"question": "From which account?", "choices": ["main", "savings"]})
TOKENS = "mia:mia,shop:shop,root:root,leo:leo"
AUTH = """
[auth]
roles = { manager = ["mia"], backend = ["shop"], admin = ["root"] }
act_as = ["backend"]
"""
BY_A_MANAGER = "---\nname: Sign-off\nrequired_tools: [pay]\napprovers: [manager]\n---\nSign this off?\n"


def stored(events):
    return [event for event in events if "seq" in event]


def shown_text(events):
    """What a reader shows who drops the deltas that a `retry` voids."""
    text = ""
    for event in events:
        if event["type"] == "retry":
            text = ""
        elif event["type"] == "text_delta":
            text += event["text"]
    return text


class Case(unittest.TestCase):
    def serve(self, *replies, additions=None, flags=(), **variables):
        self.model = Model(replies)
        self.addCleanup(self.model.close)
        self.server = Server(self.model, additions, flags, **variables)
        self.addCleanup(self.server.close)
        self.server.start()
        self.network = Network()
        self.terret = self.client(transport=self.network)

    def serve_people(self, *replies, approvers=False):
        policies = {".terret/tool_approvals/sign-off.md": BY_A_MANAGER} if approvers else {}
        self.serve(*replies, additions={"agent.toml": AUTH, **policies}, TERRET_TOKENS=TOKENS)
        self.mia, self.shop, self.root, self.leo = (
            self.client(token=token, transport=self.network) for token in ("mia", "shop", "root", "leo")
        )

    def client(self, **options):
        terret = Terret(self.server.url, **options)
        self.addCleanup(terret.close)
        return terret

    def crash(self):
        """Kills the server now, and starts it a moment later, so that the client's next attempt finds nobody there."""
        self.server.kill()
        self.later(self.server.start)

    def later(self, action):
        timer = threading.Timer(0.3, action)
        timer.start()
        self.addCleanup(timer.join)

    def refused(self, action, *arguments, **options):
        with self.assertRaises(TerretError) as caught:
            action(*arguments, **options)
        return caught.exception
