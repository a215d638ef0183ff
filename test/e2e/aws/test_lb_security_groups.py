"""The rules that load balancers add, and those that they must leave alone."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from clouds.aws.account import OWNED, PUBLIC_CIDRS
from clouds.aws.balancer_rules import CERTIFICATE
from clouds.aws.security_groups import Rule
from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.core.driver import until_done
from e2e.aws.kinds import (
    ANYWHERE,
    CLASSIC,
    NLB,
    NLB_IP,
    SOURCE_RANGES,
    UPSTREAM_KINDS,
    added_node_rules,
    backend_rules,
    client_rules,
    forwarding,
    front_rules,
    group_name,
    health_rules,
    seen,
)
from harness.stubs import pb

OFFICE, HOME = "198.51.100.0/24", "203.0.113.0/24"
MANAGED = "NLBSecurityGroupMode = Managed"

upstream_kinds = pytest.mark.parametrize("kind", UPSTREAM_KINDS, ids=str)


def admitted(aws, web):
    """The ranges that reach port 80 of a Service."""
    if groups := seen(aws, web).groups:
        return {rule.source for rule in aws.view.groups()[min(groups)].rules if rule.to_port == 80}
    return {rule.source for rule in added_node_rules(aws) if "client" in rule.description}


def from_group(name):
    return Rule("-1", None, None, name)


def test_source_ranges(aws, account, plugin, kind):
    for annotations, ranges, expected in [
        ({SOURCE_RANGES: f"{OFFICE}, {HOME}"}, [], {OFFICE, HOME}),
        ({SOURCE_RANGES: OFFICE}, [" 203.0.113.77/24 ", HOME], {HOME}),
        ({}, [], {ANYWHERE}),
    ]:
        web = kind.service(annotations, load_balancer_source_ranges=ranges)
        check_dry_run(aws, plugin.ensuring(web, account.nodes))
        assert admitted(aws, web) == expected


def test_ipv6_ranges_never_open_it_to_everyone(aws, account, plugin, kind):
    for ranges, expected in [(["2001:db8::/32", OFFICE], {OFFICE}), (["2001:db8::/32"], set())]:
        web = kind.service(load_balancer_source_ranges=ranges)
        answer = plugin.ensure(web, account.nodes)
        assert admitted(aws, web) == expected
        assert any("2001:db8::/32" in text for text in answer.warnings)


def test_the_managed_group_is_made_exact_and_opens_before_it_closes(aws, account, plugin):
    plugin.ensure(CLASSIC.service(), account.nodes)
    web = CLASSIC.service(load_balancer_source_ranges=[OFFICE])
    group = aws.view.groups()[group_name(web)].id
    account.authorize(group, Rule("tcp", 22, 22, ANYWHERE), from_group(account.node_group))
    plugin.restart()
    aws.calls.clear()
    plugin.ensure(web, account.nodes)
    assert aws.view.groups()[group_name(web)].rules == front_rules([80], [OFFICE])
    assert [call.action[:6] for call in aws.writes] == ["Author", "Revoke"]


def test_a_managed_group_gets_its_missing_cluster_tag(aws, account, plugin):
    web = CLASSIC.service()
    account.add_group(group_name(web))
    plugin.ensure(web, account.nodes)
    assert aws.view.groups()[group_name(web)].tags == OWNED


def test_nlbs_share_the_mtu_rule_until_the_last_goes(aws, account, plugin):
    first = NLB.service(name="first", load_balancer_source_ranges=[OFFICE, HOME])
    second = NLB.service(name="second", ports=[81], load_balancer_source_ranges=[OFFICE])
    plugin.ensure(first, account.nodes)
    plugin.ensure(second, account.nodes)
    plugin.delete(first)
    expected = client_rules(second, [OFFICE]) | health_rules(second, 30081, PUBLIC_CIDRS)
    assert added_node_rules(aws) == expected
    plugin.delete(second)
    assert added_node_rules(aws) == set()


def test_services_in_one_batch_edit_the_node_group_safely(aws, account, plugin):
    empty = aws.snapshot()
    services = [NLB.service(name=f"web-{n}", ports=[80 + n]) for n in range(6)]
    answers = plugin.ensure_all(services, account.nodes)
    assert [answer.result.message for answer in answers if not answer.done] == []
    assert added_node_rules(aws) == set().union(*map(client_rules, services))
    assert [call for call in aws.writes if call.error] == []
    with ThreadPoolExecutor(len(services)) as pool:
        list(pool.map(plugin.delete, services))
    assert aws.snapshot() == empty


def test_a_source_range_may_equal_a_subnet(aws, account, plugin):
    web = NLB.service(load_balancer_source_ranges=[PUBLIC_CIDRS[0]])
    plugin.ensure(web, account.nodes)
    assert health_rules(web, 30080, PUBLIC_CIDRS) <= added_node_rules(aws)
    check_settled(aws, plugin, plugin.ensuring(web, account.nodes))
    plugin.delete(web)
    assert added_node_rules(aws) == set()


def test_the_users_own_rule_serves_and_stays(aws, account, plugin):
    theirs = {Rule("tcp", 30080, 30080, ANYWHERE, "mine"), Rule("tcp", 30080, 30080, HOME)}
    account.authorize(account.node_group, *theirs)
    plugin.ensure(NLB.service(), account.nodes)
    check_settled(aws, plugin, plugin.ensuring(NLB.service(), account.nodes))
    plugin.delete(NLB.service())
    assert added_node_rules(aws) == theirs


@upstream_kinds
def test_rules_follow_the_backends_between_groups(aws, account, plugin, kind):
    web = kind.service()
    newcomer = account.add_instance(groups=[account.add_group("pool", OWNED)])
    plugin.ensure(web, account.nodes)
    rules = added_node_rules(aws)
    assert rules
    check_dry_run(aws, plugin.ensuring(web, [newcomer.node()], only_backends_changed=True))
    assert (aws.view.groups()["pool"].rules, added_node_rules(aws)) == (rules, set())


@upstream_kinds
def test_the_tagged_group_is_chosen_or_else_the_only_one(aws, account, plugin, kind):
    only, beside = account.add_group("only"), account.add_group("beside")
    instances = [
        account.add_instance(groups=[only]),
        account.add_instance(groups=[beside, account.node_group]),
    ]
    empty, web = aws.snapshot(), kind.service()
    plugin.ensure(web, [each.node() for each in instances])
    groups = aws.view.groups()
    assert groups["only"].rules == added_node_rules(aws) != set()
    assert groups["beside"].rules == set()
    plugin.restart()
    plugin.delete(web)
    assert aws.snapshot() == empty


@upstream_kinds
def test_an_instance_with_two_tagged_groups_is_named(aws, account, plugin, kind):
    odd = account.add_instance(groups=[account.node_group, account.add_group("second", OWNED)])
    answer = plugin.ensure(kind.service(), [*account.nodes, odd.node()])
    assert any(odd.id in text for text in answer.warnings)
    assert added_node_rules(aws)
    assert forwarding(seen(aws, kind.service()))[80] >= kind.targets(account)


def test_a_pods_own_group_gets_the_rule(aws, account, plugin):
    params = {"SubnetId": account.private_subnets[0], "Groups": [account.add_group("pods")]}
    interface = aws.ec2.create_network_interface(**params)["NetworkInterface"]
    aws.ec2.attach_network_interface(
        NetworkInterfaceId=interface["NetworkInterfaceId"],
        InstanceId=account.instances[0].id,
        DeviceIndex=1,
    )
    empty, web = aws.snapshot(), NLB_IP.service(pods=[interface["PrivateIpAddress"]])
    plugin.ensure(web, account.nodes)
    assert aws.view.groups()["pods"].rules == backend_rules(web, 8080)
    assert added_node_rules(aws) == set()
    plugin.delete(web)
    assert aws.snapshot() == empty


def test_node_groups_can_be_put_off_limits(aws, account, start_plugin, kind):
    empty, plugin = aws.snapshot(), start_plugin("DisableSecurityGroupIngress = true")
    plugin.ensure(kind.service(), account.nodes)
    assert forwarding(seen(aws, kind.service())) == {80: kind.targets(account)}
    plugin.delete(kind.service())
    assert aws.snapshot() == empty
    assert not [call for call in aws.writes if call.params.get("GroupId") == account.node_group]


@pytest.mark.parametrize("source", ["config", "annotation"])
def test_a_shared_group_is_never_edited_and_its_rule_stays_in_use(
    aws, account, start_plugin, source
):
    shared = account.add_group("shared", OWNED)
    plugin = start_plugin(f"ElbSecurityGroup = {shared}" if source == "config" else "")
    annotations = {"security-groups": shared} if source == "annotation" else {}
    first, second = (CLASSIC.service(annotations, name=name) for name in ("first", "second"))
    empty = aws.snapshot()
    plugin.ensure(first, account.nodes)
    plugin.ensure(second, account.nodes)
    assert seen(aws, first).groups == {"shared"}

    plugin.delete(first)
    assert added_node_rules(aws) == {from_group("shared")}
    plugin.delete(second)
    assert aws.snapshot() == empty
    assert not [call for call in aws.writes if call.params.get("GroupId") == shared]


def test_the_node_group_keeps_its_reference_to_itself(aws, account, plugin):
    empty, web = aws.snapshot(), CLASSIC.service({"security-groups": account.node_group})
    plugin.ensure(web, account.nodes)
    plugin.ensure(web, [])
    plugin.delete(web)
    assert aws.snapshot() == empty


def test_moving_to_the_users_group_deletes_only_the_managed_one(aws, account, plugin):
    own, extra = account.add_group("own", OWNED), account.add_group("extra", OWNED)
    plugin.ensure(CLASSIC.service({"extra-security-groups": extra}), account.nodes)
    web = CLASSIC.service({"security-groups": own})
    check_dry_run(aws, plugin.ensuring(web, account.nodes))
    assert seen(aws, web).groups == {"own"}
    assert set(aws.view.groups()) == {"default", "nodes", "own", "extra"}
    assert added_node_rules(aws) == {from_group("own")}


def test_a_tls_listener_opens_tcp_in_managed_mode(aws, account, start_plugin):
    web = NLB.service({"ssl-cert": CERTIFICATE}, ports=[443])
    start_plugin(MANAGED).ensure(web, account.nodes)
    assert aws.view.groups()[group_name(web)].rules == front_rules([443])


def test_a_new_nlb_gets_extra_groups_beside_a_managed_one(aws, account, plugin):
    web = NLB.service({"extra-security-groups": account.add_group("extra")})
    empty = aws.snapshot()
    plugin.ensure(web, account.nodes)
    assert seen(aws, web).groups == {group_name(web), "extra"}
    assert aws.view.groups()[group_name(web)].rules == front_rules([80])
    plugin.delete(web)
    assert aws.snapshot() == empty


def test_an_nlb_that_cannot_take_extra_groups_gets_a_warning(aws, account, plugin):
    plugin.ensure(NLB.service(), account.nodes)
    web = NLB.service({"extra-security-groups": account.add_group("extra")})
    with no_writes(aws):
        (warning,) = plugin.ensure(web, account.nodes).warnings
    assert "extra-security-groups" in warning


def test_a_full_group_is_named_with_the_number_of_rules_needed(aws, account, plugin):
    filler = [Rule("tcp", 1000 + n, 1000 + n, OFFICE) for n in range(57)]
    account.authorize(account.node_group, *filler)
    web = NLB.service(load_balancer_source_ranges=[OFFICE])
    result = plugin.ensure_once(web, account.nodes).result
    assert result.outcome == pb.OUTCOME_FAILED
    assert account.node_group in result.message
    # One for clients, three for health checks and one for the MTU, beside 59.
    assert re.search(r"\b(5|64)\b", result.message), result.message

    permissions = [rule.permission() for rule in filler]
    aws.ec2.revoke_security_group_ingress(GroupId=account.node_group, IpPermissions=permissions)
    until_done(plugin.ensuring(web, account.nodes), through_failures=True)
    expected = client_rules(web, [OFFICE]) | health_rules(web, 30080, PUBLIC_CIDRS)
    assert added_node_rules(aws) == expected


@pytest.mark.parametrize("unknown", ["security-groups", "extra-security-groups"])
def test_nodes_are_not_opened_to_groups_that_cannot_be_attached(aws, account, plugin, unknown):
    plugin.ensure(CLASSIC.service(), account.nodes)
    annotations = {"security-groups": account.add_group("own"), unknown: "sg-0123456789abcdef0"}
    before = aws.snapshot()
    aws.calls.clear()
    assert not plugin.ensure_once(CLASSIC.service(annotations), account.nodes).done
    assert [call.action for call in aws.writes] == ["ApplySecurityGroupsToLoadBalancer"]
    assert aws.snapshot() == before
