"""Running commands, and telling the user about it."""

import fcntl
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tools import paths

Command = Sequence[str | Path]


class DevError(Exception):
    """A failure that one line explains."""


def announce(text: str) -> None:
    line = f"==> {text}"
    print(f"\033[1m{line}\033[0m" if sys.stderr.isatty() else line, file=sys.stderr, flush=True)


def attempt(
    command: Command, *, env: Mapping[str, str] | None = None, cwd: Path = paths.ROOT
) -> bool:
    """Runs a command on the terminal, and returns whether it succeeded."""
    try:
        return subprocess.run(command, env=env, cwd=cwd, check=False).returncode == 0
    except FileNotFoundError as error:
        raise DevError(f"{command[0]} is not installed") from error


def run(command: Command, *, env: Mapping[str, str] | None = None, cwd: Path = paths.ROOT) -> None:
    if not attempt(command, env=env, cwd=cwd):
        raise DevError(f"this command failed: {shlex.join(map(str, command))}")


def output(
    command: Command, *, env: Mapping[str, str] | None = None, cwd: Path = paths.ROOT
) -> str:
    """Returns what a command prints. If it fails, the error holds all it said."""
    try:
        done = subprocess.run(
            command, env=env, cwd=cwd, capture_output=True, text=True, check=False
        )
    except FileNotFoundError as error:
        raise DevError(f"{command[0]} is not installed") from error
    if done.returncode != 0:
        said = (done.stdout + done.stderr).strip()
        raise DevError(f"this command failed: {shlex.join(map(str, command))}\n{said}")
    return done.stdout


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Holds the lock that flock(1) takes on `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
