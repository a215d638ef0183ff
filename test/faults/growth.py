"""Whether a process's memory, threads and file descriptors stay flat."""

import os
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MEMORY, THREADS, DESCRIPTORS = "memory (MiB)", "threads", "file descriptors"
# Pools of threads and connections breathe by this much.
ALLOWED = {MEMORY: 1.0, THREADS: 2.0, DESCRIPTORS: 4.0}

Sample = dict[str, float]


def sample(pid: int) -> Sample:
    # Heap and stacks. Pages of code count as private or not, depending on who else runs it.
    (anonymous,) = re.findall(r"RssAnon:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return {
        MEMORY: int(anonymous) / 1024,
        THREADS: len(os.listdir(f"/proc/{pid}/task")),
        DESCRIPTORS: len(os.listdir(f"/proc/{pid}/fd")),
    }


@dataclass(frozen=True)
class Trend:
    """The medians of the thirds of a process's life. The first third is its warm-up."""

    process: str
    measure: str
    thirds: tuple[float, ...]
    peak: float

    @property
    def flat(self) -> bool:
        return self.thirds[2] - self.thirds[1] <= ALLOWED[self.measure]


def trends(process: str, samples: Sequence[Sample]) -> list[Trend]:
    """Needs three samples or more."""
    count = len(samples)
    parts = [samples[count * n // 3 : count * (n + 1) // 3] for n in range(3)]
    return [
        Trend(
            process,
            measure,
            tuple(statistics.median(each[measure] for each in part) for part in parts),
            max(each[measure] for each in samples),
        )
        for measure in ALLOWED
    ]
