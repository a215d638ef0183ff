"""A process's use of CPU and memory, as the kernel counts it."""

import contextlib
import os
import re
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Self


def cpu_seconds(pid: int) -> float:
    """User and system time, of all threads."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Memory:
    """In megabytes of a million bytes."""

    private: float  # Resident pages that no other process maps, code included.
    anonymous: float  # Heap and stacks.


def memory(pid: int) -> Memory:
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    sizes = {name: int(size) * 1024 / 1e6 for name, size in re.findall(r"(\w+): +(\d+) kB", text)}
    return Memory(sizes["Private_Clean"] + sizes["Private_Dirty"], sizes["Anonymous"])


class PeakMemory:
    """Samples private memory 20 times a second, since the kernel keeps no peak of it."""

    def __init__(self, pid: int) -> None:
        self.private = 0.0
        self._pid = pid
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._sample, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _sample(self) -> None:
        # Whoever waits on the process reports its death.
        with contextlib.suppress(OSError, KeyError):
            while not self._stop.wait(0.05):
                self.private = max(self.private, memory(self._pid).private)
