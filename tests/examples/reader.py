"""Follows a guide from top to bottom, as its reader would, with the real program.

A block is a file to save, commands to run, or part of what the last commands printed, in which `…` stands for anything
on one line. No shell is used, so that a guide can do only what `Reader.do` knows, and can reach only stand-ins.
"""

import re
import shlex
import string
import subprocess
import urllib.request

from harness import OFFLINE, PROGRAM, Case
from manual import blocks, lines

# The commands of other programs, which are not run.
PASSED_OVER = {"caddy", "llama-server", "ollama", "sqlite3"}


class Reader(Case):
    def setUp(self):
        self.app = self._empty()
        # For each address in the guide, the stand-in's that takes its place.
        self.addresses = {}
        # For each `export NAME=…`, a function that gives the variables to set.
        self.blanks = {}
        # The last thing that each command printed, by the command as the guide has it.
        self.printed = {}

    def follow(self, page):
        printed = ""
        for block in blocks(pages=[page]):
            text = block.text
            for address, stand_in in self.addresses.items():
                text = text.replace(address, stand_in)
            if block.file:
                file = self.app.folder / block.file
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(file.read_text() + text if block.appends else text)
            elif block.language == "text":
                self.assertRegex(printed, ".*".join(map(re.escape, text.split("…"))), str(block))
            else:
                self.assertEqual(block.language, "sh", f"{block} is neither a command, a file nor an output")
                printed = "".join(self.enter(line) for line in lines(text))

    def enter(self, line):
        """Does what a line of shell does, and gives what it prints."""
        status = re.search(r"# exits with status (\d+)", line)
        printed = ""
        for command in line.split(" && "):
            words = shlex.split(command, comments=True)
            expanded = [string.Template(word).substitute(self.app.variables) for word in words]
            self.printed[" ".join(words)] = output = self.do(expanded, int(status[1]) if status else 0)
            printed += output
        return printed

    def do(self, words, status):
        match words:
            case ["cd", folder]:
                self.app.folder /= folder
            case ["cat", file]:
                return (self.app.folder / file).read_text()
            case ["export", assignment]:
                name, _, value = assignment.partition("=")
                self.app.variables |= self.blanks[name]() if value == "…" else {name: value}
            case ["unset", name]:
                for each in self.blanks[name]():
                    del self.app.variables[each]
            case ["terret", "serve", *options]:
                self.serve(options)
            case ["terret", *arguments]:
                finished = self.app.terret(*arguments)
                self.assertEqual(finished.returncode, status, finished)
                return finished.stdout
            case ["curl", url, *options]:
                return self.curl(url, options)
            case [program, *_]:
                self.assertIn(program, PASSED_OVER, f"this test cannot follow `{shlex.join(words)}`")
        return ""

    def serve(self, options):
        """On a free port, in place of the default."""
        self.assertIn("[default: 127.0.0.1:7860]", self.app.terret("serve", "--help").stdout)
        command = [PROGRAM, "serve", "--listen", "127.0.0.1:0", *options]
        env = OFFLINE | self.app.variables
        server = subprocess.Popen(command, cwd=self.app.folder, env=env, stderr=subprocess.PIPE, text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        said = ""
        while not (found := re.search(r"listening on (http://[\d.:]+)", said)):
            line = server.stderr.readline()
            self.assertTrue(line, f"the server has stopped: {said}")
            said += line
        self.server = found[1]

    def curl(self, url, options):
        """Asks the guide's own server. Any status but 2xx is raised."""
        self.assertTrue(url.startswith("localhost:7860/"), url)
        request = urllib.request.Request(self.server + url.removeprefix("localhost:7860"))
        for option, value in zip(options[::2], options[1::2], strict=True):
            if option == "-H":
                request.add_header(*value.split(": ", 1))
            else:
                self.assertEqual(option, "-d")
                request.data = value.encode()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as response:
            return response.read().decode() + "\n"
