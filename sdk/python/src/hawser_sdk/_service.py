"""Reads a Service as Kubernetes does."""

import ipaddress

from hawser_sdk import pb
from hawser_sdk._errors import InvalidInputError

_ANNOTATION = "service.beta.kubernetes.io/load-balancer-source-ranges"

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def default_load_balancer_name(service: pb.Service) -> str:
    """Returns the name that Kubernetes' cloud providers customarily give the load balancer."""
    return f"a{service.uid.replace('-', '')}"[:32]


def source_ranges(service: pb.Service) -> list[Network]:
    """Returns who may connect, sorted: the spec's ranges, else the annotation's, else everyone.

    Raises `InvalidInputError` for an entry that is no range.
    """
    where, entries = "spec.loadBalancerSourceRanges", list(service.load_balancer_source_ranges)
    if not entries and (text := service.annotations.get(_ANNOTATION, "").strip()):
        where, entries = f"annotation {_ANNOTATION}", text.split(",")
    if not entries:
        entries = ["0.0.0.0/0", *(["::/0"] if "IPv6" in service.ip_families else [])]
    ranges = {_parse(entry.strip(), where) for entry in entries}
    return sorted(ranges, key=ipaddress.get_mixed_type_key)


def _parse(entry: str, where: str) -> Network:
    address, _, length = entry.partition("/")
    try:
        if ":" not in address:
            # To Kubernetes, an octet with leading zeros is decimal.
            address = ".".join(octet.lstrip("0") or octet[:1] for octet in address.split("."))
        if length.isdigit() and "%" not in address:
            return ipaddress.ip_network(f"{address}/{length}", strict=False)
    except ValueError:
        pass
    raise InvalidInputError(f"{where}: {entry!r} is not a range such as 10.0.0.0/24")
