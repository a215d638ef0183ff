"""Octavia, with the providers amphora and ovn.

Each write leaves the load balancer pending until it has been read `delay` times more. It then
becomes `outcome`, or stays pending if that is None.
"""

import contextlib
import datetime
import ipaddress
from collections.abc import Iterator

from clouds.openstack.neutron import Neutron
from clouds.openstack.store import Record, RefusedError, Store, allow, shown

TIMEOUTS = {
    "timeout_client_data": 50000,
    "timeout_member_connect": 5000,
    "timeout_member_data": 50000,
    "timeout_tcp_inspect": 0,
}
# What can be updated, with its default.
_CHANGEABLE: dict[str, Record] = {
    "loadbalancer": {"description": ""},
    "listener": {
        "connection_limit": -1,
        "insert_headers": {},
        "default_tls_container_ref": None,
        "allowed_cidrs": None,
        **TIMEOUTS,
    },
    "pool": {"lb_algorithm": None, "session_persistence": None},
    "member": {"monitor_port": None, "weight": 1},
    "healthmonitor": dict.fromkeys(
        [
            "delay",
            "timeout",
            "max_retries",
            "max_retries_down",
            "http_method",
            "url_path",
            "expected_codes",
        ]
    ),
}
_FIXED = {
    "loadbalancer": (
        "provider flavor_id availability_zone vip_port_id vip_subnet_id vip_network_id vip_address"
    ),
    "listener": "protocol protocol_port",
    "pool": "protocol",
    "member": "address protocol_port subnet_id",
    "healthmonitor": "type",
}
_SINCE = {"tags": 5, "flavor_id": 6, "allowed_cidrs": 12, "availability_zone": 14}
_HTTP_POOLS = {"HTTP", "PROXY", "PROXYV2"}
_POOLS = {
    "TCP": {"TCP", "HTTPS", *_HTTP_POOLS},
    "HTTP": _HTTP_POOLS,
    "TERMINATED_HTTPS": _HTTP_POOLS,
    "UDP": {"UDP"},
    "SCTP": {"SCTP"},
}


def _require(condition: object, message: str, status: int = 400) -> None:
    if not condition:
        raise RefusedError(status, message)


def _transport(listener: Record) -> tuple[str, int]:
    protocol = listener["protocol"]
    return protocol if protocol in ("UDP", "SCTP") else "TCP", listener["protocol_port"]


class Octavia:
    def __init__(self, store: Store, neutron: Neutron) -> None:
        self.store, self.neutron = store, neutron
        self.version = 27
        self.delay = 0
        self.outcome: str | None = "ACTIVE"
        self.quota = 100
        # How many writes came while their load balancer was immutable.
        self.refused_as_immutable = 0

    def tick(self, balancer: Record) -> None:
        if not balancer["provisioning_status"].startswith("PENDING_") or self.outcome is None:
            return
        balancer["_reads_left"] -= 1
        if balancer["_reads_left"] >= 0:
            return
        if balancer["provisioning_status"] == "PENDING_DELETE":
            self.destroy(balancer)
        else:
            balancer["provisioning_status"] = self.outcome

    def destroy(self, balancer: Record) -> None:
        for kind in ("listener", "pool", "member", "healthmonitor"):
            for part in self.store.all(kind, _balancer=balancer["id"]):
                self.store.remove(kind, part["id"])
        self.store.remove("loadbalancer", balancer["id"])
        if balancer["_owns_port"]:
            self.neutron.remove_port(balancer["vip_port_id"])

    def show(self, kind: str, record: Record) -> Record:
        key, links = record["id"], dict[str, object]()
        if kind in ("listener", "pool"):
            links["loadbalancers"] = [{"id": record["_balancer"]}]
        if kind == "listener":
            links["default_pool_id"] = next((each["id"] for each in self.parts("pool", key)), None)
        if kind == "pool":
            monitors = self.parts("healthmonitor", key)
            links["healthmonitor_id"] = next((each["id"] for each in monitors), None)
            links["listeners"] = [{"id": record["_parent"]}] if record["_parent"] else []
        return {**shown(record), **links}

    def parts(self, kind: str, parent: str) -> list[Record]:
        return self.store.all(kind, _parent=parent)

    def _begin(self, balancer: Record, status: str) -> None:
        now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S")
        balancer.update(provisioning_status=status, updated_at=now, _reads_left=self.delay)

    @contextlib.contextmanager
    def _changing(self, key: str, status: str = "PENDING_UPDATE") -> Iterator[None]:
        balancer = self.store.get("loadbalancer", key)
        allowed = ("ACTIVE", "ERROR") if status == "PENDING_DELETE" else ("ACTIVE",)
        if balancer["provisioning_status"] not in allowed:
            self.refused_as_immutable += 1
            raise RefusedError(409, f"Load Balancer {key} is immutable and cannot be updated.")
        yield
        self._begin(balancer, status)

    def _checked(self, kind: str, fields: Record, balancer: Record, old: Record | None) -> Record:
        """Returns the record as it would be with `fields`."""
        defaults = {"name": "", "tags": [], **_CHANGEABLE[kind]}
        allow(fields, " ".join([*defaults, "" if old else _FIXED[kind]]))
        for name in fields:
            _require(self.version >= _SINCE.get(name, 0), f"Unknown attribute {name}")
        fresh = {**dict.fromkeys(_FIXED[kind].split()), **defaults, "provisioning_status": "ACTIVE"}
        record = {**(old or fresh), **fields}
        _require(len(record["name"]) <= 255, "Invalid input for field name")
        if balancer["provider"] == "ovn":
            lacks = (
                {"allowed_cidrs", "flavor_id", "availability_zone"} & fields.keys()
                or record.get("protocol", "TCP") not in ("TCP", "UDP", "SCTP")
                or record.get("lb_algorithm", "SOURCE_IP_PORT") != "SOURCE_IP_PORT"
                or record.get("type") == "HTTP"
            )
            _require(not lacks, "Provider 'ovn' does not support a requested option", 501)
        if kind == "listener":
            tls = record["protocol"] == "TERMINATED_HTTPS"
            _require(tls == bool(record["default_tls_container_ref"]), "A certificate is for TLS")
            http = tls or record["protocol"] == "HTTP"
            _require(http or not record["insert_headers"], "insert_headers is not a valid option")
            family = ipaddress.ip_address(balancer["vip_address"]).version
            for cidr in record["allowed_cidrs"] or []:
                _require(
                    ipaddress.ip_network(cidr).version == family, f"{cidr} does not fit the VIP"
                )
        if kind == "member" and record["subnet_id"] is not None:
            self.store.get("subnet", record["subnet_id"])
        if kind == "healthmonitor":
            _require(
                all(1 <= record[n] <= 10 for n in ("max_retries", "max_retries_down")), "retries"
            )
            _require(
                record["type"] != "UDP-CONNECT" or record["delay"] >= 3, "The delay is too short"
            )
        return record

    def _add(self, kind: str, fields: Record, balancer: Record, parent: Record) -> Record:
        record = self._checked(kind, fields, balancer, None)
        siblings = self.parts(kind, parent["id"])
        if kind == "listener":
            clash = _transport(record) in map(_transport, siblings)
        elif kind == "member":
            place = {name: record[name] for name in ("address", "protocol_port")}
            clash = any(place.items() <= each.items() for each in siblings)
        else:
            clash = bool(siblings)
        _require(not clash, f"Another {kind} is already there", 409)
        if kind == "pool":
            _require(
                record["protocol"] in _POOLS[parent["protocol"]], "The pool protocol is invalid"
            )
        if kind == "healthmonitor" and parent["protocol"] == "UDP":
            _require(record["type"] == "UDP-CONNECT" or self.version >= 16, "The type is invalid")
        return self.store.add(
            kind, {**record, "_balancer": balancer["id"], "_parent": parent["id"]}
        )

    def _create_balancer(self, fields: Record) -> Record:
        _require(len(self.store.all("loadbalancer")) < self.quota, "Quota has been met", 403)
        listeners = fields.pop("listeners", [])
        fields.setdefault("provider", "amphora")
        record = self._checked("loadbalancer", fields, fields, None)
        if record["vip_port_id"]:
            port = self.store.get("port", record["vip_port_id"])
        else:
            _require(record["vip_subnet_id"] or record["vip_network_id"], "VIP must contain one")
            try:
                key = (
                    record["vip_subnet_id"]
                    or self.store.get("network", record["vip_network_id"])["subnets"][0]
                )
                subnet = self.store.get("subnet", key)
            except RefusedError as error:
                raise RefusedError(400, f"Validation failure: {error.message}") from None
            address = self.neutron.allocate(subnet, record["vip_address"])
            port = self.neutron.add_port({key: address}, device_owner="Octavia", status="DOWN")
        vip = {
            "_owns_port": not record["vip_port_id"],
            "vip_port_id": port["id"],
            "vip_network_id": port["network_id"],
            "vip_subnet_id": port["fixed_ips"][0]["subnet_id"],
            "vip_address": port["fixed_ips"][0]["ip_address"],
        }
        balancer = self.store.add("loadbalancer", {**record, **vip})
        balancer["_balancer"] = balancer["id"]
        try:
            for listener in listeners:
                pool = listener.pop("default_pool")
                members, monitor = pool.pop("members", []), pool.pop("healthmonitor", None)
                made = self._add(
                    "pool", pool, balancer, self._add("listener", listener, balancer, balancer)
                )
                for member in members:
                    self._add("member", member, balancer, made)
                if monitor:
                    self._add("healthmonitor", monitor, balancer, made)
        except RefusedError:
            self.destroy(balancer)
            raise
        self._begin(balancer, "PENDING_CREATE")
        return balancer

    def create(self, kind: str, fields: Record) -> Record:
        if kind == "loadbalancer":
            return self._create_balancer(fields)
        parent_kind = {"listener": "loadbalancer", "pool": "listener"}.get(kind, "pool")
        parent = self.store.get(parent_kind, fields.pop(f"{parent_kind}_id"))
        with self._changing(parent["_balancer"]):
            return self._add(
                kind, fields, self.store.get("loadbalancer", parent["_balancer"]), parent
            )

    def update(self, kind: str, key: str, fields: Record) -> Record:
        record = self.store.get(kind, key)
        with self._changing(record["_balancer"]):
            balancer = self.store.get("loadbalancer", record["_balancer"])
            record.update(self._checked(kind, fields, balancer, record))
        return record

    def replace_members(self, key: str, members: list[Record]) -> None:
        pool = self.store.get("pool", key)
        with self._changing(pool["_balancer"]):
            balancer = self.store.get("loadbalancer", pool["_balancer"])
            checked = [self._checked("member", each, balancer, None) for each in members]
            places = {(each["address"], each["protocol_port"]) for each in checked}
            _require(len(places) == len(members), "Duplicate member", 409)
            for old in self.parts("member", key):
                self.store.remove("member", old["id"])
            for member in members:
                self._add("member", member, balancer, pool)

    def delete(self, kind: str, key: str, *, cascade: bool) -> None:
        record = self.store.get(kind, key)
        if kind == "loadbalancer":
            with self._changing(key, "PENDING_DELETE"):
                bare = not self.parts("listener", key) and not self.store.all("pool", _balancer=key)
                _require(cascade or bare, f"Cannot delete Load Balancer {key} with children")
            return
        with self._changing(record["_balancer"]):
            self.store.remove(kind, key)
            for pool in self.parts("pool", key):
                pool["_parent"] = None
            for part_kind in ("member", "healthmonitor"):
                for part in self.parts(part_kind, key):
                    self.store.remove(part_kind, part["id"])
