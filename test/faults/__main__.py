"""Runs two replicas under churn and real faults, and exits with 1 if a promise is broken.

docs/reliability.md has the promises and the method. Set HAWSER_BIN_DIR to test other programs.
"""

import argparse
import random
import re
import statistics
import sys
from pathlib import Path

from faults import invariants
from faults.kinds import KINDS
from faults.run import SHORTEST_LIFE, Run, running, say
from tools import paths


def _duration(text: str) -> int:
    match = re.fullmatch(r"([1-9]\d*)([smh])", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 90s, 30m or 2h")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]


def _summary(run: Run) -> str:
    world, outcome, history = run.world, run.outcome, run.world.history
    faults = ", ".join(f"{kind} {count}" for kind, count in sorted(outcome.faults.items()))
    exits = ", ".join(f"{count} with {reason!r}" for reason, count in world.exits.items())
    lines = [
        f"Faults: {outcome.faults.total()} ({faults})",
        f"Churn: {world.churn.steps:,} steps, {len(history.machines):,} machines",
        f"Leaders: {len(history.terms())}. Hosts that exited: {exits or 'none'}",
        f"API server: {history.requests['list']:,} lists, {history.requests['401']:,} replies"
        f" of 401, {history.requests['403']:,} of 403. Cloud: {world.cloud.call_count:,} calls",
        f"Writes that arrived after their leader's term: {invariants.late_writes(history)}",
    ]
    for (promise, what), count in invariants.judged(history).items():
        lines.append(f"Promise {promise}: judged {count:,} {what}")
    if times := outcome.recoveries:
        lines.append(
            f"Promise 6: agreement {len(times)} times, after {statistics.median(times):.1f} s"
            f" (median) and {max(times):.1f} s (longest)"
        )
    if not outcome.trends:
        lines.append(f"Growth is not judged: that takes lives of {SHORTEST_LIFE / 60:g} minutes")
        return "\n".join(lines)
    lines.append(
        f"Over {outcome.lifetime / 60:.1f} minutes: the median of each third, and the peak"
    )
    for trend in outcome.trends:
        figures = "".join(f"{round(value, 2):8g}" for value in (*trend.thirds, trend.peak))
        lines.append(f"  {trend.process:12}{trend.measure:18}{figures}")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test faults", description=__doc__)
    parser.add_argument("--duration", type=_duration, default="30m", help="(default: 30m)")
    parser.add_argument(
        "--seed",
        type=int,
        default=random.randrange(1_000_000),
        help="of the faults and the churn; it cannot repeat their timing (default: random)",
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=KINDS,
        default=list(KINDS),
        metavar="KIND",
        help=f"of fault: {', '.join(KINDS)}",
    )
    parser.add_argument(
        "--logs",
        type=Path,
        default=paths.BUILD / "faults",
        metavar="FOLDER",
        help="(default: build/faults)",
    )
    args = parser.parse_args()

    say(f"Seed {args.seed}, for {args.duration} s")
    with running(args.seed, args.logs) as run:
        run.at_random(args.only, args.duration)
    problems = run.outcome.problems
    print(f"\n{_summary(run)}\n")
    print("\n".join(f"FAILED: {each}" for each in problems) or "Every promise was kept.")
    print(f"The seed was {args.seed}. The logs are in {args.logs}")
    return 1 if problems else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
