"""Runs a page's programs, and its R session, with a time limit."""
import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pages import Failure

TIME_LIMIT = 300


def start(command: list[str], folder: Path, environment: dict[str, str]) -> subprocess.Popen[str]:
    return subprocess.Popen(
        command, cwd=folder, env=environment, encoding="utf-8", errors="replace", start_new_session=True,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )


def stop(process: subprocess.Popen[str]) -> None:
    """With all that it has started."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def time_limit(process: subprocess.Popen[str]) -> Iterator[None]:
    timer = threading.Timer(TIME_LIMIT, stop, [process])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def run(command: list[str], folder: Path, environment: dict[str, str]) -> tuple[int, str]:
    with start(command, folder, environment) as process, time_limit(process):
        output = process.communicate()[0]
        return process.returncode, output


class Session:
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        script = Path(__file__).resolve().with_name("session.R")
        self.process = start(["Rscript", "--vanilla", str(script)], folder, environment)

    def evaluate(self, path: Path, is_shown: bool) -> str:
        """Gives what the last expression printed. Only if the page shows that may it hold an error or a warning."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), f"{path}\n".encode())
        stray = ""
        with time_limit(self.process):
            for line in self.process.stdout:
                if line == f"done {path}\n":
                    break
                stray += line
            else:
                raise Failure(f"R ended:\n{stray}")

        def part(suffix: str) -> str:
            return Path(f"{path}.{suffix}").read_text(encoding="utf-8")

        if unshown := part("unshown") + ("" if is_shown else part("last")):
            raise Failure(unshown)
        return part("out")

    def close(self) -> None:
        with time_limit(self.process):
            output = self.process.communicate()[0]
        if self.process.returncode != 0:
            raise Failure(f"R ended with the status {self.process.returncode}:\n{output}")
