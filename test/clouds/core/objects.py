"""Builds the protocol's Services and Nodes as the host would send them."""

import datetime
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from harness.stubs import pb

# A protobuf message. The generated code has no type information.
Message = Any


def port(
    number: int, node_port: int | None = None, protocol: str = "TCP", **fields: Any
) -> Message:
    """By default port 80 gets node port 30080 and target port 8080."""
    defaults = {"name": f"{protocol.lower()}-{number}", "target_port": str(8000 + number)}
    node_port = 30000 + number if node_port is None else node_port
    return pb.ServicePort(port=number, node_port=node_port, protocol=protocol, **defaults | fields)


def service(
    name: str = "web",
    *,
    ports: Sequence[int | Message] = (80,),
    annotations: Mapping[str, str] | None = None,
    endpoints: Sequence[Message] | None = None,
    **fields: Any,
) -> Message:
    """A Service of type LoadBalancer whose UID follows from its name. `fields` are the proto's."""
    local = fields.get("external_traffic_policy") == "Local"
    defaults = {
        "namespace": "default",
        "uid": str(uuid.uuid5(uuid.NAMESPACE_DNS, name)),
        "type": "LoadBalancer",
        "ip_families": ["IPv4"],
        "external_traffic_policy": "Cluster",
        "health_check_node_port": 32000 if local else 0,
        "session_affinity": "None",
    }
    return pb.Service(
        name=name,
        ports=[port(each) if isinstance(each, int) else each for each in ports],
        annotations=annotations,
        endpoints=None if endpoints is None else pb.Endpoints(items=endpoints),
        **defaults | fields,
    )


def endpoint(address: str, service_port: int = 80, **fields: Any) -> Message:
    """A ready endpoint behind the TCP port that `port(service_port)` builds."""
    defaults = {
        "port_name": f"tcp-{service_port}",
        "port": 8000 + service_port,
        "ready": True,
        "serving": True,
    }
    return pb.Endpoint(address=address, **defaults | fields)


def node(name: str, provider_id: str = "", *, age: float = 3600, **fields: Any) -> Message:
    """A Ready backend that was created `age` seconds ago."""
    defaults = {
        "uid": str(uuid.uuid5(uuid.NAMESPACE_DNS, name)),
        "ready": pb.CONDITION_STATUS_TRUE,
        "backend": True,
        "created_at": datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=age),
    }
    return pb.Node(name=name, provider_id=provider_id, **defaults | fields)
