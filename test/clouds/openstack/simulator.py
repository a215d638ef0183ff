"""All the services on one port, each under a path of its own."""

import copy
import json
import re
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Request, json_reply
from clouds.core.simulator import Call, ContractError, Simulator
from clouds.openstack import keystone
from clouds.openstack.account import Account
from clouds.openstack.neutron import Neutron
from clouds.openstack.octavia import Octavia
from clouds.openstack.store import PROJECT, REGION, Record, RefusedError, Store, matches, shown

_VERSIONS = {
    "identity": "v3",
    "compute": "v2.1",
    "network": "v2.0",
    "load-balancer": "v2(?:.0)?/lbaas",
    "key-manager": "v1",
    "volume": f"v3/{PROJECT}",
}
_COLLECTIONS = {
    "identity": "auth",
    "compute": "servers|flavors",
    "network": "extensions|networks|subnets|ports|routers|floatingips|security-group(?:-rule)?s",
    "load-balancer": "loadbalancers|listeners|pools|healthmonitors",
    "key-manager": "containers|secrets",
    "volume": "volumes",
}
_WORDS = ("detail", "tokens")
_STATUS = {Failure.THROTTLED: 429, Failure.SERVER_ERROR: 503, Failure.DENIED: 403}
_GENERATED = {"id", "project_id", "revision_number", "updated_at", "provisioning_status"}


def error_body(service: str, error: RefusedError) -> Record:
    status, message = error.status, error.message
    if service == "identity" or status == 401:
        return {"error": {"code": status, "title": "Error", "message": message}}
    if service == "network":
        return {"NeutronError": {"type": error.kind or "Error", "message": message, "detail": ""}}
    if service == "load-balancer":
        return {"faultcode": "Client", "faultstring": message, "debuginfo": None}
    if service == "key-manager":
        return {"code": status, "title": "Error", "description": message}
    return {
        "itemNotFound" if status == 404 else "computeFault": {"code": status, "message": message}
    }


class OpenStack(Simulator):
    """An action is such as "GET servers/{id}", "PUT pools/{id}/members" or "GET versions"."""

    def __init__(self) -> None:
        super().__init__()
        self.reset()

    def reset(self) -> None:
        with self.lock:
            super().reset()
            self.store = Store()
            self.keystone = keystone.Keystone(self.url)
            self.neutron = Neutron(self.store)
            self.octavia = Octavia(self.store, self.neutron)
            self.account = Account(self.store, self.neutron)
            self.page_size = 1000
            # By action: sent in place of the service's own reply, as a proxy might.
            self.canned: dict[str, Reply] = {}

    def config(self, *lines: str, credentials: str | None = None) -> str:
        """A cloud.conf. `lines` go on from [LoadBalancer]."""
        if credentials is None:
            credentials = (
                f"application-credential-id = {keystone.CREDENTIAL_ID}\n"
                f"application-credential-secret = {keystone.CREDENTIAL_SECRET}"
            )
        head = [
            "[Global]",
            f"auth-url = {self.keystone.url}/identity/v3",
            f"region = {REGION}",
            credentials,
        ]
        route = ["[Route]", f"router-id = {self.account.router['id']}"]
        return "\n".join([*head, *route, "[LoadBalancer]", *lines, ""])

    def decode(self, request: Request) -> Call:
        url = urlsplit(request.path)
        service, _, rest = url.path.removeprefix("/internal")[1:].partition("/")
        if service not in _VERSIONS:
            raise ContractError("no such service")
        params: dict[str, Any] = {
            "query": parse_qs(url.query, keep_blank_values=True),
            "body": json.loads(request.body or "null"),
        }
        if re.fullmatch(r"(v[\d.]+)?/?", rest):
            return Call(service, f"{request.method} versions", False, params, request)
        found = re.fullmatch(f"{_VERSIONS[service]}/((?:{_COLLECTIONS[service]})(?:/[^/]+)*)", rest)
        if not found:
            raise ContractError("no such path")
        parts = params["parts"] = [unquote(each) for each in found[1].split("/")]
        shape = ["{id}" if i % 2 and each not in _WORDS else each for i, each in enumerate(parts)]
        write = request.method != "GET" and service != "identity"
        return Call(service, f"{request.method} {'/'.join(shape)}", write, params, request)

    def execute(self, call: Call) -> Reply:
        if call.action in self.canned:
            return self.canned[call.action]
        try:
            if call.action == "GET versions":
                return self._versions(call)
            if call.service == "identity":
                return self._token(call)
            self.keystone.check(call.request.headers.get("x-auth-token", ""))
            return self._write(call) if call.write else self._read(call)
        except RefusedError as error:
            call.error = str(error.status)
            return json_reply(error_body(call.service, error), error.status)

    def refuse(self, call: Call, fault: Fault) -> Reply:
        error = RefusedError(_STATUS.get(fault.failure, 406), f"Injected: {fault.failure.value}")
        return json_reply(error_body(call.service, error), error.status)

    def _versions(self, call: Call) -> Reply:
        def version(name: str, path: str) -> Record:
            link = {"rel": "self", "href": f"{self.keystone.url}/{call.service}/{path}/"}
            return {"id": name, "status": "CURRENT", "links": [link]}

        if call.service == "identity":
            return json_reply({"versions": {"values": [version("v3.14", "v3")]}}, 300)
        if call.service == "load-balancer":
            minors = range(self.octavia.version + 1)
            return json_reply({"versions": [version(f"v2.{each}", "v2") for each in minors]})
        name = _VERSIONS[call.service].split("/")[0]
        return json_reply({"versions": [version(name, name)]})

    def _token(self, call: Call) -> Reply:
        if call.request.method == "POST":
            status, token = 201, self.keystone.log_in(call.params["body"]["auth"])
        else:
            status, token = 200, call.request.headers["x-subject-token"]
            self.keystone.check(call.request.headers["x-auth-token"])
        body = {"token": self.keystone.describe(token)}
        return json_reply(body, status, {"X-Subject-Token": token})

    def _show(self, service: str, kind: str, record: Record) -> Record:
        return (self.octavia if service == "load-balancer" else self.neutron).show(kind, record)

    def _read(self, call: Call) -> Reply:
        parts, query = call.params["parts"], dict(call.params["query"])
        parts = parts[:1] if parts[1:] == ["detail"] else parts
        kind = parts[(len(parts) - 1) // 2 * 2][:-1].replace("-", "_")
        if kind == "loadbalancer":
            for each in self.store.all(kind):
                if parts[1:] in ([], [each["id"]]) and matches(each, query):
                    self.octavia.tick(each)
        if len(parts) % 2 == 0:
            record = self._show(call.service, kind, self.store.get(kind, parts[-1]))
            return json_reply(record if call.service == "key-manager" else {kind: record})
        if kind == "extension":
            return json_reply({"extensions": [{"alias": each} for each in self.neutron.extensions]})

        records = [each for each in self.store.all(kind) if not each.get("_unlisted")]
        if kind == "member":
            records = self.octavia.parts(kind, self.store.get("pool", parts[1])["id"])
        if kind == "server":
            (pattern,) = query.pop("name", [""])
            records = [each for each in records if re.search(pattern, each["name"], re.IGNORECASE)]
        if owner := query.pop("loadbalancer_id", None) or query.pop("load_balancer_id", None):
            records = [each for each in records if each["_balancer"] in owner]
        records = [each for each in records if matches(each, query)]
        if "marker" in query:
            records = records[[each["id"] for each in records].index(query["marker"][0]) + 1 :]
        page = [self._show(call.service, kind, each) for each in records[: self.page_size]]
        if "fields" in query:
            page = [{name: each[name] for name in query["fields"]} for each in page]
        links = []
        if len(page) == self.page_size:
            address = self.keystone.url + urlsplit(call.request.path).path
            links.append({"rel": "next", "href": f"{address}?marker={page[-1]['id']}"})
        return json_reply({f"{kind}s": page, f"{kind}s_links": links})

    def _write(self, call: Call) -> Reply:
        parts, method = call.params["parts"], call.request.method
        body = copy.deepcopy(call.params["body"])
        if call.action == "PUT pools/{id}/members":
            self.octavia.replace_members(parts[1], body["members"])
            return Reply(202)
        if parts[-1] in ("add_extraroutes", "remove_extraroutes"):
            add = parts[-1] == "add_extraroutes"
            router = self.neutron.edit_routes(parts[1], body["router"]["routes"], add=add)
            return json_reply({"router": router})
        if call.action == "DELETE ports/{id}/tags/{id}":
            self.store.get("port", parts[1])["tags"].remove(parts[3])
            return Reply(204)

        kind = parts[(len(parts) - 1) // 2 * 2][:-1].replace("-", "_")
        octavia = call.service == "load-balancer"
        if method == "DELETE":
            if octavia:
                cascade = call.params["query"].get("cascade", [""])[0].lower() == "true"
                self.octavia.delete(kind, parts[-1], cascade=cascade)
            else:
                self.neutron.delete(kind, parts[-1])
            return Reply(204)
        if method == "POST":
            fields = body[kind] | ({"pool_id": parts[1]} if kind == "member" else {})
            record = (self.octavia if octavia else self.neutron).create(kind, fields)
        elif octavia:
            record = self.octavia.update(kind, parts[-1], body[kind])
        else:
            condition = call.request.headers.get("if-match", "")
            record = self.neutron.update(kind, parts[-1], body[kind], condition)
        status = 201 if method == "POST" else 200
        return json_reply({kind: self._show(call.service, kind, record)}, status)

    def snapshot(self) -> dict[str, Any]:
        """By kind and name. An id that a record refers to is replaced by that record's name."""
        with self.lock:
            kinds = ("network", "subnet", "port", "security_group", "router")
            names = {each["id"]: each["name"] for kind in kinds for each in self.store.all(kind)}

            def plain(value: Any) -> Any:
                if isinstance(value, dict):
                    return {k: plain(v) for k, v in shown(value).items() if k not in _GENERATED}
                if isinstance(value, list):
                    return sorted(map(plain, value), key=str)
                return names.get(value, value)

            def by(field: str, records: list[Record]) -> Record:
                table: Record = {}
                for each in records:
                    key = each[field]
                    table[f"{key} again" if key in table else key] = plain(each)
                return table

            def with_rules(group: Record) -> Record:
                return self.neutron.show("security_group", group)

            balancers: Record = {}
            for balancer in self.store.all("loadbalancer"):
                key = balancer["name"] + (" again" if balancer["name"] in balancers else "")
                balancers[key] = {**plain(balancer), "listeners": {}}
                for listener in self.octavia.parts("listener", balancer["id"]):
                    place = f"{listener['protocol']}:{listener['protocol_port']}"
                    entry = balancers[key]["listeners"][place] = plain(listener)
                    for pool in self.octavia.parts("pool", listener["id"]):
                        monitors = plain(self.octavia.parts("healthmonitor", pool["id"]))
                        entry["pool"] = plain(pool)
                        entry["members"] = by("address", self.octavia.parts("member", pool["id"]))
                        entry["monitor"] = next(iter(monitors), None)
            return {
                "balancers": balancers,
                "detached pools": plain(self.store.all("pool", _parent=None)),
                "floating IPs": by("floating_ip_address", self.store.all("floatingip")),
                "groups": by("name", list(map(with_rules, self.store.all("security_group")))),
                "ports": by("name", self.store.all("port")),
                "routes": plain(self.account.router["routes"]),
            }
