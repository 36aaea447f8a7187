"""Reads a Markdown page: its code blocks, their commands, its links and its anchors."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

MARKS = ("skip", "slow", "needs", "varies", "prints", "exits")


class PageError(Exception):
    """A page that cannot be read as a manual. The message starts with the line number."""


@dataclass
class Command:
    line: int
    text: str
    output_start: int  # The index, among the page's lines, of the first line of `shown`.
    shown: list[str] = field(default_factory=list)


@dataclass
class Block:
    line: int
    language: str
    indent: str
    marks: dict[str, str]
    lines: list[str] = field(default_factory=list)

    def commands(self) -> list[Command]:
        """The `$ ` lines of a console block, each with the output that is shown under it."""
        commands: list[Command] = []
        for number, text in enumerate(self.lines, self.line + 1):
            if commands and commands[-1].text.endswith("\\"):
                commands[-1].text += "\n" + text
                commands[-1].output_start = number
            elif text.startswith("$ "):
                commands.append(Command(number, text[2:], number))
            elif commands:
                commands[-1].shown.append(text)
            else:
                raise PageError(f"{number}: a console block must start with '$ '")
        return commands


@dataclass
class Page:
    path: Path
    lines: list[str]
    blocks: list[Block]
    prose: list[tuple[int, str]]  # The lines outside code blocks, with their numbers.

    def anchors(self) -> set[str]:
        """The anchors that GitHub gives to the headings."""
        seen: Counter[str] = Counter()
        anchors = set()
        for _, text in self.prose:
            if heading := re.match(r"#+ +(.*)", text):
                title = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", heading[1])
                slug = re.sub(r"[^\w\- ]", "", title.strip().lower()).replace(" ", "-")
                anchors.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
                seen[slug] += 1
        return anchors

    def links(self) -> list[tuple[int, str]]:
        """The relative targets of links and pictures."""
        pattern = re.compile(r'\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"')
        return [
            (number, markdown or html)
            for number, text in self.prose
            for markdown, html in pattern.findall(re.sub(r"`[^`]*`", "", text))
            if not re.match(r"[a-z]+:", markdown or html)
        ]


def read_marks(number: int, text: str) -> dict[str, str]:
    """Reads a comment such as `<!-- varies: measured times; needs: torch -->`."""
    comment = re.fullmatch(r"<!--(.*)-->", text.strip())
    marks = {}
    for part in comment[1].split(";") if comment else []:
        name, _, value = (piece.strip() for piece in part.partition(":"))
        if name not in MARKS or not value:
            raise PageError(f"{number}: expected 'NAME: TEXT' with one of {', '.join(MARKS)}")
        marks[name] = value
    return marks


def read_page(path: Path) -> Page:
    page = Page(path, path.read_text(encoding="utf-8").splitlines(), [], [])
    block = None
    before = ""
    for number, text in enumerate(page.lines, 1):
        fence = re.fullmatch(r"( *)```(\w*) *", text)
        if block and fence:
            block, before = None, ""
        elif block:
            block.lines.append(text.removeprefix(block.indent).rstrip())
        elif fence:
            block = Block(number, fence[2], fence[1], read_marks(number - 1, before))
            page.blocks.append(block)
        elif text.strip():
            page.prose.append((number, text))
            before = text
    if block:
        raise PageError(f"{block.line}: this code block is never closed")
    return page
