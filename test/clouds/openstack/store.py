"""The records of all services, and the conventions that their APIs share."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from clouds.core.simulator import ContractError

# Keys that start with "_" are the simulator's own, and are never shown.
Record = dict[str, Any]
Query = Mapping[str, list[str]]

PROJECT = "5d1c0e7a9b2f4c38a6e1d0b7c4f29a13"
REGION = "RegionOne"


class RefusedError(Exception):
    """The service answers with an error."""

    def __init__(self, status: int, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.status, self.message, self.kind = status, message, kind


class Store:
    def __init__(self) -> None:
        self._tables: dict[str, dict[str, Record]] = defaultdict(dict)
        self._count = 0

    def add(self, kind: str, fields: Record) -> Record:
        self._count += 1
        made = str(uuid.uuid5(uuid.NAMESPACE_OID, str(self._count)))
        record = {"id": made, "project_id": PROJECT, **fields}
        self._tables[kind][record["id"]] = record
        return record

    def all(self, kind: str, **where: object) -> list[Record]:
        records = list(self._tables[kind].values())  # A test may read while a call writes.
        return [each for each in records if all(each.get(k) == v for k, v in where.items())]

    def get(self, kind: str, key: str) -> Record:
        if key not in self._tables[kind]:
            title = "Instance" if kind == "server" else kind.title().replace("_", "")
            raise RefusedError(404, f"{title} {key} could not be found.", f"{title}NotFound")
        return self._tables[kind][key]

    def remove(self, kind: str, key: str) -> None:
        del self._tables[kind][self.get(kind, key)["id"]]


def shown(record: Record) -> Record:
    return {key: value for key, value in record.items() if not key.startswith("_")}


def allow(fields: Iterable[str], names: str) -> None:
    if unknown := set(fields) - set(names.split()):
        raise ContractError(f"unknown or read-only: {sorted(unknown)}")


def matches(record: Record, query: Query) -> bool:
    """A repeated filter means any of its values."""
    for key, wanted in query.items():
        if key in ("fields", "limit", "marker"):
            continue
        if key not in record:
            raise ContractError(f"unknown filter {key}")
        value = record[key]
        if isinstance(value, bool):
            value, wanted = str(value).lower(), [each.lower() for each in wanted]
        if not any(each in wanted for each in (value if isinstance(value, list) else [value])):
            return False
    return True
