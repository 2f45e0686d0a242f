"""Usage: check.py PREFIX [PAGE...]

Runs the snippets of these pages, or of them all, against the weft that is installed under PREFIX.
"""
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from links import broken_links, links
from pages import Failure, read_page
from snippets import ROOT, Runner


def problems_of(path: Path, prefix: Path) -> list[str]:
    problems = []
    try:
        page = read_page(path)
        problems += [f"{path}:{line}: {problem}" for line, problem in broken_links(path, page)]
        with tempfile.TemporaryDirectory() as scratch:
            runner = Runner(prefix, Path(scratch))
            for block in page.blocks:
                try:
                    runner.check(block)
                except Failure as failure:
                    problems.append(f"{path}:{block.line}: {failure}")
            runner.close()
    except Failure as failure:
        problems.append(f"{path}: {failure}")
    return problems


def unlisted(readme: Path, paths: list[Path]) -> list[str]:
    listed = {readme} | {target for _, target, _ in links(readme, read_page(readme))}
    return [f"{path}: the README has no link to this page" for path in paths if path not in listed]


def main(prefix: Path, paths: list[Path]) -> int:
    problems = []
    if not paths:
        paths = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
        problems += unlisted(paths[0], paths)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for found in pool.map(lambda path: problems_of(path, prefix), paths):
            problems += found
    if problems:
        print(*problems, f"FAILED: {len(problems)} in the docs", sep="\n", file=sys.stderr)
        return 1

    blocks = [block for path in paths for block in read_page(path).blocks]
    not_run = sum("not run" in block.comments for block in blocks)
    print(f"ok: {len(blocks)} blocks of {len(paths)} pages, of which {not_run} are checked but not run")
    return 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), [Path(name) for name in sys.argv[2:]]))
