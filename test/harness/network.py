"""Ports and loopback addresses that no other user of this harness on the machine will take."""

import ipaddress
import random
import socket

_random = random.SystemRandom()
_reservations: dict[str, socket.socket] = {}


def _reserve(name: str) -> bool:
    """Claims a name in the abstract socket namespace, which the kernel frees when we exit."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0hawser-harness-{name}")
    except OSError:
        claim.close()
        return False
    _reservations[name] = claim
    # The oldest claims are long since bound or abandoned, and each costs a descriptor.
    if len(_reservations) > 400:
        _reservations.pop(next(iter(_reservations))).close()
    return True


def free_port() -> int:
    """Returns a TCP port that stays free while its server starts or restarts.

    It lies below the node ports and the range from which the kernel picks.
    """
    while True:
        port = _random.randrange(11000, 30000)
        if not _reserve(f"port-{port}"):
            continue
        with socket.socket() as probe:
            try:
                probe.bind(("", port))
            except OSError:
                continue
        return port


def loopback_subnet() -> ipaddress.IPv4Network:
    """Returns a /24 of 127.0.0.0/8 for Nodes or load balancers. `subnet[1]` is its first host."""
    while True:
        prefix = f"127.{_random.randrange(1, 255)}.{_random.randrange(256)}.0"
        if _reserve(prefix):
            return ipaddress.IPv4Network(f"{prefix}/24")
