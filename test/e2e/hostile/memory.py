"""The cap on memory that every program must keep to, whatever it reads."""

import re
from pathlib import Path

from harness import Process, Rig, program

MIB = 1 << 20
CAP = 256_000_000


def run_capped(rig: Rig, name: str, *args: str, env=None) -> Process:
    """Runs a program to its end. An allocation past the cap fails."""
    process = rig.spawn(name, ["prlimit", f"--data={CAP}", program(name), *args], env)
    process.wait()
    return process


def check_peak(process: Process) -> None:
    """For a program that serves: a limit on its data would count its threads' unused stacks."""
    assert process.running
    status = Path(f"/proc/{process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024
    print(f"{process.name} took {peak / 1e6:.0f} MB")
    assert peak < CAP
