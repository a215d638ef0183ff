"""Writes the file from which hawser-local learns its machines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from harness.network import loopback_subnet
from harness.objects import Object
from harness.scratch import write_atomically


def instance(name: str, *internal_ips: str, **fields: Any) -> Object:
    """Returns an entry whose providerID is local://i-NAME. Keywords set or replace its fields."""
    addresses = [{"type": "InternalIP", "address": ip} for ip in internal_ips]
    defaults = {"id": f"i-{name}", "type": "small", "region": "lab", "zone": "lab-a"}
    return {"name": name, **defaults, **({"addresses": addresses} if addresses else {}), **fields}


class Inventory:
    """Each change is saved at once, by renaming a new file into place.

    An instance with no "addresses" gets an InternalIP on loopback. Load balancers and routes are on
    unless `settings`, which are the file's other top-level keys, say otherwise; None omits a key.
    """

    def __init__(self, path: Path, instances: Iterable[Object] = (), **settings: Any) -> None:
        self.path = path
        self.state_file = path.with_name("state.json")
        self.pool = loopback_subnet()
        self.settings = {
            "loadBalancer": {"addressPool": str(self.pool)},
            "routes": True,
            **settings,
        }
        self.instances: dict[str, Object] = {}
        self._unused_addresses: list[str] = []
        self.add(*instances)

    def add(self, *instances: Object) -> None:
        for entry in instances:
            if "addresses" not in entry:
                entry = {**entry, "addresses": [{"type": "InternalIP", "address": self._new_ip()}]}
            self.instances[entry["name"]] = entry
        self.save()

    def update(self, name: str, /, **fields: Any) -> None:
        """Changes an instance, as in update("node-1", state="stopped")."""
        self.instances[name].update(fields)
        self.save()

    def remove(self, *names: str) -> None:
        for name in names:
            del self.instances[name]
        self.save()

    def address(self, name: str) -> str:
        """Returns an instance's first address."""
        return str(self.instances[name]["addresses"][0]["address"])

    def save(self) -> None:
        settings = {key: value for key, value in self.settings.items() if value is not None}
        document = {**settings, "instances": list(self.instances.values())}
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        write_atomically(self.path, yaml.dump(document, Dumper=dumper, sort_keys=False))

    def _new_ip(self) -> str:
        if not self._unused_addresses:
            self._unused_addresses = [str(ip) for ip in loopback_subnet().hosts()]
        return self._unused_addresses.pop(0)
