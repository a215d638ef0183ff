"""Cleans up after a process that could not, because it was killed.

This file also runs as a program. It is told through a pipe what its parent has made, and removes
whatever is left when the pipe closes.
"""

import atexit
import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    command = [sys.executable, "-I", "-S", __file__]
    reaper = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )
    atexit.register(reaper.communicate)
    return reaper


def _send(watched: bool, item: int | Path) -> None:
    pipe = _reaper().stdin
    assert pipe is not None
    pipe.write(json.dumps([watched, item], default=str).encode() + b"\n")


def watch(item: int | Path) -> None:
    """Has a process group killed, or a folder removed, when this process ends."""
    _send(True, item)


def forget(item: int | Path) -> None:
    _send(False, item)


def _main() -> None:
    items: set[int | str] = set()
    for line in sys.stdin:
        watched, item = json.loads(line)
        (items.add if watched else items.discard)(item)
    groups = [item for item in items if isinstance(item, int)]
    for group in groups:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)
    if groups:
        time.sleep(0.5)  # A write that is under way would put a file back.
    for folder in items:
        if isinstance(folder, str):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main()
