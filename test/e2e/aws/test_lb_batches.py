"""What the Services of one call share, and what a change of backends costs."""

from collections import Counter

from clouds.aws import policies
from clouds.core.checks import no_writes
from e2e.aws.kinds import CLASSIC, NLB, NLB_IP, add_pods, added_node_rules, backend_rules


def fleet(count):
    kinds = [CLASSIC, NLB] * (count // 2)
    return [kind.service(name=f"web-{n}", ports=[80 + n]) for n, kind in enumerate(kinds)]


def test_a_batch_reads_the_network_once(aws, account, plugin):
    services = fleet(10)
    assert all(answer.done for answer in plugin.ensure_all(services, account.nodes))
    aws.calls.clear()
    with no_writes(aws):
        assert all(answer.done for answer in plugin.ensure_all(services, account.nodes))
    assert set(Counter(call.action for call in aws.calls if call.service == "ec2").values()) == {1}
    assert len(aws.calls_to("DescribeTargetGroups")) == 1


def test_a_batchs_dry_run_lists_a_shared_rule_once(aws, account, plugin):
    def fields(answers):
        changes = [change for answer in answers for change in answer.changes]
        return Counter((each.name, one.to) for each in changes for one in each.fields)

    services = fleet(6)
    with no_writes(aws):
        planned = fields(plugin.ensure_all(services, account.nodes, dry_run=True))
    assert [count for (_, to), count in planned.items() if "nlb/mtu" in to] == [1]
    assert planned == fields(plugin.ensure_all(services, account.nodes))


def test_a_new_node_costs_a_look_at_its_instance_alone(aws, account, plugin):
    services = fleet(2)
    plugin.ensure_all(services, account.nodes[:2])
    aws.calls.clear()
    answers = plugin.ensure_all(services, account.nodes, only_backends_changed=True)
    assert all(answer.done for answer in answers)
    (look,) = aws.calls_to("DescribeInstances")
    assert look.params["Filters"][0]["Values"] == [account.instances[2].id]
    assert not [call for call in aws.calls if "Attributes" in call.action]
    assert len(aws.writes) == 2


def test_an_instance_that_stopped_since_it_was_read_is_left_out_next_time(aws, account, plugin):
    web = NLB.service()
    plugin.ensure(
        web, [*account.nodes[:1], *(i.node(backend=False) for i in account.instances[1:])]
    )
    aws.compute.set_state(account.instances[1].id, "stopped")
    assert not plugin.ensure_once(web, account.nodes, only_backends_changed=True).done
    plugin.ensure(web, account.nodes, only_backends_changed=True)
    (group,) = aws.view.target_groups().values()
    assert group.targets == NLB.targets(account, which=[0, 2])


def test_without_the_right_to_list_interfaces_a_pod_has_its_nodes_group(aws, account, plugin):
    add_pods(account)
    allowed = policies.actions_of(policies.documented()) - {"ec2:DescribeNetworkInterfaces"}
    aws.identity.policy = policies.allow(*allowed)
    web = NLB_IP.service()
    for endpoint, instance in zip(web.endpoints.items, account.instances, strict=True):
        endpoint.node_name = instance.name
    (warning,) = plugin.ensure(web, account.nodes).warnings
    assert "ec2:DescribeNetworkInterfaces" in warning
    assert added_node_rules(aws) == backend_rules(web, 8080)
