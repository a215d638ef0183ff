"""What processes use of CPU and memory, as the kernel counts it."""

import contextlib
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness import Process


def cpu_seconds(processes: Sequence[Process]) -> float:
    """User and system time, of all threads."""
    # The id of a process's CPU clock, as clock_getcpuclockid(3) makes it. /proc counts in ticks.
    return sum(time.clock_gettime(~process.pid << 3 | 2) for process in processes)


@dataclass(frozen=True)
class Memory:
    """In MiB."""

    private: float  # Resident pages that no other process maps.
    proportional: float  # Those, and a share of the rest: mostly the code of shared libraries.


def memory(processes: Sequence[Process]) -> Memory:
    text = "".join(Path(f"/proc/{each.pid}/smaps_rollup").read_text() for each in processes)

    def total(name: str) -> float:
        return sum(map(int, re.findall(rf"^{name}: +(\d+) kB", text, re.MULTILINE))) / 1024

    return Memory(total("Private_(?:Clean|Dirty)"), total("Pss"))


class PeakMemory:
    """Samples private memory 20 times a second, since the kernel keeps no peak of it."""

    def __init__(self, processes: Sequence[Process]) -> None:
        self.private = 0.0
        self._processes = processes
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._sample, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def _sample(self) -> None:
        # Whoever waits on a process reports its death.
        with contextlib.suppress(OSError):
            while not self._stop.wait(0.05):
                self.private = max(self.private, memory(self._processes).private)
