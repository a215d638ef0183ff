"""A plugin with Nodes, load balancers, routes and dry runs, for the cloud in lab_cloud.py."""

import ipaddress
import re
import tomllib
from pathlib import Path

from hawser_sdk import (
    Context,
    InvalidInputError,
    Options,
    Plugin,
    TransientError,
    main,
    pb,
    source_ranges,
)
from lab_cloud import LabCloud, Machine

PREFIX = "lab://"
ALGORITHM = "lab.example.com/algorithm"
ALGORITHMS = ("round-robin", "least-connections")


def parse(service: pb.Service) -> dict[str, str]:
    """Returns the settings that a Service asks for, or refuses it before anything is made."""
    algorithm = service.annotations.get(ALGORITHM, ALGORITHMS[0]).strip().lower()
    if algorithm not in ALGORITHMS:
        raise InvalidInputError(f"annotation {ALGORITHM}: must be {' or '.join(ALGORITHMS)}")
    if service.load_balancer_ip:
        raise InvalidInputError("spec.loadBalancerIP: the lab chooses every address")
    if not service.ports:
        raise InvalidInputError("spec.ports: there is none")
    for port in service.ports:
        if port.protocol not in ("TCP", "UDP") or not port.node_port:
            raise InvalidInputError(f"port {port.port}: must be TCP or UDP, with a node port")
    return {
        "algorithm": algorithm,
        "affinity": service.session_affinity or "None",
        "healthPort": str(service.health_check_node_port),
        "ports": " ".join(sorted(f"{p.protocol}/{p.port}:{p.node_port}" for p in service.ports)),
        "sources": " ".join(map(str, source_ranges(service))),
    }


def diff(old: dict[str, str], new: dict[str, str]) -> list[pb.FieldChange]:
    return [
        pb.FieldChange(field=key, to=value, **{"from": old.get(key, "")})
        for key, value in new.items()
        if value != old.get(key, "")
    ]


def name_of(context: Context, service: pb.Service) -> str:
    """The cluster and the UID are all that a delete is sure to know."""
    return f"{context.cluster_name}-{service.uid}"


class Lab(Plugin):
    def __init__(self, options: Options) -> None:
        config = tomllib.loads(options.read_config())
        machines = [Machine(name, **fields) for name, fields in config["machines"].items()]
        self.cloud = LabCloud(Path(config["database"]), config["address_pool"], machines)

    def effective_settings(self) -> str:
        return f"database: {self.cloud.database}\naddress_pool: {self.cloud.address_pool}"

    def start(self) -> None:
        self.cloud.create_database()

    def describe(self, request: pb.DescribeRequest) -> pb.DescribeResponse:
        algorithm = pb.AnnotationSpec(
            name=ALGORITHM,
            type=f"one of: {', '.join(ALGORITHMS)}",
            default_value=ALGORITHMS[0],
            help="How a backend is chosen.",
        )
        can = pb.Capabilities(instances=True, load_balancers=True, routes=True, dry_run=True)
        return pb.DescribeResponse(
            capabilities=can, provider_id_prefixes=[PREFIX], annotations=[algorithm]
        )

    def get_instance(
        self, context: Context, request: pb.GetInstancesRequest, node: pb.Node
    ) -> pb.Instance:
        if node.provider_id and not re.fullmatch(rf"{PREFIX}m-\d+", node.provider_id):
            return pb.Instance(state=pb.INSTANCE_STATE_NOT_MANAGED)
        machine = self.machine_of(node)
        if machine is None:
            return pb.Instance(state=pb.INSTANCE_STATE_NOT_FOUND)
        address = pb.NodeAddress(type=pb.NODE_ADDRESS_TYPE_INTERNAL_IP, address=machine.address)
        return pb.Instance(
            state=pb.INSTANCE_STATE_RUNNING if machine.running else pb.INSTANCE_STATE_STOPPED,
            provider_id=PREFIX + machine.id,
            addresses=[address],
            zone=machine.zone,
        )

    def machine_of(self, node: pb.Node) -> Machine | None:
        if node.provider_id:
            return self.cloud.machine(node.provider_id.removeprefix(PREFIX))
        return self.cloud.machine_named(node.name)

    def ensure_load_balancer(
        self, context: Context, request: pb.EnsureLoadBalancersRequest, spec: pb.LoadBalancerSpec
    ) -> list[pb.Ingress]:
        name, wanted = name_of(context, spec.service), parse(spec.service)
        balancer = self.cloud.load_balancer(name)
        actual = balancer.settings if balancer else {}
        wanted["backends"] = self.backends(request, actual.get("backends", "").split())
        change = pb.Change(kind="LoadBalancer", name=name, fields=diff(actual, wanted))
        if balancer is None:
            change.action = pb.CHANGE_ACTION_CREATE
            balancer = context.apply(change, lambda: self.cloud.create_load_balancer(name, wanted))
        elif change.fields:
            change.action = pb.CHANGE_ACTION_UPDATE
            change.interrupts_traffic = not {*actual["ports"].split()} <= {*wanted["ports"].split()}
            context.apply(change, lambda: self.cloud.update_load_balancer(name, wanted))
        return [pb.Ingress(ip=balancer.address)] if balancer else []

    def backends(self, request: pb.EnsureLoadBalancersRequest, present: list[str]) -> str:
        """An undecided Node stays where it is a backend already, and is added nowhere."""
        chosen = set()
        for node in request.nodes:
            machine = self.machine_of(node) if node.backend else None
            if machine and (not node.undecided or machine.id in present):
                chosen.add(machine.id)
        return " ".join(sorted(chosen))

    def get_load_balancer(
        self, context: Context, request: pb.GetLoadBalancerRequest
    ) -> pb.GetLoadBalancerResponse:
        balancer = self.cloud.load_balancer(name_of(context, request.service))
        if balancer is None:
            return pb.GetLoadBalancerResponse(exists=False)
        return pb.GetLoadBalancerResponse(exists=True, ingress=[pb.Ingress(ip=balancer.address)])

    def delete_load_balancer(self, context: Context, request: pb.DeleteLoadBalancerRequest) -> None:
        name = name_of(context, request.service)
        if self.cloud.load_balancer(name) is not None:
            change = pb.Change(action=pb.CHANGE_ACTION_DELETE, kind="LoadBalancer", name=name)
            change.interrupts_traffic = True
            context.apply(change, lambda: self.cloud.delete_load_balancer(name))

    def list_routes(self, context: Context, request: pb.ListRoutesRequest) -> list[pb.Route]:
        names = {m.id: node.name for node in request.nodes if (m := self.machine_of(node))}
        return [
            pb.Route(
                name=f"{cidr} via {target}",
                destination_cidr=cidr,
                node_name=names.get(target, ""),
                blackhole=self.cloud.machine(target) is None,
            )
            for cidr, target in self.cloud.routes(context.cluster_name).items()
        ]

    def create_route(
        self, context: Context, request: pb.ChangeRoutesRequest, route: pb.Route
    ) -> None:
        try:
            cidr = str(ipaddress.ip_network(route.destination_cidr))
        except ValueError as error:
            raise InvalidInputError(str(error)) from error
        node = next((node for node in request.nodes if node.name == route.node_name), None)
        machine = self.machine_of(node) if node else None
        if machine is None:
            raise TransientError(f"Node {route.node_name} has no machine")
        cluster, target = context.cluster_name, machine.id
        if self.cloud.routes(cluster).get(cidr) != target:
            change = pb.Change(action=pb.CHANGE_ACTION_CREATE, kind="Route", name=cidr)
            context.apply(change, lambda: self.cloud.create_route(cluster, cidr, target))

    def delete_route(
        self, context: Context, request: pb.ChangeRoutesRequest, route: pb.Route
    ) -> None:
        cluster, cidr = context.cluster_name, route.destination_cidr
        target = self.cloud.routes(cluster).get(cidr)
        # Since it was listed, the route may have been replaced by one that must stay.
        if route.name == f"{cidr} via {target}":
            change = pb.Change(action=pb.CHANGE_ACTION_DELETE, kind="Route", name=cidr)
            context.apply(change, lambda: self.cloud.delete_route(cluster, cidr))


if __name__ == "__main__":
    main("lab", Lab, summary="An example plugin, for a cloud that is only a database.")
