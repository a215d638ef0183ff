"""Compute resources, kept as the API shows them, and the links between them."""

import copy
import itertools
import re
from collections.abc import Iterator
from typing import Any

from clouds.gcp.discovery import Json

# The server answers with this prefix, whichever host it was asked at.
LINKS = "https://www.googleapis.com/compute/v1/"

_NAME = re.compile(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?")
_REFERENCE = re.compile(
    r"(?:.*projects/(?P<project>[^/]+))?/?(?P<rest>(?:global|(?:zones|regions)/[^/]+)/\w+/[^/]+)"
)
# The reason in a reply, with the HTTP status and the code in an operation.
ERRORS = {
    "alreadyExists": (409, "RESOURCE_ALREADY_EXISTS"),
    "authError": (401, ""),
    "backendError": (503, "INTERNAL_ERROR"),
    "conditionNotMet": (412, "CONDITION_NOT_MET"),
    "forbidden": (403, "PERMISSIONS_ERROR"),
    "instanceInMultipleLoadBalancedIgs": (400, "INSTANCE_IN_MULTIPLE_LOAD_BALANCED_IGS"),
    "invalid": (400, "INVALID_FIELD_VALUE"),
    "notFound": (404, "RESOURCE_NOT_FOUND"),
    "quotaExceeded": (403, "QUOTA_EXCEEDED"),
    "rateLimitExceeded": (403, "RATE_LIMIT_EXCEEDED"),
    "resourceInUseByAnotherResource": (400, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"),
    "resourceNotReady": (400, "RESOURCE_NOT_READY"),
    "somethingNew": (400, "SOMETHING_NEW"),
}


class ApiError(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message
        self.status, self.code = ERRORS[reason]


def demand(condition: object, message: str) -> None:
    if not condition:
        raise ApiError("invalid", message)


def path_of(link: str) -> str:
    return link.removeprefix(LINKS)


def collection_of(link: str) -> str:
    return link.split("/")[-2]


def scope_of(link: str) -> str:
    """As in "projects/p/zones/z"."""
    return path_of(link).rsplit("/", 2)[0]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


class Store:
    def __init__(self) -> None:
        # By path, as in "projects/p/global/firewalls/name".
        self.items: dict[str, Json] = {}
        # Of instance groups and endpoint groups, by the group's path.
        self.members: dict[str, list[Any]] = {}
        self.serial = itertools.count(1000)

    def get(self, path: str) -> Json:
        if path not in self.items:
            raise ApiError("notFound", f"The resource '{path}' was not found")
        return self.items[path]

    def under(self, parent: str) -> list[Json]:
        return [item for path, item in self.items.items() if path.rpartition("/")[0] == parent]

    def every(self, collection: str) -> list[Json]:
        return [item for path, item in self.items.items() if collection_of(path) == collection]

    def link(self, reference: str, near: str, collection: str, *, exists: bool = True) -> str:
        """Spells out a whole or partial URL, which by default is in the project of `near`."""
        found = _REFERENCE.fullmatch(reference)
        if not found or collection_of(reference) != collection:
            raise ApiError("invalid", f"The URL '{reference}' is not one of {collection}")
        path = f"projects/{found['project'] or near.split('/')[1]}/{found['rest']}"
        if exists:
            self.get(path)
        return LINKS + path

    def check_new(self, path: str) -> None:
        demand(_NAME.fullmatch(path.split("/")[-1]), f"Invalid value for field 'name': {path}")
        if path in self.items:
            raise ApiError("alreadyExists", f"The resource '{path}' already exists")

    def put(self, path: str, fields: Json) -> Json:
        """Stores a resource with what the server adds. Empty values are left out, as it does."""
        parts = path.split("/")
        collection = parts[-2]
        item = {key: copy.deepcopy(value) for key, value in fields.items() if value not in ([], "")}
        item |= {
            "kind": f"compute#{collection[: -2 if collection == 'addresses' else -1]}",
            "id": self.items.get(path, {}).get("id") or str(next(self.serial)),
            "name": parts[-1],
            "selfLink": LINKS + path,
            "creationTimestamp": "2026-01-01T00:00:00.000-08:00",
        }
        if len(parts) == 6:
            item[parts[2][:-1]] = LINKS + scope_of(path)
        if collection in ("backendServices", "forwardingRules"):
            item["fingerprint"] = f"{next(self.serial):08}"
        self.items[path] = item
        return item

    def remove(self, path: str) -> None:
        link = self.get(path)["selfLink"]
        for collection in ("forwardingRules", "targetPools", "backendServices"):
            for user in self.every(collection):
                if user["selfLink"] != link and link in _texts(user):
                    message = f"The resource '{path}' is already being used by '{user['selfLink']}'"
                    raise ApiError("resourceInUseByAnotherResource", message)
        del self.items[path]
        self.members.pop(path, None)
