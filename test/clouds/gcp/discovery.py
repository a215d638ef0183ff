"""Reads requests, and checks them and their replies, by Google's Discovery document."""

import functools
import importlib.resources
import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from clouds.core.server import Request
from clouds.core.simulator import ContractError

Json = dict[str, Any]

BASE_PATH = "/compute/v1/"

_SERVED = """
    addresses disks firewalls forwardingRules globalOperations healthChecks httpHealthChecks
    instanceGroups instances networkEndpointGroups networks projects regionBackendServices
    regionDisks regionOperations routes subnetworks targetPools zoneOperations zones
""".split()  # noqa: SIM905
_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "boolean": bool}


@functools.cache
def document() -> Json:
    folder = importlib.resources.files("googleapiclient") / "discovery_cache" / "documents"
    whole: Json = json.loads((folder / "compute.v1.json").read_bytes())
    return whole | {"resources": {name: whole["resources"][name] for name in _SERVED}}


@functools.cache
def _routes() -> list[tuple[re.Pattern[str], Json]]:
    return [
        (re.compile(re.sub(r"\{\+?(\w+)\}", r"(?P<\1>[^/]+)", BASE_PATH + each["path"])), each)
        for resource in document()["resources"].values()
        for each in resource["methods"].values()
    ]


@dataclass(frozen=True)
class Parsed:
    method: Json  # Its entry in the document.
    parts: list[str]  # Of the path, from "projects" on.
    query: dict[str, str]
    body: Any


def parse(request: Request) -> Parsed:
    url = urlsplit(request.path)
    for pattern, method in _routes():
        if method["httpMethod"] == request.method and pattern.fullmatch(url.path):
            break
    else:
        raise ContractError("the API has no such method")
    query = dict(parse_qsl(url.query))
    if unknown := query.keys() - method["parameters"].keys() - document()["parameters"].keys():
        raise ContractError(f"{method['id']} has no parameter {unknown}")
    body = json.loads(request.body) if request.body else None
    if body is not None:
        if "request" not in method:
            raise ContractError(f"{method['id']} takes no body")
        check(body, method["request"], "request")
    parts = [unquote(part) for part in url.path.removeprefix(BASE_PATH).split("/")]
    return Parsed(method, parts, query, body)


def check(value: Any, schema: Json, where: str) -> None:
    """Raises ContractError for a member, a type or an enum's value that `schema` lacks."""
    if "$ref" in schema:
        schema = document()["schemas"][schema["$ref"]]
    expected = {"object": dict, "array": list, **_TYPES}.get(schema["type"], object)
    if not isinstance(value, expected) or value not in schema.get("enum", [value]):
        raise ContractError(f"{where} cannot be {value!r}")
    if isinstance(value, list):
        for item in value:
            check(item, schema["items"], f"{where}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            member = schema.get("properties", {}).get(key) or schema.get("additionalProperties")
            if member is None:
                raise ContractError(f"{where} has no member {key}")
            check(item, member, f"{where}.{key}")


def select(value: Any, fields: str) -> Any:
    """Applies the parameter `fields`, in the form "a,b(c,d)"."""
    if isinstance(value, list):
        return [select(item, fields) for item in value]
    return {
        name: select(value[name], inner) if inner else value[name]
        for name, inner in re.findall(r"(\w+)(?:\(([^()]*)\))?", fields)
        if name in value
    }


def matches(item: Json, expression: str) -> bool:
    """Applies the parameter `filter`, in the forms "a eq RE" and "(a eq RE) (b eq RE)"."""
    terms = expression[1:-1].split(") (") if expression.startswith("(") else [expression]
    for term in filter(None, terms):
        field, found, pattern = term.partition(" eq ")
        if not found:
            raise ContractError(f"the filter {term!r} is not simulated")
        if not re.fullmatch(pattern, item.get(field, "")):
            return False
    return True
