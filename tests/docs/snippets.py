"""Runs the blocks of one page. README.md in this folder has the conventions."""
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from pages import Block, Failure
from processes import Session, run

ROOT = Path(__file__).resolve().parents[2]
GAPS = ("...", "// ...", "# ...")


def tidy(text: str) -> str:
    return "".join(line.rstrip() + "\n" for line in text.strip("\n").splitlines())


def pattern_of(shown: str) -> str:
    return "".join(
        r"(?:.*\n)*?" if line.strip() in GAPS else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in tidy(shown).splitlines()
    )


def compare(shown: str, printed: str) -> None:
    if not re.fullmatch(pattern_of(shown), tidy(printed)):
        raise Failure(f"the page shows\n{tidy(shown)}but it printed\n{tidy(printed)}")


def r_steps(block: Block) -> list[tuple[str, str]]:
    """Cuts R code after each run of shown output."""
    steps = re.findall(r"((?:(?!#>).*\n)*)((?:#>.*\n)*)", block.text)
    return [(code, re.sub(r"(?m)^#> ?", "", shown)) for code, shown in steps if code or shown]


def console_steps(block: Block) -> list[tuple[str, str]]:
    if not block.text.startswith("$ "):
        raise Failure("a console block starts with `$ `")
    return re.findall(r"\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", block.text)


def environment_for(prefix: Path, scratch: Path) -> dict[str, str]:
    description = next(prefix.rglob("weft.pc"))
    environment = dict(os.environ, LC_ALL="C.UTF-8", CMAKE_PREFIX_PATH=str(prefix))
    environment |= {"WEFT_CACHE_DIR": str(scratch / "cache"), "POCL_CACHE_DIR": str(scratch / "pocl")}
    environment.pop("WEFT_DEVICE", None)
    paths = {"PATH": prefix / "bin", "PKG_CONFIG_PATH": description.parent, "LD_LIBRARY_PATH": description.parents[1]}
    for name, first in paths.items():
        environment[name] = os.pathsep.join(filter(None, [str(first), os.environ.get(name)]))
    return environment


class Runner:
    def __init__(self, prefix: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.folder = scratch / "work"
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        self.environment = environment_for(prefix, scratch)
        self.session: Session | None = None
        self.printed: str | None = None

    def close(self) -> None:
        if self.session:
            self.session.close()

    def check(self, block: Block) -> None:
        before, self.printed = self.printed, None
        if "excerpt" in block.comments:
            return self.excerpt(block)
        if block.file_name:
            self.source(block, "")

        kinds: dict[str, Callable[[Block, bool], None]] = {
            "r": self.r, "c": self.c, "opencl": self.opencl, "sh": self.sh, "console": self.console,
            "cmake": self.cmake, "python": self.python,
        }
        is_run = "not run" not in block.comments
        if block.kind in kinds:
            kinds[block.kind](block, is_run)
        elif block.kind == "output":
            if is_run and before is None:
                raise Failure("the block before this output was not run as a program")
            if is_run:
                compare(block.text, before or "")
        elif not block.file_name and not (block.kind == "text" and "not code" in block.comments):
            raise Failure(f"a block of the unknown kind `{block.kind}`; see tests/docs/README.md")

    def source(self, block: Block, suffix: str) -> str:
        path = self.folder / block.file_name if block.file_name else self.scratch / f"line-{block.line}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block.text, encoding="utf-8")
        return str(path)

    def attempt(self, *command: str) -> tuple[int, str]:
        return run(list(command), self.folder, self.environment | {"HOME": str(self.folder)})

    def succeed(self, *command: str) -> str:
        status, output = self.attempt(*command)
        if status != 0:
            raise Failure(f"{Path(command[0]).name} ended with the status {status}:\n{output}")
        return output

    def excerpt(self, block: Block) -> None:
        def unindented(text: str) -> str:
            return re.sub(r"(?m)^ +", "", text)

        path = ROOT / block.comments["excerpt"]
        whole = tidy(unindented(path.read_text(encoding="utf-8"))) if path.is_file() else ""
        if not re.search("(?m)^" + pattern_of(unindented(block.text)), whole):
            raise Failure(f"these lines are not in {block.comments['excerpt']}")

    def r(self, block: Block, is_run: bool) -> None:
        steps = r_steps(block) if is_run else [(f'parse("{self.source(block, ".R")}")', "")]
        self.session = self.session or Session(self.folder, self.environment)
        for number, (code, shown) in enumerate(steps):
            path = self.scratch / f"line-{block.line}-{number}.R"
            path.write_text(code, encoding="utf-8")
            printed = self.session.evaluate(path, bool(shown))
            if shown:
                compare(shown, printed)

    def c(self, block: Block, is_run: bool) -> None:
        compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c11", "-Wall", "-Wextra", "-Werror"]
        options = shlex.split(block.comments.get("options", ""))
        flags = shlex.split(self.succeed("pkg-config", "--cflags", "--libs", "weft"))
        if "<weft_r.h>" in block.text:
            folders = 'writeLines(c(system.file("include", package = "weft"), R.home("include")))'
            flags = [f"-I{folder}" for folder in self.succeed("Rscript", "-e", folders).splitlines()]

        source, program = self.source(block, ".c"), str(self.scratch / "program")
        if is_run and re.search(r"\bmain\(", block.text):
            self.succeed(*compiler, source, "-o", program, *flags, *options, "-lm")
            self.printed = self.succeed(program)
        else:
            self.succeed(*compiler, "-fsyntax-only", source, *(flag for flag in flags if flag[:2] == "-I"), *options)

    def opencl(self, block: Block, _: bool) -> None:
        options = shlex.split(block.comments.get("options", ""))
        self.succeed("weft", "check", self.source(block, ".cl"), "-Werror", *options)

    def sh(self, block: Block, is_run: bool) -> None:
        if is_run:
            self.printed = self.succeed("bash", "-euo", "pipefail", self.source(block, ".sh"))
        else:
            self.succeed("bash", "-n", self.source(block, ".sh"))

    def console(self, block: Block, is_run: bool) -> None:
        for command, shown in console_steps(block):
            if not is_run:
                self.succeed("bash", "-n", "-c", command)
                continue
            status, printed = self.attempt("bash", "-eo", "pipefail", "-c", command)
            compare(shown, printed)
            if status != 0 and (status not in (1, 2) or not shown.replace("...", "").strip()):
                raise Failure(f"`{command.strip()}` ended with the status {status}:\n{printed}")

    def cmake(self, block: Block, is_run: bool) -> None:
        if is_run:
            (self.folder / "CMakeLists.txt").write_text(block.text, encoding="utf-8")
            self.succeed("cmake", "-S", ".", "-B", str(self.scratch / f"line-{block.line}"), "-G", "Ninja")
        else:
            script = self.scratch / "parse.cmake"
            script.write_text(f"return()\n{block.text}", encoding="utf-8")
            self.succeed("cmake", "-P", str(script))

    def python(self, block: Block, is_run: bool) -> None:
        if is_run:
            self.printed = self.succeed(sys.executable, self.source(block, ".py"))
        else:
            self.succeed(sys.executable, "-m", "ast", self.source(block, ".py"))
