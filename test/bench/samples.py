"""What one run is asked to do, and what it has measured."""

import statistics
import sys
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Plan:
    rounds: int = 3
    nodes: int = 1000
    services: int = 200
    # Of the rows that count for a minute. Half of one holds two of upstream's passes.
    window_seconds: float = 30.0


@dataclass
class Samples:
    """Each figure's values, by contestant."""

    values: dict[str, dict[str, list[float]]] = field(default_factory=dict)

    def add(self, contestant: str, **figures: float) -> None:
        for figure, value in figures.items():
            self.values.setdefault(figure, {}).setdefault(contestant, []).append(value)
        shown = "  ".join(f"{figure}={value:.4g}" for figure, value in figures.items())
        print(f"    {contestant:<8}{shown}", file=sys.stderr, flush=True)

    def of(self, figure: str, contestant: str) -> list[float]:
        return self.values.get(figure, {}).get(contestant, [])

    def median(self, figure: str, contestant: str) -> float:
        return statistics.median(self.of(figure, contestant))
