"""What cloud-provider-aws is asked to build, and hawser-aws then takes over."""

from collections.abc import Callable
from dataclasses import dataclass

from clouds.aws.account import CLUSTER_ID, Account
from clouds.aws.balancer_rules import CERTIFICATE
from clouds.aws.security_groups import Rule
from clouds.core.objects import Message, port
from e2e.aws.kinds import CLASSIC, NLB
from harness.stubs import pb

_RANGES = ["198.51.100.0/24", "203.0.113.0/24"]
_TLS = {
    "ssl-cert": CERTIFICATE,
    "ssl-ports": "443",
    "ssl-negotiation-policy": "ELBSecurityPolicy-TLS-1-2-2017-01",
}
_EXTRAS = {
    "internal": "true",
    "additional-resource-tags": "team=a b, empty",
    "cross-zone-load-balancing-enabled": "true",
    "access-log-enabled": "true",
    "access-log-s3-bucket-name": "logs",
}


@dataclass(frozen=True)
class Scenario:
    # Returns the Services, having added to the account what their owner made by hand.
    services: Callable[[Account], list[Message]]
    # More lines of the cloud config.
    config: tuple[str, ...] = ()


def _elaborate_classic(_: Account) -> list[Message]:
    annotations = {
        "backend-protocol": "http",
        "proxy-protocol": "*",
        "connection-draining-enabled": "true",
        "connection-draining-timeout": "60",
        "connection-idle-timeout": "120",
        "healthcheck-interval": "20",
    }
    return [
        CLASSIC.service(
            _TLS | _EXTRAS | annotations,
            ports=[80, 443],
            external_traffic_policy="Local",
            load_balancer_source_ranges=_RANGES,
        )
    ]


def _classic_with_the_users_groups(account: Account) -> list[Message]:
    own, extra = account.add_group("own"), account.add_group("extra")
    account.authorize(own, Rule("tcp", 1, 1000, _RANGES[0]))
    return [CLASSIC.service({"security-groups": own, "extra-security-groups": extra})]


def _elaborate_nlb(_: Account) -> list[Message]:
    annotations = {"target-group-attributes": "preserve_client_ip.enabled=false"}
    return [
        NLB.service(
            _TLS | _EXTRAS | annotations,
            ports=[80, 443],
            external_traffic_policy="Local",
            load_balancer_source_ranges=_RANGES,
        )
    ]


def _neighbours(_: Account) -> list[Message]:
    """They share the rules of the Nodes' group."""
    return [
        CLASSIC.service({"subnets": "public-a,public-b"}, name="old"),
        NLB.service(name="web", ports=[81]),
        NLB.service(name="dns", ports=[port(53, protocol="UDP")]),
    ]


SCENARIOS = {
    "classic": Scenario(lambda _: [CLASSIC.service()]),
    "classic-elaborate": Scenario(_elaborate_classic),
    "classic-users-groups": Scenario(_classic_with_the_users_groups),
    "classic-legacy-tag": Scenario(
        lambda _: [CLASSIC.service()], (f"KubernetesClusterTag = {CLUSTER_ID}",)
    ),
    "nlb": Scenario(lambda _: [NLB.service()]),
    "nlb-elaborate": Scenario(_elaborate_nlb),
    "nlb-managed-group": Scenario(lambda _: [NLB.service()], ("NLBSecurityGroupMode = Managed",)),
    "neighbours": Scenario(_neighbours),
}


def routes(account: Account) -> list[Message]:
    """Every scenario has these too."""
    return [
        pb.Route(name=node.uid, destination_cidr=f"10.244.{index}.0/24", node_name=node.name)
        for index, node in enumerate(account.nodes)
    ]
