"""Reads Prometheus text."""

import re
from dataclasses import dataclass

_SAMPLE = re.compile(r"([\w:]+)(?:\{(.*)\})? (\S+)(?: \S+)?")
_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Sample:
    name: str
    labels: dict[str, str]
    value: float


class Metrics:
    """One scrape. `types` gives each family's type."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.types: dict[str, str] = dict(re.findall(r"^# TYPE (\S+) (\w+)$", text, re.MULTILINE))
        self.samples = [
            Sample(match[1], dict(_LABEL.findall(match[2] or "")), float(match[3]))
            for match in map(_SAMPLE.fullmatch, text.splitlines())
            if match
        ]

    def select(self, name: str, /, **labels: str) -> list[Sample]:
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name: str, /, **labels: str) -> float:
        """Sums the series that have these labels. If there is none, that is a KeyError."""
        samples = self.select(name, **labels)
        if not samples:
            raise KeyError(f"no series {name} with the labels {labels}")
        return sum(sample.value for sample in samples)
