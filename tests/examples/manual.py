"""Reads the README and the pages of docs/."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

README, FIRST_APP = ROOT / "README.md", ROOT / "docs/guides/first-app.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str
    file: str | None  # where the sentence before it, ending in "`FILE`:", says that it goes

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks(language=None, pages=PAGES):
    for page in pages:
        text = page.read_text()
        for found in FENCED.finditer(text):
            before = text[: found.start()]
            file = re.search(r"(?:Save this as|Add this to)\s`([^`]+)`:\n\n\Z", before)
            if language in (None, found[1]):
                yield Block(page, before.count("\n") + 1, found[1], found[2], file and file[1])


def commands(block):
    """The words of each command in a block of shell."""
    for line in block.text.replace("\\\n", " ").splitlines():
        for command in re.split(r" (?:&&|\|\|?|>>?) ", line):
            if words := shlex.split(command, comments=True):
                yield words


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
