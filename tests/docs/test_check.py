"""Usage: test_check.py PREFIX

Shows that check.py reports each kind of broken snippet at its line, and passes the sound ones beside them.
"""
import sys
import tempfile
from pathlib import Path

from check import problems_of, unlisted

MAIN = "#include <stdio.h>\n#include <weft.h>\nint main(void) { %s }"


def block(kind: str, text: str, comment: str = "") -> str:
    return (f"<!-- {comment} -->\n" if comment else "") + f"```{kind}\n{text}\n```\n"


# The parts of one page, each with a piece of the report that it must get, if it is broken.
PARTS = [
    ("# A `title`, here\n[up](#a-title-here) and `[no](link)`\n", None),
    ("[down](#nowhere)\n", "no heading"),
    ("[away](missing.md)\n", "does not exist"),
    (block("r", "x <- 2"), None),
    (block("r", 'x + 1\n#> [1] 3\nstop("no")\n#> Error: no\n1:40\n#>  [1]  1  2 ...\n#> ...'), None),
    (block("r", "x + 1\n#> [1] 4"), "[1] 3"),
    (block("r", "1:40\n#>  [1]  1  2 ..."), "but it printed"),
    (block("r", "missing_function()"), "could not find"),
    (block("r", 'warning("early")\nx\n#> [1] 2'), "Warning: early"),
    (block("r", "missing_function()", "not run: a test"), None),
    (block("r", "x +* 1", "not run: a test"), "unexpected"),
    (block("c", MAIN % 'puts("one");'), None),
    (block("output", "two"), "but it printed\none"),
    (block("c", MAIN % "return 3;"), "status 3"),
    (block("c", MAIN % "weft_buffer_release(1);", "not run: a test"), "weft_buffer_release"),
    (block("output", "one"), "was not run"),
    (block("opencl", "// k.cl\nkernel void k(global int *x) { *x = N; }", "options: -DN=1"), None),
    (block("opencl", "kernel void k(global int *x) { *x = N; }"), "`N`"),
    (block("console", "$ weft run k.cl k -DN=7 \\\n  --range 1 'x=i32[1]'\n# x i32[1]\n7"), None),
    (block("console", "$ echo one\none\n$ echo two"), "but it printed\ntwo"),
    (block("console", "$ false\n..."), "status 1"),
    (block("sh", "false | cat\ntrue"), "status 1"),
    (block("sh", "if true", "not run: a test"), "syntax error"),
    (block("cmake", "cmake_minimum_required(VERSION 3.18)\nproject(p NONE)\nno_command()"), "no_command"),
    (block("cmake", "project(p", "not run: a test"), "Parse error"),
    (block("python", "raise SystemExit(4)"), "status 4"),
    (block("python", "def", "not run: a test"), "SyntaxError"),
    (block("c", "#include <weft.h>\n// ...\n}", "excerpt: examples/scale.c"), None),
    (block("c", "#include <warp.h>", "excerpt: examples/scale.c"), "not in examples/scale.c"),
    (block("text", "a -> b", "not code: a diagram"), None),
    (block("", "a -> b"), "unknown kind"),
    (block("fortran", "end", "not run: a test"), "unknown kind"),
]

# Pages that fail as a whole.
PAGES = [
    ("```sh\ntrue\n", "never closed"),
    (block("sh", "false", "skip: a test"), "unknown comment"),
    ("<!-- not run: a test -->\n\n" + block("sh", "true"), "not on a fence"),
    ("> ```sh\n> false\n> ```\n", "not a plain one"),
    (block("r", "x +* 1"), "R ended"),
]


def main(prefix: Path, path: Path) -> None:
    path.write_text("".join(text for text, _ in PARTS), encoding="utf-8")
    problems = problems_of(path, prefix)
    line = 1
    for text, expected in PARTS:
        place = f"{path}:{line + text.startswith('<!--')}: "
        found = "".join(problem for problem in problems if problem.startswith(place))
        assert expected in found if expected else not found, f"{text}gave: {found or 'no problem'}"
        line += text.count("\n")
    assert len(problems) == sum(expected is not None for _, expected in PARTS), problems

    for text, expected in PAGES:
        path.write_text(text, encoding="utf-8")
        assert expected in "".join(problems_of(path, prefix)), f"{text}gave no such problem"

    path.write_text("[one](one.md)\n", encoding="utf-8")
    (forgotten,) = unlisted(path, [path, path.with_name("one.md"), path.with_name("two.md")])
    assert "two.md" in forgotten
    print("ok: broken snippets and links are reported")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder).resolve() / "page.md")
