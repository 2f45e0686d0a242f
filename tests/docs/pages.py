"""Reads a Markdown page into its fenced blocks and its prose."""
import re
from dataclasses import dataclass, field
from pathlib import Path

FENCE = re.compile(r"( *)(`{3,}|~{3,})\s*([^`\s]*)\s*")
COMMENT = re.compile(r" *<!-- ([a-z ]+): (\S.*) -->")
COMMENT_KEYS = ("not run", "not code", "excerpt", "options")
FILE_NAME = re.compile(r"(?://|#) ((?:\w[\w-]*/)*\w[\w-]*\.\w+)")


class Failure(Exception):
    """What is wrong with a block or a page."""


@dataclass
class Block:
    line: int
    kind: str
    comments: dict[str, str]
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    @property
    def file_name(self) -> str | None:
        named = FILE_NAME.fullmatch(self.lines[0]) if self.lines else None
        return named[1] if named else None


@dataclass
class Page:
    blocks: list[Block]
    prose: list[tuple[int, str]]


def read_page(path: Path) -> Page:
    page = Page([], [])
    comments: dict[str, str] = {}
    lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
    for number, line in lines:
        if fence := FENCE.fullmatch(line):
            block = Block(number, fence[3], comments)
            for _, inner in lines:
                if inner.strip() == fence[2]:
                    break
                block.lines.append(inner.removeprefix(fence[1]))
            else:
                raise Failure(f"the block at line {number} is never closed")
            page.blocks.append(block)
            comments = {}
        elif comment := COMMENT.fullmatch(line):
            if comment[1] not in COMMENT_KEYS:
                raise Failure(f"line {number} has the unknown comment `{comment[1]}`")
            comments[comment[1]] = comment[2]
        elif comments:
            raise Failure(f"the comment above line {number} is not on a fence")
        elif re.match(r"[\s>*-]*(```|~~~)", line):
            raise Failure(f"the fence at line {number} is not a plain one")
        else:
            page.prose.append((number, line))
    return page
