"""Each kind of load balancer is created, changed and deleted."""

import pytest

from clouds.aws.account import OWNED, PUBLIC_CIDRS
from clouds.aws.balancer_rules import CERTIFICATE, OTHER_CERTIFICATE
from clouds.aws.security_groups import Rule
from clouds.aws.view import ClassicListener
from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.core.objects import endpoint, port, service
from e2e.aws.kinds import (
    ALB,
    ALB_IP,
    CLASSIC,
    KINDS,
    NLB,
    NLB_CLASSED,
    NLB_IP,
    PODS,
    add_pods,
    added_node_rules,
    backend_rules,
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
from harness.stubs import pb

LOCAL = {"external_traffic_policy": "Local"}


def only(*kinds):
    return pytest.mark.parametrize("kind", kinds, ids=str, indirect=True)


def test_the_expected_names_match_upstreams_vectors():
    uid = "11111111-2222-3333-4444-555555555555"
    ingress = NLB.service(name="ingress-nginx", namespace="kube-system", uid=uid)
    assert name_of(uid) == "a1111111122223333444455555555555"
    settings = (80, 30080, "TCP", "instance", "TCP", 30)
    assert target_group_name(ingress, *settings) == "k8s-kubesyst-ingressn-215aa2da30"
    assert group_name(ingress) == "k8s-kubesyst-ingressn-381831c9cb"


@only(*KINDS, NLB_CLASSED, ALB_IP)
def test_create_and_delete(aws, account, plugin, kind):
    empty, web = aws.snapshot(), kind.service(ports=[80, 443])
    assert not plugin.get_load_balancer(web).exists

    answer = check_dry_run(aws, plugin.ensuring(web, account.nodes))
    made = seen(aws, web)
    assert answer.ingress == [made.dns_name]
    assert answer.warnings == []
    assert (made.scheme, set(made.subnets)) == ("internet-facing", set(account.public_subnets))
    assert made.tags == tags_of(web)
    assert forwarding(made) == {each: kind.targets(account, each) for each in (80, 443)}
    found = plugin.get_load_balancer(web)
    assert found.exists
    assert list(found.ingress) == [pb.Ingress(hostname=made.dns_name)]
    check_settled(aws, plugin, plugin.ensuring(web, account.nodes))

    check_dry_run(aws, plugin.deleting(web))
    assert aws.snapshot() == empty
    assert not plugin.get_load_balancer(web).exists
    check_settled(aws, plugin, plugin.deleting(web))


@pytest.mark.parametrize(
    ("kind", "type_", "protocol", "target_port", "probe", "probe_port"),
    [
        (NLB_CLASSED, "network", "TCP", 30080, "TCP", "traffic-port"),
        (NLB_IP, "network", "TCP", 8080, "TCP", "traffic-port"),
        (ALB, "application", "HTTP", 30080, "HTTP", "10256"),
        (ALB_IP, "application", "HTTP", 8080, "HTTP", "traffic-port"),
    ],
    ids=str,
    indirect=["kind"],
)
def test_what_a_class_builds(aws, plugin, kind, type_, protocol, target_port, probe, probe_port):
    web = kind.service()
    plugin.ensure(web, aws.account.nodes)

    made, target_type = seen(aws, web), "ip" if kind.ip_targets else "instance"
    listener, group = made.listeners[80], made.listeners[80].group
    assert (made.type, listener.protocol, group.protocol) == (type_, protocol, protocol)
    assert (group.target_type, group.port) == (target_type, target_port)
    assert (group.health["Protocol"], group.health["Port"]) == (probe, probe_port)
    settings = (80, target_port, protocol, target_type, probe, group.health["IntervalSeconds"])
    assert group.name == target_group_name(web, *settings)
    assert listener.tags == group.tags == tags_of(web)

    managed = aws.view.groups()[group_name(web)]
    assert made.groups == {group_name(web)}
    assert (managed.tags, managed.rules) == (OWNED, front_rules([80]))
    ports = [target_port] if probe_port == "traffic-port" else [target_port, int(probe_port)]
    assert added_node_rules(aws) == backend_rules(web, *ports)


def test_changed_ports_end_as_a_new_service_would(aws, account, plugin, kind):
    after = kind.service(ports=[port(443, 31443, target_port="9443"), 25])
    plugin.ensure(after, account.nodes)
    fresh = aws.snapshot()
    plugin.delete(after)

    before = plugin.ensure(kind.service(ports=[80, 443, 53]), account.nodes)
    answer = check_dry_run(aws, plugin.ensuring(after, account.nodes))
    assert answer.ingress == before.ingress
    assert any(change.interrupts_traffic for change in answer.changes)
    backends = [target for target, _ in kind.targets(account)]
    assert forwarding(seen(aws, after)) == {
        25: kind.targets(account, 25),
        443: {(each, 9443 if kind.ip_targets else 31443) for each in backends},
    }
    assert aws.snapshot() == fresh


def test_a_new_port_leaves_the_others_alone(aws, account, plugin, kind):
    plugin.ensure(kind.service(ports=[80]), account.nodes)
    answer = plugin.ensure(kind.service(ports=[80, 443]), account.nodes)
    assert not any(c.interrupts_traffic or c.changes_address for c in answer.changes)
    assert not [call for call in aws.writes if call.action.startswith(("De", "Revoke"))]


@only(CLASSIC)
def test_traffic_policy_of_a_classic(aws, account, plugin, kind):
    plugin.ensure(kind.service(), account.nodes)
    cluster = aws.snapshot()
    check_dry_run(aws, plugin.ensuring(kind.service(**LOCAL), account.nodes))
    assert seen(aws, kind.service()).health["Target"] == "HTTP:32000/healthz"
    plugin.ensure(kind.service(), account.nodes)
    assert aws.snapshot() == cluster


@only(NLB)
def test_traffic_policy_of_an_nlb_replaces_the_target_group(aws, account, plugin, kind):
    web = kind.service(**LOCAL)
    plugin.ensure(kind.service(), account.nodes)
    aws.calls.clear()
    check_dry_run(aws, plugin.ensuring(web, account.nodes))

    order = [call.action for call in aws.writes if call.service == "elbv2"]
    assert order == ["CreateTargetGroup", "RegisterTargets", "ModifyListener", "DeleteTargetGroup"]
    (group,) = aws.view.target_groups().values()
    assert group.name == target_group_name(web, 80, 30080, "TCP", "instance", "HTTP", 10)
    assert (group.health["Port"], group.health["Path"]) == ("32000", "/healthz")
    assert forwarding(seen(aws, web)) == {80: kind.targets(account)}
    assert added_node_rules(aws) == client_rules(web) | health_rules(web, 32000, PUBLIC_CIDRS)


@only(ALB)
def test_traffic_policy_of_an_alb(aws, account, plugin, kind):
    web = kind.service(**LOCAL)
    plugin.ensure(kind.service(), account.nodes)
    check_dry_run(aws, plugin.ensuring(web, account.nodes))
    (group,) = aws.view.target_groups().values()
    assert (group.health["Port"], group.health["Path"]) == ("32000", "/healthz")
    assert added_node_rules(aws) == backend_rules(web, 30080, 32000)


@only(NLB_IP, ALB_IP)
def test_ip_targets_need_no_node_port_and_ignore_the_traffic_policy(aws, account, plugin, kind):
    ports = [port(80, 0)]
    plugin.ensure(kind.service(ports=ports), account.nodes)
    assert forwarding(seen(aws, kind.service())) == {80: kind.targets(account)}
    # A Pod does not answer on the Nodes' health check port.
    with no_writes(aws):
        plugin.ensure(kind.service(ports=ports, **LOCAL), account.nodes)


@pytest.mark.parametrize("hint", [False, True], ids=["full", "hinted"])
def test_backends_come_and_go(aws, account, plugin, kind, hint):
    def ensure(*which):
        web = kind.service(pods=[PODS[index] for index in which])
        nodes = [each.node(backend=i in which) for i, each in enumerate(account.instances)]
        check_dry_run(aws, plugin.ensuring(web, nodes, only_backends_changed=hint))
        assert forwarding(seen(aws, web)) == {80: kind.targets(account, which=which)}

    ensure(0, 1)  # Even with the hint, a load balancer that is missing is created.
    ensure(1, 2)
    ensure()
    ensure(0)  # It is still draining.


@only(NLB_IP)
def test_only_ready_endpoints_are_targets(aws, account, plugin, kind):
    endpoints = [
        endpoint(PODS[0]),
        endpoint(PODS[1], ready=False, serving=False),
        endpoint(PODS[2], ready=False, terminating=True),
    ]
    web = kind.service(endpoints=endpoints)
    plugin.ensure(web, account.nodes)
    assert forwarding(seen(aws, web)) == {80: {(PODS[0], 8080)}}


@only(NLB_IP)
def test_a_named_target_port_may_differ_between_pods(aws, account, plugin, kind):
    ports = [port(80, target_port="http")]
    plugin.ensure(kind.service(ports=ports, endpoints=[]), account.nodes)
    names = set(aws.view.target_groups())

    web = kind.service(ports=ports, endpoints=[endpoint(PODS[0]), endpoint(PODS[1], port=9090)])
    plugin.ensure(web, account.nodes)
    assert forwarding(seen(aws, web)) == {80: {(PODS[0], 8080), (PODS[1], 9090)}}
    assert added_node_rules(aws) == backend_rules(web, 8080, 9090)
    assert set(aws.view.target_groups()) == names


@only(NLB_IP)
def test_a_pod_outside_the_vpc_is_reported(account, plugin, kind):
    answer = plugin.ensure_once(kind.service(pods=["172.16.0.9"]), account.nodes)
    assert answer.result.outcome == pb.OUTCOME_FAILED
    assert "172.16.0.9" in answer.result.message


@only(CLASSIC, NLB)
def test_unusable_nodes_do_not_hold_up_the_rest(aws, account, plugin, kind):
    untagged, stopped, gone = account.add_instance(tags={}), *account.add_instances(2)
    aws.compute.set_state(stopped.id, "stopped")
    aws.compute.forget(gone.id)
    nodes = [*account.nodes, untagged.node(), stopped.node(), gone.node()]

    answer = plugin.ensure(kind.service(), nodes)
    assert forwarding(seen(aws, kind.service())) == {80: kind.targets(account)}
    assert any(untagged.name in text or untagged.id in text for text in answer.warnings)
    check_settled(aws, plugin, plugin.ensuring(kind.service(), nodes))


@only(CLASSIC, NLB)
def test_a_backend_that_stops_or_is_undecided_stays(aws, account, plugin, kind):
    first, second, third = account.instances
    plugin.ensure(kind.service(), [first.node(), second.node()])
    aws.compute.set_state(first.id, "stopped")
    plugin.restart()
    nodes = [first.node(), second.node(undecided=True), third.node(undecided=True)]
    with no_writes(aws):
        plugin.ensure(kind.service(), nodes)


def test_tls_is_turned_on_renewed_and_turned_off_in_place(aws, account, plugin, kind):
    plain = kind.service(ports=[443])
    plugin.ensure(plain, account.nodes)
    secure = {CLASSIC.name: "SSL", ALB.name: "HTTPS"}.get(kind.name, "TLS")
    protocol = seen(aws, plain).listeners[443].protocol

    for certificate in (CERTIFICATE, OTHER_CERTIFICATE):
        web = kind.service({"ssl-cert": certificate}, ports=[443])
        answer = check_dry_run(aws, plugin.ensuring(web, account.nodes))
        listener = seen(aws, web).listeners[443]
        assert (listener.protocol, listener.certificate) == (secure, certificate)
    assert [change.interrupts_traffic for change in answer.changes] == [False]

    plugin.ensure(plain, account.nodes)
    listener = seen(aws, plain).listeners[443]
    assert (listener.protocol, listener.certificate) == (protocol, None)


def test_udp_and_mixed_protocols_on_an_nlb(aws, account, plugin):
    ports = [port(53), port(53, protocol="UDP"), port(80), port(123, protocol="UDP")]
    web = NLB.service(ports=ports)
    plugin.ensure(web, account.nodes)
    listeners = seen(aws, web).listeners.items()
    assert {number: (each.protocol, each.group.protocol) for number, each in listeners} == {
        53: ("TCP_UDP", "TCP_UDP"),
        80: ("TCP", "TCP"),
        123: ("UDP", "UDP"),
    }
    opened = {rule[:2] for rule in added_node_rules(aws) if "client" in rule.description}
    assert opened == {("tcp", 30053), ("udp", 30053), ("tcp", 30080), ("udp", 30123)}
    check_settled(aws, plugin, plugin.ensuring(web, account.nodes))


def test_a_port_with_no_node_port_is_skipped(aws, account, plugin):
    web = CLASSIC.service(ports=[port(25, 0), 80])
    plugin.ensure(web, account.nodes)
    assert seen(aws, web).listeners == {80: ClassicListener("TCP", "TCP", 30080)}
    assert seen(aws, web).health["Target"] == "TCP:30080"


def test_shared_health_probes(aws, account, start_plugin):
    plugin = start_plugin(
        "ClusterServiceLoadBalancerHealthProbeMode = Shared",
        "ClusterServiceSharedLoadBalancerHealthProbePath = /livez",
    )
    path = {"healthcheck-path": "/mine"}
    classic, annotated = CLASSIC.service(name="a"), CLASSIC.service(path, name="b")
    nlb, local = NLB.service(path, name="c"), NLB.service(name="d", ports=[81], **LOCAL)
    for each in (classic, annotated, nlb, local):
        plugin.ensure(each, account.nodes)

    assert seen(aws, classic).health["Target"] == "HTTP:10256/livez"
    # The annotation wins on a Classic load balancer, and the config on an NLB.
    assert seen(aws, annotated).health["Target"] == "HTTP:10256/mine"
    health = seen(aws, nlb).listeners[80].group.health
    assert (health["Protocol"], health["Port"], health["Path"]) == ("HTTP", "10256", "/livez")
    assert seen(aws, local).listeners[81].group.health["Port"] == "32000"


def test_short_pages_change_nothing(aws, account, plugin, kind):
    empty = aws.snapshot()
    services = [kind.service(name="a", ports=[80, 81, 82]), kind.service(name="b", ports=[83])]
    aws.page_size = 1
    for each in services:
        plugin.ensure(each, account.nodes)
    made = seen(aws, services[0])
    assert set(made.subnets) == set(account.public_subnets)
    assert forwarding(made) == {each: kind.targets(account, each) for each in (80, 81, 82)}
    check_settled(aws, plugin, plugin.ensuring(services[0], account.nodes))
    for each in services:
        plugin.delete(each)
    assert aws.snapshot() == empty


def test_delete_needs_only_the_services_identity(aws, account, plugin, kind):
    empty = aws.snapshot()
    plugin.ensure(kind.service(**LOCAL), account.nodes)
    plugin.restart()
    plugin.delete(service(type="ClusterIP", ports=[port(80, 0)]))
    assert aws.snapshot() == empty


def test_delete_cleans_up_after_a_load_balancer_that_is_gone(aws, account, plugin, kind):
    empty, web = aws.snapshot(), kind.service()
    plugin.ensure(web, account.nodes)
    if kind is CLASSIC:
        aws.elb.delete_load_balancer(LoadBalancerName=name_of(web.uid))
    else:
        aws.elbv2.delete_load_balancer(LoadBalancerArn=seen(aws, web).arn)
    plugin.restart()
    plugin.delete(web)
    assert aws.snapshot() == empty


def test_delete_is_pending_while_the_cloud_lets_go(aws, account, plugin, kind):
    empty, web = aws.snapshot(), kind.service()
    plugin.ensure(web, account.nodes)
    aws.compute.release_lag = 3
    first = plugin.deleting(web)(False)
    assert first.pending, first.result
    assert first.result.retry_after.ToSeconds() >= 1
    assert first.warnings == []
    plugin.delete(web)
    assert aws.snapshot() == empty


def test_delete_leaves_a_neighbour_with_a_like_name_alone(aws, account, plugin, kind):
    # Target groups and security groups carry only the first eight letters of a name.
    plugin.ensure(kind.service(name="frontend-a", ports=[80]), account.nodes)
    alone, second = aws.snapshot(), kind.service(name="frontend-b", ports=[81])
    plugin.ensure(second, account.nodes)
    plugin.delete(second)
    assert aws.snapshot() == alone


def test_deletion_protection_is_reported_and_left_on(aws, account, plugin):
    web = NLB.service()
    plugin.ensure(web, account.nodes)
    protection = [{"Key": "deletion_protection.enabled", "Value": "true"}]
    arn = seen(aws, web).arn
    aws.elbv2.modify_load_balancer_attributes(LoadBalancerArn=arn, Attributes=protection)
    protected = aws.snapshot()

    answer = plugin.deleting(web)(False)
    assert answer.result.outcome == pb.OUTCOME_FAILED
    assert "protection" in answer.result.message
    # The point of the protection is that traffic keeps flowing.
    assert aws.snapshot() == protected


@pytest.mark.parametrize(
    ("old", "new"), [(CLASSIC, NLB), (NLB, CLASSIC), (NLB_CLASSED, ALB)], ids=str
)
def test_the_kind_cannot_change(aws, account, plugin, old, new):
    empty = aws.snapshot()
    plugin.ensure(old.service(), account.nodes)
    with no_writes(aws):
        answer = plugin.ensure_once(new.service(), account.nodes)
    assert answer.result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    plugin.delete(new.service())
    assert aws.snapshot() == empty


def test_the_state_of_an_nlb(aws, account, plugin):
    web = NLB.service()
    address = plugin.ensure(web, account.nodes).ingress
    aws.balancing.set_state(name_of(web.uid), "active_impaired")
    assert plugin.ensure(web, account.nodes).ingress == address
    aws.balancing.set_state(name_of(web.uid), "failed")
    assert plugin.ensure_once(web, account.nodes).result.outcome == pb.OUTCOME_FAILED


def test_a_recreated_service_takes_over_a_leftover_target_group(aws, account, plugin):
    old, new = NLB.service(), NLB.service(uid="99999999-2222-3333-4444-555555555555")
    plugin.ensure(old, account.nodes[:2])
    aws.elbv2.delete_load_balancer(LoadBalancerArn=seen(aws, old).arn)
    plugin.ensure(new, account.nodes[1:])
    assert forwarding(seen(aws, new)) == {80: NLB.targets(account, which=[1, 2])}
    assert len(aws.view.target_groups()) == 1


def test_a_foreign_listener_goes_but_its_target_group_stays(aws, account, plugin):
    web = NLB.service()
    plugin.ensure(web, account.nodes)
    theirs = aws.elbv2.create_target_group(Name="theirs", Protocol="TCP", Port=1, VpcId=account.vpc)
    action = {"Type": "forward", "TargetGroupArn": theirs["TargetGroups"][0]["TargetGroupArn"]}
    aws.elbv2.create_listener(
        LoadBalancerArn=seen(aws, web).arn, Port=1, Protocol="TCP", DefaultActions=[action]
    )
    plugin.ensure(web, account.nodes)
    assert set(seen(aws, web).listeners) == {80}
    plugin.delete(web)
    assert set(aws.view.target_groups()) == {"theirs"}


@pytest.mark.parametrize("type_", ["external", "nlb-ip"])
def test_the_load_balancer_controllers_services_are_left_to_it(aws, account, plugin, type_):
    web = CLASSIC.service({"type": type_})
    answer = plugin.ensure_once(web, account.nodes)
    assert answer.result.outcome == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    (event,) = answer.events
    assert "hawser/aws-nlb" in event.message
    assert not plugin.get_load_balancer(web).exists
    deleted = plugin.deleting(web)(False).result
    assert deleted.outcome in (pb.OUTCOME_DONE, pb.OUTCOME_IMPLEMENTED_ELSEWHERE)
    assert aws.calls == []


@pytest.mark.parametrize(
    "annotations", [{"type": "nlb-ip"}, {"type": "external", "nlb-target-type": "ip"}], ids=str
)
def test_a_switch_serves_them(aws, account, start_plugin, annotations):
    add_pods(account)
    empty, plugin = aws.snapshot(), start_plugin("ServeExternalLoadBalancers = true")
    web = CLASSIC.service(annotations, endpoints=[endpoint(PODS[0])])
    plugin.ensure(web, account.nodes)
    assert forwarding(seen(aws, web)) == {80: {(PODS[0], 8080)}}
    # Internal is the Load Balancer Controller's default, and such a Service was written for it.
    assert seen(aws, web).scheme == "internal"
    assert Rule("tcp", 80, 80, "0.0.0.0/0") in aws.view.groups()[min(seen(aws, web).groups)].rules
    plugin.delete(web)
    assert aws.snapshot() == empty
