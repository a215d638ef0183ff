"""Keeps upstream's providers on this machine. One missing setting sends them elsewhere."""

import ipaddress
import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

_URL = re.compile(r"https?://[^\s\"',]+", re.IGNORECASE)


class NotLoopbackError(Exception):
    """A provider could have reached something that is not ours, so it was not started."""


def _is_loopback(address: str) -> bool:
    """Takes a URL or HOST:PORT. A name does not count, since it need not resolve to loopback."""
    try:
        host = urlsplit(address if "://" in address else f"//{address}").hostname
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_endpoints(required: Iterable[str], env: Mapping[str, str], *texts: str) -> None:
    """Demands that each required setting is given and on loopback, as is every other URL.

    A setting is a variable of `env`, or a key in one of the texts: INI, JSON, YAML or a flag.
    """
    text = "\n".join(texts)
    for name in required:
        pattern = (
            rf"""(?im)(?:^|[{{,])[\s"'-]*{re.escape(name)}["']?[ \t]*[=:][ \t"']*([^\s"',}}]*)"""
        )
        values = [*re.findall(pattern, text), *([env[name]] if name in env else [])]
        if not values:
            raise NotLoopbackError(f"{name} is not set, so its default would apply")
        for value in values:
            if not _is_loopback(value):
                raise NotLoopbackError(f"{name} is {value!r}, which is not on loopback")
    for url in _URL.findall("\n".join([text, *env.values()])):
        if not _is_loopback(url):
            raise NotLoopbackError(f"{url} is not on loopback")


def check_isolated() -> None:
    """Demands a network namespace with nothing in it but loopback."""
    with open("/proc/net/route") as v4, open("/proc/net/ipv6_route") as v6:
        routed = {line.split()[0] for line in list(v4)[1:]} | {line.split()[-1] for line in v6}
    if reachable := routed - {"lo"}:
        raise NotLoopbackError(
            f"there are routes through {', '.join(sorted(reachable))}; run `./dev test upstream`"
        )
