"""Services that between them use every annotation that has an effect, under several configs."""

from dataclasses import dataclass, field
from typing import Any

from clouds.azure.account import Account
from clouds.azure.plugin import DUAL, INSIDE, NO_FLOATING, service
from clouds.azure.store import network_id
from clouds.core.objects import Message, port

PROBE = "load-balancer-health-probe-"
PREFIX_ID = network_id("publicIPPrefixes/range")


@dataclass(frozen=True)
class Scenario:
    services: list[Message]
    settings: dict[str, Any] = field(default_factory=dict)


def seed(account: Account) -> None:
    """The public IPs that the scenarios name."""
    account.add_public_ip("mine", "addresses")
    account.add_public_ip("mine6", "addresses", "IPv6")


SCENARIOS = {
    "public": Scenario(
        [
            service(name="plain", ports=[443, 80, port(53, protocol="UDP")]),
            service(name="local", external_traffic_policy="Local", session_affinity="ClientIP"),
            service(
                {
                    "dns-label-name": "shop",
                    "pip-tags": "cost=web",
                    "pip-ip-tags": "RoutingPreference=Internet",
                    "pip-prefix-id": PREFIX_ID,
                    "pip-prefix-id-ipv6": f"{PREFIX_ID}6",
                    "additional-public-ips": "203.0.113.9",
                    "load-balancer-tcp-idle-timeout": "30",
                    "load-balancer-disable-tcp-reset": "true",
                },
                "tuned",
                ip_families=DUAL,
            ),
            service(
                {
                    "load-balancer-resource-group": "addresses",
                    "pip-name": "mine",
                    "pip-name-ipv6": "mine6",
                },
                "named",
                ip_families=DUAL,
            ),
            service(
                {
                    "allowed-ip-ranges": "192.0.2.0/25,192.0.2.128/25,2001:db8:1::/48",
                    "load-balancer-source-ranges": "203.0.113.0/24",
                    "allowed-service-tags": "AzureCloud",
                    "deny-all-except-load-balancer-source-ranges": "true",
                },
                "guarded",
                ip_families=DUAL,
            ),
            service(
                {"load-balancer-resource-group": "addresses", "pip-name": "mine"},
                "guest",
                ports=[81],
            ),
            service(
                {
                    f"{PROBE}protocol": "http",
                    f"{PROBE}request-path": "/up",
                    f"{PROBE}interval": "10",
                    f"{PROBE}num-of-probe": "3",
                    "port_82_health-probe_protocol": "https",
                    "port_82_health-probe_port": "tcp-80",
                    "port_82_health-probe_request-path": "/tls",
                    "port_82_health-probe_interval": "6",
                    "port_82_health-probe_num-of-probe": "4",
                    "port_83_no_lb_rule": "true",
                    "port_84_no_probe_rule": "true",
                },
                "probed",
                ports=[80, 82, 83, 84],
            ),
            service(NO_FLOATING, "direct", ports=[85], ip_families=DUAL),
            service({"disable-load-balancer-nsg-rule": "true"}, "unguarded"),
        ],
        {"tags": "team=a"},
    ),
    "internal": Scenario(
        [
            service(INSIDE, "plain", ip_families=DUAL, ports=[80, port(99, protocol="SCTP")]),
            service(
                {
                    **INSIDE,
                    "load-balancer-internal-subnet": "services",
                    "load-balancer-ipv4": "10.1.0.7",
                    "load-balancer-ipv6": "fd00:2::7",
                },
                "fixed",
                ip_families=DUAL,
                ports=[81],
                load_balancer_source_ranges=["10.0.0.0/8"],
            ),
            service(
                {**INSIDE, "load-balancer-enable-high-availability-ports": "true"}, "all-ports"
            ),
            service(
                {
                    **INSIDE,
                    "pls-create": "true",
                    "pls-name": "link",
                    "pls-resource-group": "links",
                    "pls-ip-configuration-subnet": "services",
                    "pls-ip-configuration-ip-address-count": "2",
                    "pls-ip-configuration-ip-address": "10.1.0.50",
                    "pls-proxy-protocol": "true",
                    "pls-fqdns": "a.example b.example",
                    "pls-visibility": "*",
                    "pls-auto-approval": "sub-1",
                },
                "linked",
            ),
        ]
    ),
    "by-address": Scenario(
        [service(ip_families=DUAL), service(INSIDE, "inside")],
        {
            "loadBalancerBackendPoolConfigurationType": "nodeIP",
            "clusterServiceLoadBalancerHealthProbeMode": "shared",
            "disableOutboundSNAT": True,
            "loadBalancerName": "edge",
        },
    ),
    "basic": Scenario(
        [service(), service({**INSIDE, "load-balancer-mode": "pool"}, "other")],
        {"loadBalancerSku": "basic", "primaryScaleSetName": "pool"},
    ),
}
