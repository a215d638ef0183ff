"""What cloud-provider-aws built is taken over with no write, and we build the very same.

The state is seeded through boto3 with the calls that its source makes. It is not run here.
"""

import pytest

from clouds.aws import policies
from clouds.aws.account import CLUSTER_ID, OWNED, PRIVATE_CIDRS, PUBLIC_CIDRS, tag_list
from clouds.aws.balancer_rules import CERTIFICATE, OTHER_CERTIFICATE
from clouds.aws.security_groups import Rule
from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.core.objects import port
from e2e.aws.kinds import (
    CLASSIC,
    NLB,
    RECONCILE_DRIFT,
    UPSTREAM_KINDS,
    client_rules,
    forwarding,
    front_rules,
    group_name,
    health_rules,
    name_of,
    seen,
    tags_of,
    target_group_name,
)

SSL_POLICY = "ELBSecurityPolicy-TLS-1-2-2017-01"
RANGES = ["198.51.100.0/24", "203.0.113.0/24"]
TEAM = {"team": "a b", "empty": ""}


def classic_group(aws, web, rules, tags=OWNED):
    description = f"Security group for Kubernetes ELB {name_of(web.uid)} (default/web)"
    group = aws.account.add_group(group_name(web), tags, description)
    aws.account.authorize(group, *rules)
    return group


def listener(number, protocol="TCP", instance_protocol="TCP", **more):
    ports = {"LoadBalancerPort": number, "InstancePort": 30000 + number}
    return ports | {"Protocol": protocol, "InstanceProtocol": instance_protocol} | more


def create_classic(aws, web, groups, target="TCP:30080", **params):
    name = {"LoadBalancerName": name_of(web.uid)}
    defaults = {
        "Listeners": [listener(80)],
        "Subnets": aws.account.public_subnets,
        "Tags": tag_list(tags_of(web)),
    }
    aws.elb.create_load_balancer(**name, SecurityGroups=groups, **defaults | params)
    health = {"HealthyThreshold": 2, "UnhealthyThreshold": 6, "Timeout": 5, "Interval": 10}
    aws.elb.configure_health_check(**name, HealthCheck={"Target": target} | health)
    aws.account.authorize(aws.account.node_group, Rule("-1", None, None, groups[0]))
    instances = [{"InstanceId": each.id} for each in aws.account.instances]
    aws.elb.register_instances_with_load_balancer(**name, Instances=instances)
    return name


def plain_classic(aws):
    web = CLASSIC.service()
    yield web
    create_classic(aws, web, [classic_group(aws, web, front_rules([80]))])


def elaborate_classic(aws):
    annotations = {
        "internal": "0.0.0.0/0",
        "ssl-cert": CERTIFICATE,
        "ssl-ports": "443",
        "ssl-negotiation-policy": SSL_POLICY,
        "backend-protocol": "http",
        "proxy-protocol": "*",
        "additional-resource-tags": "team=a b, empty",
        "connection-draining-enabled": "true",
        "connection-idle-timeout": "120",
        "cross-zone-load-balancing-enabled": "1",
        "access-log-enabled": "true",
        "access-log-s3-bucket-name": "logs",
    }
    fields = {"external_traffic_policy": "Local", "load_balancer_source_ranges": RANGES}
    web = CLASSIC.service(annotations, ports=[80, 443], **fields)
    yield web
    name = create_classic(
        aws,
        web,
        [classic_group(aws, web, front_rules([80, 443], RANGES), OWNED | TEAM)],
        "HTTP:32000/healthz",
        Scheme="internal",
        Subnets=aws.account.private_subnets,
        Listeners=[
            listener(80, "HTTP", "HTTP"),
            listener(443, "HTTPS", "HTTP", SSLCertificateId=CERTIFICATE),
        ],
        Tags=tag_list(tags_of(web) | TEAM),
    )
    proxy, ssl = "k8s-proxyprotocol-enabled", f"k8s-SSLNegotiationPolicy-{SSL_POLICY}"
    for policy, type_, key, value in [
        (proxy, "ProxyProtocolPolicyType", "ProxyProtocol", "true"),
        (ssl, "SSLNegotiationPolicyType", "Reference-Security-Policy", SSL_POLICY),
    ]:
        attributes = [{"AttributeName": key, "AttributeValue": value}]
        aws.elb.create_load_balancer_policy(
            **name, PolicyName=policy, PolicyTypeName=type_, PolicyAttributes=attributes
        )
    for node_port in (30080, 30443):
        aws.elb.set_load_balancer_policies_for_backend_server(
            **name, InstancePort=node_port, PolicyNames=[proxy]
        )
    aws.elb.set_load_balancer_policies_of_listener(**name, LoadBalancerPort=443, PolicyNames=[ssl])
    attributes = {
        "AccessLog": {"Enabled": True, "S3BucketName": "logs"},
        "ConnectionDraining": {"Enabled": True},
        "ConnectionSettings": {"IdleTimeout": 120},
        "CrossZoneLoadBalancing": {"Enabled": True},
    }
    aws.elb.modify_load_balancer_attributes(**name, LoadBalancerAttributes=attributes)


def classic_with_the_users_groups(aws):
    own, extra = aws.account.add_group("own"), aws.account.add_group("extra")
    aws.account.authorize(own, Rule("tcp", 1, 1000, RANGES[0]))
    annotations = {
        "security-groups": own,
        "extra-security-groups": extra,
        "backend-protocol": "ssl",
    }
    web = CLASSIC.service(annotations)
    yield web
    create_classic(aws, web, [own, extra], "SSL:30080")


def classic_with_a_lower_case_probe(aws):
    web = CLASSIC.service({"healthcheck-protocol": "http", "healthcheck-port": "10254"})
    yield web
    create_classic(aws, web, [classic_group(aws, web, front_rules([80]))], "http:10254/")


def create_nlb(aws, web, **params):
    defaults = {
        "SubnetMappings": [{"SubnetId": each} for each in aws.account.public_subnets],
        "Tags": tag_list(tags_of(web)),
    }
    made = aws.elbv2.create_load_balancer(
        Name=name_of(web.uid), Type="network", **defaults | params
    )
    return made["LoadBalancers"][0]["LoadBalancerArn"]


def add_port(aws, web, arn, number, *, protocol="TCP", tags=None, probe=(), name="", **params):
    probe = {
        "HealthCheckProtocol": "TCP",
        "HealthCheckPort": "traffic-port",
        "HealthCheckIntervalSeconds": 30,
        "HealthyThresholdCount": 3,
        "UnhealthyThresholdCount": 3,
    } | dict(probe)
    hashed = (probe["HealthCheckProtocol"], probe["HealthCheckIntervalSeconds"])
    tags, node_port = tag_list(tags or tags_of(web)), 30000 + number
    group = aws.elbv2.create_target_group(
        Name=name or target_group_name(web, number, node_port, protocol, "instance", *hashed),
        VpcId=aws.account.vpc,
        Port=node_port,
        Protocol=protocol,
        TargetType="instance",
        Tags=tags,
        **probe,
    )["TargetGroups"][0]["TargetGroupArn"]
    targets = [{"Id": each.id, "Port": node_port} for each in aws.account.instances]
    aws.elbv2.register_targets(TargetGroupArn=group, Targets=targets)
    aws.elbv2.create_listener(
        LoadBalancerArn=arn,
        Port=number,
        DefaultActions=[{"Type": "forward", "TargetGroupArn": group}],
        Tags=tags,
        **{"Protocol": protocol} | params,
    )


def plain_nlb(aws):
    web = NLB.service()
    yield web
    add_port(aws, web, create_nlb(aws, web), 80)
    aws.account.authorize(aws.account.node_group, *client_rules(web))


def elaborate_nlb(aws):
    annotations = {
        "internal": "true",
        "ssl-cert": CERTIFICATE,
        "ssl-ports": "tcp-443",
        "backend-protocol": "ssl",
        "additional-resource-tags": "team=a b,empty=",
        "cross-zone-load-balancing-enabled": "true",
        # Upstream ignores these three on an NLB.
        "proxy-protocol": "*",
        "nlb-target-type": "ip",
        "connection-idle-timeout": "120",
    }
    fields = {"external_traffic_policy": "Local", "load_balancer_source_ranges": RANGES}
    web = NLB.service(annotations, ports=[80, 443], **fields)
    yield web
    tags = tags_of(web) | TEAM
    mappings = [{"SubnetId": each} for each in aws.account.private_subnets]
    arn = create_nlb(aws, web, Scheme="internal", SubnetMappings=mappings, Tags=tag_list(tags))
    probe = {
        "HealthCheckProtocol": "HTTP",
        "HealthCheckPort": "32000",
        "HealthCheckPath": "/healthz",
        "HealthCheckIntervalSeconds": 10,
        "HealthyThresholdCount": 2,
        "UnhealthyThresholdCount": 2,
    }
    add_port(aws, web, arn, 80, tags=tags, probe=probe)
    certificates = [{"CertificateArn": CERTIFICATE}]
    add_port(aws, web, arn, 443, protocol="TLS", tags=tags, probe=probe, Certificates=certificates)
    cross_zone = [{"Key": "load_balancing.cross_zone.enabled", "Value": "true"}]
    aws.elbv2.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=cross_zone)
    rules = client_rules(web, RANGES) | health_rules(web, 32000, PRIVATE_CIDRS)
    aws.account.authorize(aws.account.node_group, *rules)


def udp_nlb(aws):
    web = NLB.service(ports=[port(53, protocol="UDP")])
    yield web
    add_port(aws, web, create_nlb(aws, web), 53, protocol="UDP")
    rules = client_rules(web, protocol="udp") | health_rules(web, 30053, PUBLIC_CIDRS)
    aws.account.authorize(aws.account.node_group, *rules)


def nlb_with_a_managed_group(aws):
    web = NLB.service()
    yield web
    description = "[k8s] Managed SecurityGroup for LoadBalancer"
    group = aws.account.add_group(group_name(web), OWNED, description)
    aws.account.authorize(group, *front_rules([80]))
    add_port(aws, web, create_nlb(aws, web, SecurityGroups=[group]), 80)
    aws.account.authorize(aws.account.node_group, *client_rules(web))


def classic_with_the_legacy_tag(aws):
    web, legacy = CLASSIC.service(), {"KubernetesCluster": CLUSTER_ID}
    yield web
    group = classic_group(aws, web, front_rules([80]), OWNED | legacy)
    create_classic(aws, web, [group], Tags=tag_list(tags_of(web) | legacy))


# Each yields a Service, and then builds what upstream would for it.
SCENARIOS = {
    plain_classic: [],
    elaborate_classic: [],
    classic_with_the_users_groups: [],
    classic_with_a_lower_case_probe: [],
    classic_with_the_legacy_tag: [f"KubernetesClusterTag = {CLUSTER_ID}"],
    plain_nlb: [],
    elaborate_nlb: [],
    udp_nlb: [],
    nlb_with_a_managed_group: ["NLBSecurityGroupMode = Managed"],
}


def seed(aws, scenario):
    (web,) = scenario(aws)
    return web


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: each.__name__)
def test_takeover_and_rollback(aws, account, start_plugin, scenario):
    steps = scenario(aws)
    web, empty = next(steps), aws.snapshot()
    assert list(steps) == []
    upstreams = aws.snapshot()
    plugin = start_plugin(*SCENARIOS[scenario])

    for policy in (policies.documented(), policies.UPSTREAM):
        aws.identity.policy = policy
        with no_writes(aws):
            answer = check_dry_run(aws, plugin.ensuring(web, account.nodes))
        assert answer.ingress == [seen(aws, web).dns_name]
        assert "LoadBalancerDrift" not in [event.reason for event in answer.events]
        plugin.restart()

    plugin.delete(web)
    assert aws.snapshot() == empty
    plugin.ensure(web, account.nodes)
    assert aws.snapshot() == upstreams
    check_settled(aws, plugin, plugin.ensuring(web, account.nodes))


def test_a_target_group_is_found_through_its_listener(aws, account, plugin):
    empty, web = aws.snapshot(), NLB.service()
    # Older releases named them differently.
    add_port(aws, web, create_nlb(aws, web), 80, name="k8s-tg-0123456789abcdef01234")
    account.authorize(account.node_group, *client_rules(web))
    with no_writes(aws):
        plugin.ensure(web, account.nodes)
    plugin.delete(web)
    assert aws.snapshot() == empty


@pytest.mark.parametrize(
    ("scenario", "annotations"),
    [
        (plain_nlb, {"internal": "true"}),
        (plain_nlb, {"subnets": "public-a,public-b"}),
        (plain_nlb, {"additional-resource-tags": "team=a"}),
        (plain_nlb, {"healthcheck-timeout": "20"}),
        (plain_nlb, {"healthcheck-unhealthy-threshold": "5"}),
    ],
    ids=lambda each: getattr(each, "__name__", None) or min(each),
)
def test_drift_that_upstream_ignores_is_only_reported(aws, account, plugin, scenario, annotations):
    seed(aws, scenario)
    with no_writes(aws):
        answer = plugin.ensure(NLB.service(annotations), account.nodes)
    assert [(each.warning, each.reason) for each in answer.events] == [(True, "LoadBalancerDrift")]


def test_a_service_can_ask_for_its_drift_to_be_mended(aws, account, plugin):
    seed(aws, plain_nlb)
    annotations = {
        RECONCILE_DRIFT: "true",
        "subnets": "public-a,public-b",
        "additional-resource-tags": "team=a",
        "healthcheck-timeout": "20",
    }
    web = NLB.service(annotations)
    answer = check_dry_run(aws, plugin.ensuring(web, account.nodes))
    made = seen(aws, web)
    assert answer.warnings == []
    assert set(made.subnets) == set(account.public_subnets[:2])
    assert made.tags == made.listeners[80].group.tags == tags_of(web) | {"team": "a"}
    assert made.listeners[80].group.health["TimeoutSeconds"] == 20
    check_settled(aws, plugin, plugin.ensuring(web, account.nodes))


def test_an_nlb_without_groups_stays_so_in_managed_mode(aws, account, start_plugin):
    web = seed(aws, plain_nlb)
    with no_writes(aws):
        start_plugin("NLBSecurityGroupMode = Managed").ensure(web, account.nodes)


def test_an_nlb_keeps_its_groups_outside_managed_mode(aws, account, plugin):
    web = seed(aws, nlb_with_a_managed_group)
    with no_writes(aws):
        plugin.ensure(web, account.nodes)


@pytest.mark.parametrize("kind", UPSTREAM_KINDS, ids=str)
def test_changes_work_under_upstreams_policy(aws, account, plugin, kind):
    aws.identity.policy = policies.UPSTREAM
    empty = aws.snapshot()
    plugin.ensure(kind.service({"ssl-cert": CERTIFICATE}, ports=[80, 443]), account.nodes)

    annotations = {"ssl-cert": OTHER_CERTIFICATE, "additional-resource-tags": "team=a"}
    web = kind.service(annotations, ports=[443], external_traffic_policy="Local")
    plugin.ensure(web, account.nodes[:2])
    made = seen(aws, web)
    assert forwarding(made) == {443: kind.targets(account, 443, [0, 1])}
    assert made.listeners[443].certificate == OTHER_CERTIFICATE
    if kind is CLASSIC:
        assert made.tags["team"] == "a"
    else:
        assert len(aws.view.target_groups()) == 1
    check_settled(aws, plugin, plugin.ensuring(web, account.nodes[:2]))

    plugin.delete(web)
    assert aws.snapshot() == empty


def test_a_cluster_tag_in_the_form_of_its_key_writes_no_legacy_tag(aws, account, start_plugin):
    plugin = start_plugin(f"KubernetesClusterTag = kubernetes.io/cluster/{CLUSTER_ID}")
    web = CLASSIC.service()
    plugin.ensure(web, account.nodes)
    assert seen(aws, web).tags == tags_of(web)
    assert aws.view.groups()[group_name(web)].tags == OWNED
