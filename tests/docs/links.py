"""Checks the links of a page to files and headings of the repository. Those to the web are not followed."""
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pages import Page, read_page

LINK = re.compile(r"\]\(([^)\s]+)\)")
CODE = re.compile(r"`[^`]*`")


def anchors(page: Page) -> set[str]:
    """As GitHub names them."""
    counts = Counter(
        re.sub(r"[^\w -]", "", LINK.sub("", heading[1])).lower().replace(" ", "-")
        for _, line in page.prose
        if (heading := re.fullmatch(r"#+ (.*)", line))
    )
    return {f"{name}-{k}" if k else name for name, count in counts.items() for k in range(count)}


def links(path: Path, page: Page) -> Iterator[tuple[int, Path, str]]:
    for number, line in page.prose:
        for target in LINK.findall(CODE.sub("", line)):
            if not re.match(r"https?://", target):
                name, _, anchor = target.partition("#")
                yield number, (path.parent / name if name else path).resolve(), anchor


def broken_links(path: Path, page: Page) -> Iterator[tuple[int, str]]:
    for number, target, anchor in links(path, page):
        if not target.exists():
            yield number, f"a link to {target}, which does not exist"
        elif anchor and (target.suffix != ".md" or anchor not in anchors(read_page(target))):
            yield number, f"a link to #{anchor}, which is no heading of {target.name}"
