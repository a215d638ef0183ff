"""Measures Hawser beside upstream's controller manager, and exits with 1 if a target is missed.

docs/performance.md has the method. Set HAWSER_BIN_DIR to measure programs that are already built.
"""

import argparse
import dataclasses
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from bench import chart, failover, hop, initialise, joining, report, scale, steady, targets
from bench.samples import Plan, Samples
from harness import program
from tools import build, golang, paths
from tools.shell import DevError, announce

Scenario = Callable[[Plan, Samples], None]

_SIDE_BY_SIDE: dict[str, Scenario] = {
    "initialise": initialise.many_nodes,
    "memory": steady.footprint,
    "heartbeats": steady.heartbeats,
    "not-ready": steady.not_ready,
    "route": joining.route,
    "backends": joining.backends,
    "start": initialise.first_node,
    "failover": failover.failover,
}
_SCENARIOS: dict[str, Scenario] = {
    **_SIDE_BY_SIDE,
    "hop": hop.socket_hop,
    "many-nodes": scale.nodes,
    "many-services": scale.services,
}


def _at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return count


def _machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{build.cores()} cores of {model[1] if model else os.uname().machine}"


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add, usual = parser.add_argument, Plan()
    add("--only", nargs="+", choices=_SCENARIOS, default=list(_SCENARIOS), help="what to measure")
    add("--rounds", type=_at_least(1), default=usual.rounds, help="turns of each contestant")
    add("--nodes", type=_at_least(10), default=usual.nodes, help="the usual number of Nodes")
    add("--services", type=_at_least(1), default=usual.services, help="and of Services")
    add("--json", type=Path, default=paths.BUILD / "bench.json", help="gets every sample")
    add("--chart", type=Path, default=paths.BUILD / "bench.svg", help="gets the chart")
    return parser.parse_args()


def main() -> int:
    args = _parse_arguments()
    plan = Plan(args.rounds, args.nodes, args.services)
    if _SIDE_BY_SIDE.keys() & set(args.only):
        golang.build_upstream("peer", optimised=True)
        golang.build(initialise.FLOOR_SOURCE, initialise.FLOOR_PROGRAM, optimised=True)
    setting = {
        "program": str(program("hawser")),
        "machine": _machine(),
        "load_at_start": round(os.getloadavg()[0], 2),
        **dataclasses.asdict(plan),
    }
    samples = Samples()
    for file in (args.json, args.chart):
        file.parent.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(args.only, start=1):
        announce(f"[{number}/{len(args.only)}] {_SCENARIOS[name].__doc__}")
        _SCENARIOS[name](plan, samples)
        # After each, so that a long run that is cut short keeps what it has.
        document = {**setting, "samples": samples.values, "misses": targets.misses(samples)}
        args.json.write_text(json.dumps(document, indent=2) + "\n")
        args.chart.write_text(chart.draw(samples))

    misses = targets.misses(samples)
    print(f"\nMedians (lowest to highest), on {setting['machine']} shared with the control plane\n")
    print(report.tables(samples))
    print(f"{len(misses)} targets are missed." if misses else "Every target is met.")
    print(f"The samples are in {args.json}, and the chart in {args.chart}")
    return 1 if misses else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DevError as error:
        sys.exit(f"dev: {error}")
