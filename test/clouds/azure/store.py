"""The subscription's resources, as JSON by their ids."""

import itertools
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

SUBSCRIPTION = "11111111-2222-3333-4444-555555555555"
GROUP = "cluster-rg"
REGION = "eastus"


class ArmError(Exception):
    def __init__(self, code: str, message: str = "", status: int = 400) -> None:
        super().__init__(message or code)
        self.code, self.status = code, status


def require(holds: object, code: str, message: str = "") -> None:
    if not holds:
        raise ArmError(code, message)


def network_id(path: str, group: str = GROUP) -> str:
    return (
        f"/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}/providers/Microsoft.Network/{path}"
    )


def compute_id(path: str, group: str = GROUP) -> str:
    return (
        f"/subscriptions/{SUBSCRIPTION}/resourceGroups/{group}/providers/Microsoft.Compute/{path}"
    )


def kind_of(path: str) -> str:
    """The types in an id or a collection's path, as in "virtualnetworks/subnets"."""
    return "/".join(path.lower().split("/")[7::2])


def parent_of(path: str, segments: int = 2) -> str:
    return path.rsplit("/", segments)[0]


def children(resource: Json, kind: str) -> list[Any]:
    found: list[Any] = resource.get("properties", {}).get(kind, [])
    return found


def target(child: Json, key: str) -> str:
    """The id that a property refers to, in lower case. Empty if there is none."""
    return str(child.get("properties", {}).get(key, {}).get("id", "")).lower()


class Store:
    def __init__(self) -> None:
        self.resources: dict[str, Json] = {}
        self._versions = itertools.count(1)

    def get(self, resource_id: str) -> Json | None:
        return self.resources.get(resource_id.lower())

    def __getitem__(self, resource_id: str) -> Json:
        return self.resources[resource_id.lower()]

    def all(self, kind: str) -> Iterator[Json]:
        marker = f"/{kind.rsplit('/', 1)[-1]}/"
        return (r for key, r in self.resources.items() if marker in key and kind_of(key) == kind)

    def keep(self, resource_id: str, resource: Json) -> Json:
        resource["id"] = resource_id
        resource.setdefault("name", resource_id.rsplit("/", 1)[1])
        resource.setdefault("properties", {}).setdefault("provisioningState", "Succeeded")
        self.resources[resource_id.lower()] = resource
        self.touch(resource)
        return resource

    def touch(self, resource: Json) -> None:
        """Gives it a new ETag, as any change does."""
        version = next(self._versions)
        if "/microsoft.network/" in resource["id"].lower():
            resource["etag"] = f'W/"00000000-0000-0000-0000-{version:012}"'
        elif kind_of(resource["id"]) != "disks":
            resource["etag"] = f'"{version}"'

    def remove(self, resource_id: str) -> None:
        """With all that lies below it."""
        key = resource_id.lower()
        for each in [k for k in self.resources if k == key or k.startswith(f"{key}/")]:
            del self.resources[each]
