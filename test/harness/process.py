"""A child process with its log."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from harness import reaper
from harness.waiting import DEFAULT_TIMEOUT, eventually

T = TypeVar("T")

# A child inherits no other variable, so the user's credentials, proxies and cluster never reach it.
_INHERITED = re.compile(r"PATH|LD_LIBRARY_PATH|LLVM_PROFILE_FILE|[A-Z]+SAN_OPTIONS")


class ExitedError(Exception):
    """A process ended while something was expected of it."""


class Process:
    """Starts at once. Standard output and standard error go to one log."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        folder: Path,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.command = [str(word) for word in command]
        self.log_path = folder / f"{name}.log"
        self._folder = folder
        inherited = {key: value for key, value in os.environ.items() if _INHERITED.fullmatch(key)}
        self._env = {**inherited, "HOME": str(folder), **(env or {})}
        self._child: subprocess.Popen[bytes] | None = None
        self._run_offset = 0
        self._final_code: int | None = None
        self.pid = 0
        self.start()

    def start(self) -> None:
        """Starts the program, ending an earlier run first. `log` then begins anew."""
        self.close()
        with self.log_path.open("ab") as log:
            self._run_offset = log.tell()
            self._child = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=self._env,
                start_new_session=True,
            )
        self.pid = self._child.pid
        reaper.watch(self.pid)

    @property
    def returncode(self) -> int | None:
        """None while it runs; minus the signal's number if one ended it."""
        if self._child is None:
            return self._final_code
        # The child is left unreaped until close(), so that its id cannot pass to a stranger.
        result = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        if result is None:
            return None
        return result.si_status if result.si_code == os.CLD_EXITED else -result.si_status

    @property
    def running(self) -> bool:
        return self.returncode is None

    @property
    def log(self) -> str:
        """What the current run has printed."""
        with self.log_path.open("rb") as file:
            file.seek(self._run_offset)
            return file.read().decode(errors="replace")

    def lines(self, pattern: str | re.Pattern[str]) -> list[str]:
        """Returns the log's lines that hold a plain string, or match a compiled pattern."""
        regex = re.compile(re.escape(pattern)) if isinstance(pattern, str) else pattern
        return [line for line in self.log.splitlines() if regex.search(line)]

    def wait_for_log(
        self, pattern: str | re.Pattern[str], *, count: int = 1, timeout: float = DEFAULT_TIMEOUT
    ) -> str:
        """Waits until `count` lines match, and returns the last of those."""
        what = f"{self.name} to log {pattern!r}"
        return self.wait_until(lambda: self.lines(pattern)[count - 1], what, timeout=timeout)

    def wait_until(
        self, check: Callable[[], T | None], what: str, *, timeout: float = DEFAULT_TIMEOUT
    ) -> T:
        """Like `eventually`, but gives up as soon as the process has ended."""

        def checked() -> T | None:
            code = self.returncode
            if code is None:
                return check()
            with contextlib.suppress(AssertionError, LookupError, OSError):
                if value := check():
                    return value
            raise ExitedError(f"waiting for {what}, but it exited with {code}:\n{self.tail(20)}")

        return eventually(checked, what, timeout=timeout)

    def tail(self, count: int) -> str:
        """Returns the last lines of all runs."""
        return "\n".join(self.log_path.read_text(errors="replace").splitlines()[-count:])

    def children(self) -> list[int]:
        """Returns the ids of the processes that it started, such as a supervised plugin."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                state, parent = stat.read_text().rpartition(")")[2].split()[:2]
                if int(parent) == self.pid and state != "Z":
                    found.append(int(stat.parent.name))
        return found

    def signal(self, number: int) -> None:
        """Signals the process alone, not its children."""
        if self._child is not None:
            os.kill(self.pid, number)

    def wait(self, timeout: float = DEFAULT_TIMEOUT) -> int:
        eventually(lambda: not self.running, f"{self.name} to exit", timeout=timeout)
        code = self.returncode
        assert code is not None
        return code

    def stop(self, timeout: float = DEFAULT_TIMEOUT) -> int:
        """Sends SIGTERM, and returns the exit code."""
        self.signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self) -> None:
        self.signal(signal.SIGKILL)
        self.wait()

    def close(self) -> None:
        """Kills the process and all that it started."""
        if self._child is None:
            return
        os.killpg(self.pid, signal.SIGKILL)
        reaper.forget(self.pid)
        self._final_code = self._child.wait()
        self._child = None
