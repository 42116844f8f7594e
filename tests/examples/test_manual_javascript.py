"""Runs the manual's JavaScript in Node, against the SDK and its host in memory."""

import json
import os
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Case
from manual import PAGES, blocks

# This Python is one of the peers that `cargo xtask test` installs.
PEERS = Path(sys.prefix).parent
FILES = ["weather.js", "dice.js", "payments.js", "weather.test.js"]
# The examples of the clients need a server, so tests/clients runs them.
SDK_PAGES = [page for page in PAGES if page.name != "clients.md"]


class JavaScript(Case):
    def setUp(self):
        self.folder = self._empty().folder.resolve()
        (self.folder / "package.json").write_text('{"type": "module"}')
        (self.folder / "node_modules").mkdir()
        (self.folder / "node_modules/terret").symlink_to(ROOT / "sdk/js")
        (self.folder / "node_modules/zod").symlink_to(PEERS / "node_modules/zod")
        # Strict, so that a new block needs a file here, and a test.
        for file, block in zip(FILES, blocks("js", SDK_PAGES), strict=True):
            (self.folder / file).write_text(block.text)

    def node(self, *arguments):
        env = os.environ | {"TERRET_TOOLCHAIN": str(PEERS / "js-toolchain")}
        finished = subprocess.run(["node", *arguments], cwd=self.folder, env=env, capture_output=True, text=True)
        self.assertEqual(finished.returncode, 0, finished.stdout + finished.stderr)
        return finished.stdout

    def plugin(self, file, *calls):
        return json.loads(
            self.node(Path(__file__).with_name("without_wasm.mjs"), self.folder / file, json.dumps(calls))
        )

    def test_the_function_is_a_tool_whose_jsdoc_is_its_schema(self):
        ran = self.plugin("weather.js", ("forecast", {"city": "Oslo"}), ("forecast", {"city": "Atlantis"}))
        (tool,) = ran["tools"]
        schema = json.loads(tool["inputSchema"])
        self.assertEqual(schema["required"], ["city"])
        self.assertEqual(schema["properties"]["days"], {"type": "integer", "default": 3})
        self.assertEqual(json.loads(tool["annotations"]), {"readOnlyHint": True})
        found, missing = ran["outcomes"]
        self.assertEqual((found, missing["code"]), ({"city": "Oslo", "highs": [4.5] * 3}, "not_found"))

    def test_the_zod_schema_gives_its_default_and_holds_its_limit(self):
        ran = self.plugin("dice.js", ("roll", {}), ("roll", {"sides": 1}))
        self.assertEqual(json.loads(ran["tools"][0]["inputSchema"])["properties"]["sides"]["minimum"], 2)
        rolled, refused = ran["outcomes"]
        self.assertIn(rolled, range(1, 7))
        self.assertEqual(refused["code"], "bad_input")

    def test_the_policy_asks_only_about_a_large_payment(self):
        calls = [("tool-call", {"tool": "pay", "arguments": given}) for given in ({"amount": 501}, {"amount": 500}, {})]
        verdicts = self.plugin("payments.js", *calls)["outcomes"]
        self.assertEqual([verdict["tag"] for verdict in verdicts], ["ask", "allow", "allow"])

    def test_the_test_passes(self):
        self.assertIn("\n# pass 1\n", self.node("--test", "--test-reporter=tap"))
