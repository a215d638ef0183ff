"""Temporary folders."""

import os
import shutil
import tempfile
from pathlib import Path

from harness import reaper


def make_folder(*, in_memory: bool = False) -> Path:
    """Makes a folder with a path short enough for Unix sockets. It goes when this process does."""
    parent = tempfile.gettempdir()
    if len(parent) > 40:
        parent = "/tmp"
    if in_memory and os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**30:
        parent = "/dev/shm"
    folder = Path(tempfile.mkdtemp(prefix="hawser-", dir=parent))
    reaper.watch(folder)
    return folder


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    reaper.forget(folder)


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(path)
