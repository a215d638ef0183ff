"""What the demo prints."""

import os
import shlex
import sys
import time

_BOLD, _DIM, _RED, _GREEN, _CYAN = "1", "2", "31", "32", "36"


class Screen:
    def __init__(self) -> None:
        self._colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self._started = time.monotonic()
        self._steps = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def step(self, title: str) -> None:
        self._steps += 1
        heading = self._paint(_BOLD, f"{self._steps}. {title}")
        print(f"\n{heading}  {self._paint(_DIM, f'{self.elapsed:.1f} s')}", flush=True)

    def say(self, text: str) -> None:
        print(f"   {text}", flush=True)

    def command(self, words: list[str], output: str = "") -> None:
        self.say(self._paint(_CYAN, f"$ {shlex.join(words)}"))
        self.output(output)

    def output(self, text: str) -> None:
        for line in text.splitlines():
            self.say(f"  {line.rstrip()}")

    def passed(self, text: str) -> None:
        self.say(self._paint(_GREEN, f"✓ {text}"))

    def finish(self, text: str, *, failed: bool = False) -> None:
        print(f"\n{self._paint(_RED if failed else _BOLD, text)}", flush=True)

    def _paint(self, code: str, text: str) -> str:
        return f"\033[{code}m{text}\033[0m" if self._colour else text
