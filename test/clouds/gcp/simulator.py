"""The Compute API over HTTP: tokens, permissions, pages, operations, and a seeded project."""

import re
from collections.abc import Mapping
from typing import Any

from clouds.core import objects
from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, json_reply
from clouds.core.simulator import Call, Simulator
from clouds.gcp import discovery
from clouds.gcp.discovery import Json
from clouds.gcp.identity import Identity
from clouds.gcp.rules import Compute
from clouds.gcp.store import ERRORS, LINKS, ApiError, collection_of, path_of, scope_of

PROJECT = "lab"
PROJECT_NUMBER = "123456789"
HOST_PROJECT = "lab-network"
REGION = "us-central1"
ZONES = [f"{REGION}-{letter}" for letter in "abc"]
CLUSTER_ID = "0123456789abcdef"

_READS = ("get", "list", "listInstances", "listNetworkEndpoints", "wait")
_SEEDED = ("zones", "networks", "subnetworks", "instances", "disks")
_INJECTED = {
    Failure.THROTTLED: "rateLimitExceeded",
    Failure.SERVER_ERROR: "backendError",
    Failure.DENIED: "forbidden",
    Failure.REJECTED: "somethingNew",
}
# Where the permission's verb is not the method's name.
_VERBS = {
    "insert": "create",
    "patch": "update",
    "wait": "get",
    "listInstances": "list",
    "addInstances": "update",
    "removeInstances": "update",
    "listNetworkEndpoints": "get",
}


def permission_for(action: str) -> str:
    resource, method = action.replace("regionDisks", "disks").split(".")
    return f"compute.{resource}.{_VERBS.get(method, method)}"


def _error_reply(error: ApiError) -> Reply:
    entry = {"domain": "global", "reason": error.reason, "message": error.message}
    body = {"code": error.status, "message": error.message, "errors": [entry]}
    return json_reply({"error": body}, error.status)


class Gcp(Simulator):
    """Actions are named as in "targetPools.insert".

    A Fault's `code` is a reason, such as "quotaExceeded", or else an operation's code, such as
    "QUOTA_EXCEEDED", which makes a write fail in its operation.
    """

    def __init__(self) -> None:
        super().__init__()
        self.identity = Identity()
        self.reset()

    def close(self) -> None:
        super().close()
        self.identity.close()

    def reset(self, network_project: str = PROJECT) -> None:
        """An instance in each zone, on the network "vpc" with the subnets "nodes" and "other"."""
        with self.lock:
            super().reset()
            self.identity.reset()
            self.compute = Compute()
            self.page_size = 500
            self.denied: set[str] = set()
            # Whether a write that breaks a rule is refused at once, or in its operation.
            self.errors_in_operations = False
            # How many waits return before an operation is done.
            self.early_waits = 0
            self._operations: dict[str, Json] = {}
            self._unfinished: dict[str, int] = {}
            self._by_request_id: dict[str, Json] = {}
            self._seed(network_project)

    def _seed(self, network_project: str) -> None:
        for zone in [*ZONES, "europe-west1-b"]:
            region = f"{LINKS}projects/{PROJECT}/regions/{zone[:-2]}"
            self.compute.put(f"projects/{PROJECT}/zones/{zone}", {"region": region})
        self.network = f"projects/{network_project}/global/networks/vpc"
        self.subnets = f"projects/{network_project}/regions/{REGION}/subnetworks"
        self.compute.put(self.network, {"autoCreateSubnetworks": False})
        for name, cidr in (("other", "10.10.0.0/16"), ("nodes", "10.128.0.0/16")):
            fields = {"network": LINKS + self.network, "ipCidrRange": cidr}
            self.compute.put(f"{self.subnets}/{name}", fields)
        self._instances = 0
        self.nodes = [self.add_instance(f"node-{n}", zone) for n, zone in enumerate(ZONES)]
        self.identity.metadata = {
            "project/project-id": PROJECT,
            "instance/zone": f"projects/{PROJECT_NUMBER}/zones/{ZONES[0]}",
            "instance/hostname": f"control.c.{PROJECT}.internal",
            "instance/network-interfaces/0/network": f"projects/{PROJECT_NUMBER}/networks/vpc",
        }

    def add_instance(
        self,
        name: str,
        zone: str = ZONES[0],
        *,
        subnet: str = "nodes",
        project: str = PROJECT,
        **fields: Any,
    ) -> objects.Message:
        """Returns its Node. The Nth instance has 10.128.0.N+2 and the alias range 10.64.N.0/24."""
        high, low = divmod(self._instances, 250)
        self._instances += 1
        interface = {
            "network": LINKS + self.network,
            "subnetwork": f"{LINKS}{self.subnets}/{subnet}",
            "networkIP": f"10.128.{high}.{low + 2}",
            "aliasIpRanges": [{"ipCidrRange": f"10.{64 + high}.{low}.0/24"}],
        }
        scope = f"projects/{project}/zones/{zone}"
        defaults = {
            "status": "RUNNING",
            "machineType": f"{LINKS}{scope}/machineTypes/e2-medium",
            "canIpForward": True,
            "tags": {"items": ["no", "node", "ssh"]},
            "networkInterfaces": [interface],
        }
        with self.lock:
            self.compute.put(f"{scope}/instances/{name}", defaults | fields)
        labels = {"topology.kubernetes.io/zone": zone}
        return objects.node(name, f"gce://{project}/{zone}/{name}", labels=labels)

    def add_disk(self, name: str, *zones: str) -> str:
        """Several zones make a regional one. Returns its volume handle."""
        place = f"zones/{zones[0]}" if len(zones) == 1 else f"regions/{REGION}"
        replicas = [f"{LINKS}projects/{PROJECT}/zones/{zone}" for zone in zones if len(zones) > 1]
        path = f"projects/{PROJECT}/{place}/disks/{name}"
        with self.lock:
            self.compute.put(path, {"replicaZones": replicas})
        return path

    def create(
        self, collection: str, name: str, scope: str = f"regions/{REGION}", **fields: Any
    ) -> Json:
        """Makes a resource as the project's user would."""
        path = f"projects/{PROJECT}/{scope}/{collection}/{name}"
        with self.lock:
            self.compute.insert(path, fields)
            return self.compute.get(path)

    def delete(self, item: Json) -> None:
        with self.lock:
            self.compute.delete(path_of(item["selfLink"]))

    def named(self, collection: str) -> dict[str, Json]:
        """The stored resources themselves, which a test may edit."""
        with self.lock:
            return {item["name"]: item for item in self.compute.every(collection)}

    def members(self, collection: str) -> dict[str, list[Any]]:
        """Of each group, by its zone."""
        with self.lock:
            paths = [path_of(item["selfLink"]) for item in self.compute.every(collection)]
            return {path.split("/")[3]: list(self.compute.members.get(path, [])) for path in paths}

    def config(self, *lines: str) -> str:
        """A gce.conf for this project. Of a repeated key, the last counts."""
        usual = [
            "[global]",
            f"project-id = {PROJECT}",
            f"network-project-id = {self.network.split('/')[1]}",
            f"local-zone = {ZONES[0]}",
            "regional = true",
            f"network-name = {LINKS}{self.network}",
            f"subnetwork-name = {LINKS}{self.subnets}/nodes",
        ]
        return "\n".join([*usual, *self.endpoint_lines(), *lines, ""])

    def endpoint_lines(self) -> list[str]:
        return [f"api-endpoint = {self.url}{discovery.BASE_PATH}", "api-requests-per-second = 0"]

    def environment(self, more: Mapping[str, str] | None = None) -> dict[str, str]:
        return {"GCE_METADATA_HOST": self.identity.url.removeprefix("http://"), **(more or {})}

    def snapshot(self) -> dict[str, Any]:
        with self.lock:
            return {
                path: {
                    key: value for key, value in item.items() if key not in ("id", "fingerprint")
                }
                | {"members": list(self.compute.members.get(path, []))}
                for path, item in self.compute.items.items()
                if collection_of(path) not in _SEEDED
            }

    def decode(self, request: Request) -> Call:
        parsed = discovery.parse(request)
        action = parsed.method["id"].removeprefix("compute.")
        write = action.split(".")[1] not in _READS
        return Call("compute", action, write, {"parsed": parsed}, request)

    def refuse(self, call: Call, fault: Fault) -> Reply:
        in_operation = {code: reason for reason, (_, code) in ERRORS.items()}
        reason = in_operation.get(fault.code) if fault.code else None
        error = ApiError(reason or fault.code or _INJECTED[fault.failure], "Injected.")
        if reason and call.write:
            return json_reply(self._start_operation(self._target(call), error))
        return _error_reply(error)

    def execute(self, call: Call) -> Reply:
        parsed = call.params["parsed"]
        try:
            if not self.identity.bearer(call.request):
                raise ApiError("authError", "Invalid Credentials")
            if (permission := permission_for(call.action)) in self.denied:
                raise ApiError("forbidden", f"Required '{permission}' permission")
            body = self._write(call) if call.write else self._read(call.action, parsed)
        except ApiError as error:
            call.error = error.reason
            return _error_reply(error)
        if "fields" in parsed.query:
            body = discovery.select(body, parsed.query["fields"])
        discovery.check(body, parsed.method["response"], "reply")
        return json_reply(body)

    def _read(self, action: str, parsed: discovery.Parsed) -> Json:
        path, (resource, method) = "/".join(parsed.parts), action.split(".")
        if resource == "projects":
            return {"name": {PROJECT_NUMBER: PROJECT}.get(parsed.parts[1], parsed.parts[1])}
        if resource.endswith("Operations"):
            return self._poll(path.removesuffix("/wait"))
        if parsed.parts[1] not in (PROJECT, HOST_PROJECT):
            raise ApiError("notFound", f"The resource 'projects/{parsed.parts[1]}' was not found")
        if method == "get":
            return self.compute.show(self.compute.get(path))
        if method == "list":
            wanted = parsed.query.get("filter", "")
            found = [each for each in self.compute.under(path) if discovery.matches(each, wanted)]
            return self._page([self.compute.show(each) for each in found], parsed)
        group = path.rpartition("/")[0]
        self.compute.get(group)
        key = "instance" if method == "listInstances" else "networkEndpoint"
        return self._page([{key: each} for each in self.compute.members.get(group, [])], parsed)

    def _page(self, items: list[Json], parsed: discovery.Parsed) -> Json:
        start = int(parsed.query.get("pageToken", "0+/").removesuffix("+/"))
        end = start + min(self.page_size, int(parsed.query.get("maxResults", 500)))
        page: Json = {"kind": f"compute#{parsed.method['response']['$ref']}"}
        if items[start:end]:
            page["items"] = items[start:end]
        if items[end:]:
            page["nextPageToken"] = f"{end}+/"
        return page

    def _target(self, call: Call) -> str:
        parsed = call.params["parsed"]
        parts = parsed.parts[: 5 if parsed.parts[2] == "global" else 6]
        return "/".join([*parts, parsed.body["name"]] if call.action.endswith(".insert") else parts)

    def _write(self, call: Call) -> Json:
        parsed, target = call.params["parsed"], self._target(call)
        if earlier := self._by_request_id.get(parsed.query.get("requestId", "")):
            return earlier
        # A caller that did not wait is refused once, by when the operation has ended.
        for path in list(self._unfinished):
            busy = path_of(self._operations[path]["targetLink"])
            if busy == target or busy in call.request.body.decode():
                del self._unfinished[path]
                raise ApiError("resourceNotReady", f"The resource '{busy}' is not ready")
        method = re.sub("([A-Z])", r"_\1", call.action.split(".")[1]).lower()
        failure = None
        try:
            getattr(self.compute, method)(target, parsed.body)
        except ApiError as error:
            if not self.errors_in_operations:
                raise
            call.error, failure = error.reason, error
        operation = self._start_operation(target, failure)
        if "requestId" in parsed.query:
            self._by_request_id[parsed.query["requestId"]] = operation
        return operation

    def _start_operation(self, target: str, error: ApiError | None) -> Json:
        name = f"operation-{len(self._operations)}"
        path = f"{scope_of(target)}/operations/{name}"
        running = {"name": name, "selfLink": LINKS + path, "targetLink": LINKS + target}
        self._operations[path] = running | {"status": "DONE"}
        if error:
            self._operations[path] |= {
                "error": {"errors": [{"code": error.code, "message": error.message}]},
                "httpErrorStatusCode": error.status,
            }
        self._unfinished[path] = self.early_waits
        return running | {"status": "RUNNING"}

    def _poll(self, path: str) -> Json:
        if path not in self._operations:
            raise ApiError("notFound", f"The resource '{path}' was not found")
        if waits := self._unfinished.pop(path, 0):
            self._unfinished[path] = waits - 1
            return {"name": path.split("/")[-1], "selfLink": LINKS + path, "status": "RUNNING"}
        return self._operations[path]
