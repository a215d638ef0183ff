"""Measures what it costs to initialise many Nodes, and exits with 1 if a target is missed.

API writes and times come from the API server's audit log, plugin calls from the host's metrics,
and CPU and memory from the kernel. Set HAWSER_BIN_DIR to measure programs that are already built.
"""

import argparse
import dataclasses
import json
import os
import re
import sys
from pathlib import Path

from bench import initialise, report
from harness import program
from tools import build, paths
from tools.shell import announce


def _count(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of Nodes")
    return int(text)


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{build.cores()} cores of {model[1] if model else os.uname().machine}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--nodes", type=_count, nargs="+", default=[1000, 5000], metavar="N")
    parser.add_argument("--latency", default="50ms", help="of each cloud call (default: 50ms)")
    parser.add_argument("--json", type=Path, default=paths.BUILD / "bench.json", metavar="FILE")
    args = parser.parse_args()

    setting = {
        "program": str(program("hawser")),
        "machine": _machine(),
        "load_at_start": round(os.getloadavg()[0], 2),
        "cloud_latency": args.latency,
    }
    results = []
    for count in args.nodes:
        announce(f"Creating and initialising {count:,} Nodes")
        results.append(initialise.measure(count, args.latency))
    misses = [miss for result in results for miss in report.misses(result)]

    document = {**setting, "results": list(map(dataclasses.asdict, results)), "misses": misses}
    args.json.parent.mkdir(parents=True, exist_ok=True)
    args.json.write_text(json.dumps(document, indent=2) + "\n")
    print(f"\nA {args.latency} cloud, on {setting['machine']} shared with the control plane\n")
    print(report.table(results), end="\n\n")
    print("\n".join(f"MISSED: {miss}" for miss in misses) or "Every target is met.")
    print(f"The figures are also in {args.json}")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
