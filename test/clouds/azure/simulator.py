"""Azure Resource Manager: addresses, tokens, ETags, pages and long-running operations."""

import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from clouds.azure import contract, identity, members
from clouds.azure.account import Account
from clouds.azure.network import Network
from clouds.azure.store import (
    GROUP,
    REGION,
    SUBSCRIPTION,
    ArmError,
    Json,
    Store,
    children,
    kind_of,
    parent_of,
    require,
    target,
)
from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, json_reply
from clouds.core.simulator import Call, ContractError, Simulator

MANUAL = Path(__file__).parents[3] / "docs" / "providers" / "azure.md"
PAGE_SIZE = 100

_VERSIONS = {
    "microsoft.network": {"2025-05-01", "2018-11-01"},
    "microsoft.compute": {
        *("2025-04-01", "2025-01-02", "2021-04-01", "2018-10-01"),
        *("2017-12-01", "2019-07-01", "2019-03-01"),
    },
}
# Children that have an address of their own, and the array that holds them.
_EMBEDDED = {
    "loadbalancers/backendaddresspools": "backendAddressPools",
    "privatelinkservices/privateendpointconnections": "privateEndpointConnections",
}
_REFUSALS = {
    Failure.THROTTLED: (429, "TooManyRequests"),
    Failure.SERVER_ERROR: (500, "InternalServerError"),
    Failure.DENIED: (403, "AuthorizationFailed"),
    Failure.REJECTED: (400, "SimulatedRejection"),
}


def _copy(value: Any) -> Any:
    return json.loads(json.dumps(value))


def _essence(value: Any) -> Any:
    """Without versions, and without the empty lists that stand for absent ones."""
    if isinstance(value, list):
        return [_essence(item) for item in value]
    if isinstance(value, dict):
        return {k: _essence(v) for k, v in value.items() if k != "etag" and v not in ([], {})}
    return value


class Azure(Simulator):
    """An action is "VERB TYPES" in lower case, as in "put loadbalancers", or "poll"."""

    def __init__(self) -> None:
        super().__init__()
        self.identity = identity.Identity(self.url)
        self._role = {
            each.lower() for each in re.findall(r'"(Microsoft\.\S+)"', MANUAL.read_text())
        }
        self.reset()

    def reset(self) -> None:
        with self.lock:
            super().reset()
            self.identity.reset()
            self.store = Store()
            self.network = Network(self.store)
            self.account = Account(self.network)
            # How long an operation runs. Meanwhile its resource takes no other write.
            self.operation_seconds = 0.0
            # The error codes with which the next operations end, having taken effect.
            self.operation_failures: list[str] = []
            # Called when a write arrives, to play another writer who got there first.
            self.before_write: Callable[[Call], None] = lambda _call: None
            self._operations: list[tuple[float, str]] = []
            self._busy_until: dict[str, float] = {}

    def close(self) -> None:
        self.identity.server.close()
        super().close()

    def settings(self, **changes: Any) -> Json:
        """The keys of azure.json, with every endpoint on loopback. None removes one."""
        usual = {
            "resourceManagerEndpoint": self.identity.url,
            "instanceMetadataEndpoint": self.identity.url,
            "useManagedIdentityExtension": True,
            "tenantId": identity.TENANT,
            "subscriptionId": SUBSCRIPTION,
            "resourceGroup": GROUP,
            "location": REGION,
            "vnetName": "vnet",
            "subnetName": "nodes",
            "securityGroupName": "nsg",
            "routeTableName": "routes",
            # A nanosecond, since 0 means the default, and any real wait would race with the tests.
            "routeUpdateIntervalInSeconds": 1e-9,
        }
        return {key: value for key, value in (usual | changes).items() if value is not None}

    def config(self, **changes: Any) -> str:
        return json.dumps(self.settings(**changes), indent=2)

    def snapshot(self) -> dict[str, Any]:
        with self.lock:
            return {key: _essence(each) for key, each in self.store.resources.items()}

    def decode(self, request: Request) -> Call:
        url = urlsplit(request.path)
        segments = [unquote(each) for each in url.path.split("/")]
        if any(each in ("", ".", "..") or "/" in each for each in segments[1:]):
            raise ContractError("a segment of the path is no name")
        path = "/".join(segments)
        params: Json = {"path": path, "query": dict(parse_qsl(url.query))}
        if segments[1] == "operations":
            return Call("arm", "poll", False, params, request)
        kind, verb = kind_of(path) or "providers", request.method.lower()
        if verb == "get" and len(segments) % 2 == 0:
            verb = "list"
        if verb == "put":
            params["body"] = json.loads(request.body)
            contract.check(kind, params["body"])
        service = segments[6 if kind != "providers" else 4].lower()
        if request.headers.get("user-agent", "").startswith("hawser/"):
            self._check_our_request(request, params, service, kind)
        return Call(service, f"{verb} {kind}", request.method != "GET", params, request)

    def _check_our_request(self, request: Request, params: Json, service: str, kind: str) -> None:
        right = {"GET": "read", "PUT": "write", "DELETE": "delete"}[request.method]
        if kind != "providers" and f"{service}/{kind}/{right}" not in self._role:
            raise ContractError(f"the manual's role lacks {service}/{kind}/{right}")
        if params["query"].get("api-version") not in _VERSIONS[service]:
            raise ContractError("an api-version that the service does not have")
        if right != "read" and not {"if-match", "if-none-match"} & request.headers.keys():
            raise ContractError("a write without a condition")

    def refuse(self, call: Call, fault: Fault) -> Reply:
        status, code = _REFUSALS[fault.failure]
        return json_reply({"error": {"code": fault.code or code, "message": "Injected."}}, status)

    def execute(self, call: Call) -> Reply:
        try:
            token = call.request.headers.get("authorization", "").removeprefix("Bearer ")
            if token not in self.identity.tokens:
                raise ArmError("InvalidAuthenticationToken", status=401)
            require("api-version" in call.params["query"], "MissingApiVersionParameter")
            verb = call.action.split()[0]
            return self._write(call) if call.write else json_reply(getattr(self, f"_{verb}")(call))
        except ArmError as error:
            call.error = error.code
            return json_reply({"error": {"code": error.code, "message": str(error)}}, error.status)

    def read(self, path: str, *, expand: bool = False) -> Json | None:
        """The resource as a GET shows it."""
        if array := _EMBEDDED.get(kind_of(path)):
            parent = self.read(parent_of(path)) or {}
            found = [each for each in children(parent, array) if each["id"].lower() == path.lower()]
            return {**found[0], "etag": parent["etag"]} if found else None
        resource: Json | None = _copy(self.store.get(path))
        if resource is None:
            return None
        if not expand:
            resource["properties"].pop("instanceView", None)
        self.network.decorate(resource)
        if self._is_busy(path):
            resource["properties"]["provisioningState"] = "Updating"
        return resource

    def _is_busy(self, path: str) -> bool:
        return time.monotonic() < self._busy_until.get(path.lower(), 0)

    def _get(self, call: Call) -> Json:
        path = call.params["path"]
        if call.action == "get providers":
            zones = [{"location": "East US", "zones": ["3", "1", "2"]}]
            return {"resourceTypes": [{"resourceType": "virtualMachines", "zoneMappings": zones}]}
        expand = call.params["query"].get("$expand", "").lower() == "instanceview"
        if found := self.read(path, expand=expand):
            return found
        orphan = "/" in kind_of(path) and not self.store.get(parent_of(path))
        raise ArmError("ParentResourceNotFound" if orphan else "ResourceNotFound", path, 404)

    def _list(self, call: Call) -> Json:
        path, query = call.params["path"], call.params["query"]
        kind, scope = kind_of(path), parent_of(path, 1).lower()
        if "/" in kind and not self.store.get(scope):
            raise ArmError("ParentResourceNotFound", path, 404)
        # A scale set lists the interfaces and public IPs of all its instances.
        last, depth = kind.rsplit("/", 1)[-1], None if "/" in kind else 8
        found = [
            resource
            for key, resource in self.store.resources.items()
            if key.startswith(f"{scope}/")
            and key.rsplit("/", 2)[1] == last
            and depth in (None, key.count("/"))
        ]
        expand = query.get("$expand", "").lower() == "instanceview"
        if kind == "virtualmachines":
            wanted = re.fullmatch(
                r"'virtualMachineScaleSet/id' eq '(.*)'", query.get("$filter", "")
            )
            require(wanted or not expand, "BadRequest", "$expand needs a $filter")
            if wanted:
                found = [
                    r for r in found if target(r, "virtualMachineScaleSet") == wanted[1].lower()
                ]
        start = int(query.get("$skiptoken", 0))
        end = start + PAGE_SIZE
        page: Json = {"value": [self.read(each["id"], expand=expand) for each in found[start:end]]}
        if end < len(found):
            page["nextLink"] = f"{self.url}{path}?{urlencode(query | {'$skiptoken': end})}"
        return page

    def _poll(self, call: Call) -> Json:
        require(call.params["query"].get("s") == "a b", "InvalidOperationSignature")
        end, code = self._operations[int(call.params["path"].rsplit("/", 1)[1])]
        if time.monotonic() < end:
            return {"status": "InProgress"}
        error = {"code": code, "message": "The operation failed."}
        return {"status": "Failed", "error": error} if code else {"status": "Succeeded"}

    def _write(self, call: Call) -> Reply:
        self.before_write(call)
        path, headers = call.params["path"], call.request.headers
        whole = parent_of(path) if kind_of(path) in _EMBEDDED else path
        old = self.read(path)
        if old is None and "body" not in call.params:
            return Reply(204)
        etag = old and old["etag"]
        if headers.get("if-match", etag) != etag or (old and headers.get("if-none-match") == "*"):
            raise ArmError("PreconditionFailed", f"{path} has another ETag", 412)
        if self._is_busy(whole):
            raise ArmError("AnotherOperationInProgress", status=409)
        self.apply(path, _copy(call.params.get("body")))

        self._busy_until[whole.lower()] = end = time.monotonic() + self.operation_seconds
        code = self.operation_failures.pop(0) if self.operation_failures else ""
        if code and (resource := self.store.get(whole)):
            resource["properties"]["provisioningState"] = "Failed"
        self._operations.append((end, code))
        operation = f"{self.url}/operations/{len(self._operations) - 1}?api-version=1&s=a%20b"
        links = {"Azure-AsyncOperation": operation}
        if "body" not in call.params:
            return Reply(202, b"", links)
        answer = self.read(path) or {}
        if old is None:
            answer["properties"].pop("ipAddress", None)  # It comes when the operation ends.
        return json_reply(answer, 200 if old else 201, links)

    def apply(self, path: str, body: Json | None) -> None:
        """A PUT, or with no body a DELETE, under the server's rules."""
        kind = kind_of(path)
        if array := _EMBEDDED.get(kind):
            parent = _copy(self.store[parent_of(path)])
            name = path.rsplit("/", 1)[1]
            listed = [body if e["name"] == name else e for e in children(parent, array)]
            parent["properties"][array] = [each for each in listed if each is not None]
            self.network.put(parent["id"], parent)
        elif body is None:
            self.network.delete(self.store[path])
        elif kind in members.KINDS:
            old = self.store[path]
            is_interface = kind == "networkinterfaces"
            member = body | {"id": old["id"]} if is_interface else members.merge(_copy(old), body)
            members.check_member(self.store, member)
            for _, pool in set(members.pools_of(old)) ^ set(members.pools_of(member)):
                self.store.touch(self.store[parent_of(pool)])
            for each in children(member, "ipConfigurations"):
                each.pop("etag", None)
                each["properties"].pop("provisioningState", None)
            self.store.keep(old["id"], member)
        else:
            self.network.put(path, body)
