"""Holds the README and the pages of docs/ to the program."""

import json
import os
import re
import subprocess
import sys

import tomlkit
from harness import GUESTS, NOWHERE, ROOT, Case
from manual import FOLLOWED, PAGES, README, anchors, blocks, commands, prose

# A guide's Markdown and YAML are files of that guide's app, so they are tried where the guide is followed.
NOT_FOLLOWED = [page for page in PAGES if page not in FOLLOWED.values()]
# The tool and the role that the manual's approval names.
REFUND_DESK = {
    "agent.toml": 'instructions = "Test."\nauth.roles.manager = ["mia"]\n',
    "plugins/desk.py": 'from terret import tool\n@tool\ndef refund() -> None:\n    "Refunds."\n',
}


def append(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "a") as opened:
        opened.write(text)


def custom_section(name, content):
    """Of a Wasm binary. Its size is in LEB128, padded to two bytes."""
    body = bytes([len(name)]) + name + content
    return bytes([0, len(body) & 0x7F | 0x80, len(body) >> 7]) + body


class Blocks(Case):
    def each(self, found):
        found = list(found)
        self.assertTrue(found)
        return found

    def app_with(self, files):
        app = self._empty()
        for name, text in ({"agent.toml": 'instructions = "Test."\n'} | files).items():
            append(app.folder / name, text)
        app.variables = {"OPENAI_BASE_URL": f"{NOWHERE}/v1", "LLM_MODEL": "none"}
        return app

    def test_every_block_of_toml_is_read_with_no_unknown_key(self):
        for block in self.each(blocks("toml")):
            with self.subTest(str(block)):
                table = tomlkit.parse(block.text).unwrap()
                if "package" in table:
                    self.is_a_manifest(block.text, table)
                elif "request" in table or "turns" in table:
                    self.has_only_a_planted_fault("tests/case.toml", block.text, "test")
                else:
                    self.has_only_a_planted_fault("agent.toml", block.text, "check")

    def is_a_manifest(self, text, table):
        app, component = self.app_with({}), (GUESTS / "bare.wasm").read_bytes()
        (app.folder / "weather.wasm").write_bytes(component + custom_section(b"terret:manifest", text.encode()))
        finished = app.terret("plugin", "inspect", "./weather.wasm", "--json")
        self.assertEqual(finished.returncode, 0, finished.stderr)
        # Terret refuses unknown keys only among the grants.
        self.assertLessEqual(table.keys(), {"version", "package", "grants", "config"})
        self.assertLessEqual(table["package"].items(), json.loads(finished.stdout)["package"].items())

    def has_only_a_planted_fault(self, file, text, command):
        """Terret lists all of a file's faults and stops, so it reaches no program or host that a block names."""
        finished = self.app_with({file: f"{text}\n[planted]\n"}).terret(command)
        faults = re.findall(r"\.toml:\d+: ([^;\n]*)", finished.stderr)
        self.assertEqual(faults, ["unknown key `planted`"], finished.stderr)

    def test_every_policy_and_skill_loads(self):
        for block in self.each([*blocks("markdown", NOT_FOLLOWED), *blocks("yaml", NOT_FOLLOWED)]):
            with self.subTest(str(block)):
                file, text = self.placed(block)
                needed = REFUND_DESK if "approvers:" in text else {}
                finished = self.app_with(needed | {file: text}).terret("check")
                # The tests are offline, so the embedding model may be missing.
                problems = re.findall(r"^(?:error|warning): (?!cannot download).*", finished.stderr, re.MULTILINE)
                self.assertEqual(problems, [])
                self.assertTrue(finished.returncode == 0 or "cannot download" in finished.stderr, finished)

    def placed(self, block):
        if block.language == "yaml":
            return ".terret/playbooks/fragment.md", f"---\nname: Fragment\n{block.text}---\nGuidance.\n"
        if named := re.search(r"# in (\.terret/\S+)", block.text):
            return named[1], block.text
        return f"skills/{re.search('name: (.*)', block.text)[1]}/SKILL.md", block.text

    def test_every_command_parses(self):
        app = self._empty()
        for block in self.each(blocks("sh")):
            for program, *arguments in commands(block):
                with self.subTest(str(block), arguments=arguments):
                    if program == "terret":
                        # The arguments before --help are still checked, and nothing is run.
                        finished = app.terret(*arguments, "--help")
                        self.assertEqual(finished.returncode, 0, finished.stderr)

    def test_every_block_of_python_runs_unless_it_is_a_models_script(self):
        folder = self._empty().folder
        env = os.environ | {"PYTHONPATH": str(ROOT / "sdk/python")}
        run_tests = "\nfor name, test in list(globals().items()):\n    if name.startswith('test_'):\n        test()\n"
        # The Python page's test imports that page's first block.
        (folder / "weather.py").write_text(next(blocks("python", [ROOT / "docs/reference/python.md"])).text)
        for block in self.each(blocks("python")):
            with self.subTest(str(block)):
                compile(block.text, str(block), "exec")
                if "from terret import" in block.text or block.page.name == "python.md":
                    (folder / "block.py").write_text(block.text + run_tests)
                    command = [sys.executable, "-B", "block.py"]
                    finished = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
                    self.assertEqual(finished.returncode, 0, finished.stderr)

    def test_every_block_of_json_is_a_recording_that_replays_or_a_server_that_starts(self):
        for block in self.each(blocks("json")):
            with self.subTest(str(block)):
                if "mcpServers" in json.loads(block.text):
                    self.serves_an_app(block.text)
                else:
                    self.replays(block.text)

    def serves_an_app(self, text):
        """Terret is the client too, and the only program on its PATH."""
        served = self.app_with({})
        client = self.app_with({".mcp.json": text.replace("/path/to/my-agent", str(served.folder))})
        append(client.folder / "agent.toml", 'mcp_file = ".mcp.json"\n')
        # The server is not given the client's variables, and must not look for a developer's own Ollama.
        append(served.folder / ".env", f"OLLAMA_HOST={NOWHERE}\n")
        ((name, server),) = json.loads(text)["mcpServers"].items()
        self.assertEqual(server["command"], "terret")
        finished = client.terret("tools", "--json")
        listed = [json.loads(line)["name"] for line in finished.stdout.splitlines()]
        self.assertIn(f"{name}_ask_agent", listed, finished.stderr)

    def replays(self, text):
        app, replies = self.app_with({"replies.json": text}), json.loads(text)["replies"]
        finished = app.terret("run", "Go.", "--replay", "replies.json", "--json")
        self.assertEqual(finished.returncode, 0, finished)
        events = [json.loads(line) for line in finished.stdout.splitlines()]
        made = [
            {"name": each["tool"], "arguments": each["arguments"]} for each in events if each["type"] == "tool_call"
        ]
        self.assertEqual(made, [call for reply in replies for call in reply.get("calls", [])])
        self.assertEqual(events[-1]["answer"], replies[-1]["text"])


class Links(Case):
    def test_every_relative_link_and_anchor_resolves(self):
        for page in [*PAGES, *ROOT.glob("examples/*/README.md"), *ROOT.glob("plugins/*/README.md")]:
            for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
                with self.subTest(str(page.relative_to(ROOT)), link=link):
                    path, _, anchor = link.partition("#")
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readme_lists_every_page(self):
        table = prose(README).partition("## Manual")[2]
        self.assertEqual([page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in table], [])
