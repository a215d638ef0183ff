"""The flags that every plugin takes."""

import argparse
import re
from typing import NoReturn

from hawser_sdk._errors import InvalidInputError

_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0}
_DURATION_PART = re.compile(rf"(\d+(?:\.\d*)?|\.\d+)({'|'.join(_UNITS)})")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InvalidInputError(message)


def _duration(text: str) -> float:
    """Reads a duration as Go writes one, and returns its seconds."""
    if text != "0" and (not text or _DURATION_PART.sub("", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 20s or 1m30s")
    return sum(float(number) * _UNITS[unit] for number, unit in _DURATION_PART.findall(text))


def _level(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number, 0 or more")
    return int(text)


def make_parser(name: str, summary: str, version: str) -> argparse.ArgumentParser:
    parser = _Parser(prog=f"hawser-{name}", description=summary, allow_abbrev=False)
    add = parser.add_argument_group("Serving").add_argument
    add("--socket", default="", metavar="PATH", help="The Unix socket to serve on.")
    add(
        "--cloud-config",
        default="",
        metavar="FILE",
        help="The config file, or a directory that holds only it.",
    )
    add(
        "--check-config",
        action="store_true",
        help="Print the effective settings, with secrets masked, and exit. Uses no network.",
    )
    # Within a Pod's default grace period of 30 s, winding down included.
    add(
        "--drain-timeout",
        type=_duration,
        default="20s",
        metavar="DURATION",
        help="How long calls in flight may go on after SIGTERM. Default: 20s.",
    )
    add("--version", action="version", version=f"hawser-{name} {version}")
    add = parser.add_argument_group("Logging").add_argument
    add("-v", "--v", type=_level, default=0, metavar="LEVEL", help="4 and above add DEBUG lines.")
    add(
        "--logging-format",
        choices=["text", "json"],
        default="text",
        help="json is one object a line.",
    )
    return parser
