"""The figures as Markdown tables, which read well on a terminal too."""

import statistics
from collections.abc import Mapping, Sequence

from bench.contestants import DEFAULT, FLOOR, HAWSER, TUNED
from bench.samples import Samples
from bench.scale import TENFOLD, USUAL
from bench.targets import AT_SCALE, SIDE_BY_SIDE, Row

CONTESTANTS = {DEFAULT: "Upstream", TUNED: "Upstream, tuned", FLOOR: "Floor", HAWSER: "Hawser"}
_SIZES = {USUAL: "Usual size", TENFOLD: "Ten times"}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cell(values: Sequence[float]) -> str:
    """The median, and the lowest and highest where they differ from it."""
    if not values:
        return ""
    low, median, high = map(number, (min(values), statistics.median(values), max(values)))
    return median if low == high else f"{median} ({low} to {high})"


def _table(samples: Samples, rows: Sequence[Row], columns: Mapping[str, str]) -> str:
    lines = [["", *columns.values(), "Result (target)"]]
    for row in rows:
        if row.figure in samples.values:
            verdicts = (target.judge(samples, row.figure) for target in row.targets)
            result = "; ".join(text if met else f"MISSED: {text}" for met, text in verdicts)
            lines.append([row.title, *(_cell(samples.of(row.figure, c)) for c in columns), result])
    if len(lines) == 1:
        return ""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    widths[-1] = len(lines[0][-1])
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def tables(samples: Samples) -> str:
    both = _table(samples, SIDE_BY_SIDE, CONTESTANTS), _table(samples, AT_SCALE, _SIZES)
    return "\n".join(filter(None, both))
