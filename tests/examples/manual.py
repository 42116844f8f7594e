"""Reads the README and the pages of docs/."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

README = ROOT / "README.md"
# The guides that test_guides.py follows from top to bottom.
FOLLOWED = {
    name: ROOT / f"docs/guides/{name}.md"
    for name in (
        "first-app",
        "local-model",
        "behind-your-product",
        "documents",
        "wrap-an-api",
        "schedule",
        "production",
    )
}
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str
    file: str | None  # where the sentence before it, ending in "`FILE`:", says that it goes
    appends: bool  # whether that sentence adds it to the file

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks(language=None, pages=PAGES):
    for page in pages:
        text = page.read_text()
        for found in FENCED.finditer(text):
            before = text[: found.start()]
            file = re.search(r"(Save\sthis\sas|Add\sthis\sto)\s`([^`]+)`:\n\n\Z", before)
            appends = bool(file) and file[1].startswith("Add")
            if language in (None, found[1]):
                yield Block(page, before.count("\n") + 1, found[1], found[2], file and file[2], appends)


def lines(shell):
    """As a shell reads them: a line goes on after a backslash, and within quotes."""
    line = ""
    for part in shell.replace("\\\n", " ").splitlines(keepends=True):
        line += part
        try:
            shlex.split(line, comments=True)
        except ValueError:
            continue
        yield line
        line = ""
    assert not line, f"a quote is not closed: {line}"


def commands(block):
    """The words of each command in a block of shell."""
    for line in lines(block.text):
        for command in re.split(r" (?:&&|\|\|?|>>?) ", line):
            if words := shlex.split(command, comments=True):
                yield words


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
