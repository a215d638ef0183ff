"""Which subnets a load balancer gets."""

import pytest

from clouds.aws.account import OWNED, ZONES, tag_list
from clouds.core.checks import check_dry_run, no_writes
from e2e.aws.kinds import ALB, CLASSIC, NLB, seen

ROLE = {"kubernetes.io/role/elb": ""}


def retag(aws, subnet, tags):
    present = aws.ec2.describe_subnets(SubnetIds=[subnet])["Subnets"][0]["Tags"]
    aws.ec2.delete_tags(Resources=[subnet], Tags=present)
    aws.ec2.create_tags(Resources=[subnet], Tags=tag_list({"Name": subnet} | tags))


def chosen(aws, plugin, annotations=()):
    web = NLB.service(dict(annotations))
    plugin.ensure(web, aws.account.nodes)
    return set(seen(aws, web).subnets)


@pytest.mark.parametrize("smaller_id_wins", [True, False])
@pytest.mark.parametrize(
    ("winner", "loser"),
    [(ROLE, OWNED), (OWNED, {}), ({}, ROLE | {"kubernetes.io/cluster/other": "shared"})],
    ids=["role-before-cluster", "cluster-before-none", "never-another-clusters"],
)
def test_ties_in_a_zone(aws, account, plugin, winner, loser, smaller_id_wins):
    rival = account.add_subnet(ZONES[0], "10.0.9.0/24", OWNED, public=True)
    won, lost = sorted([account.public_subnets[0], rival], reverse=not smaller_id_wins)
    retag(aws, won, winner)
    retag(aws, lost, loser)
    assert chosen(aws, plugin) == {won, *account.public_subnets[1:]}


def test_the_last_tie_goes_to_the_smallest_id(aws, account, plugin):
    rival = account.add_subnet(ZONES[0], "10.0.9.0/24", OWNED | ROLE, public=True)
    first, *others = account.public_subnets
    assert chosen(aws, plugin) == {min(first, rival), *others}


def test_a_private_subnet_is_not_public_for_its_role_tag(aws, account, plugin):
    retag(aws, account.public_subnets[0], {})
    retag(aws, account.private_subnets[0], OWNED | ROLE)
    assert chosen(aws, plugin) == set(account.public_subnets)


def test_the_main_route_table_counts_where_none_is_associated(aws, account, plugin):
    params = {"VpcId": account.vpc, "CidrBlock": "10.0.9.0/24", "AvailabilityZone": "us-west-2d"}
    subnet = aws.ec2.create_subnet(**params)["Subnet"]["SubnetId"]
    filters = {"vpc-id": account.vpc, "association.main": "true"}
    (main,) = aws.ec2.describe_route_tables(
        Filters=[{"Name": name, "Values": [value]} for name, value in filters.items()]
    )["RouteTables"]
    gateway = aws.ec2.describe_internet_gateways(
        Filters=[{"Name": "attachment.vpc-id", "Values": [account.vpc]}]
    )["InternetGateways"][0]["InternetGatewayId"]
    aws.ec2.create_route(
        RouteTableId=main["RouteTableId"], DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway
    )
    assert chosen(aws, plugin) == {subnet, *account.public_subnets}


def test_a_local_zone_is_left_out(aws, account, plugin):
    aws.compute.zone_types[ZONES[2]] = "local-zone"
    assert chosen(aws, plugin) == set(account.public_subnets[:2])


def test_with_no_candidate_the_providers_own_subnet_serves(aws, account, plugin):
    for subnet in account.public_subnets + account.private_subnets:
        retag(aws, subnet, {"kubernetes.io/cluster/other": "owned"})
    with no_writes(aws):
        assert "subnet" in plugin.ensure_once(NLB.service(), account.nodes).result.message
    assert chosen(aws, plugin, {"internal": "true"}) == {account.private_subnets[0]}


def test_an_empty_listing_takes_no_target_or_rule_away(aws, account, plugin, kind):
    web = kind.service(external_traffic_policy="Local")
    plugin.ensure(web, account.nodes)
    aws.compute.describe_subnets = lambda _: {"Subnets": []}
    with no_writes(aws):
        assert "lists no subnet" in plugin.ensure_once(web, account.nodes).result.message


@pytest.mark.parametrize(
    ("kind", "subnets", "named"),
    [
        (CLASSIC, "public-a,nowhere", "nowhere"),
        (NLB, "public-a,subnet-0123456789abcdef0", "subnet-0123456789abcdef0"),
        (ALB, "public-a", "two"),
    ],
    ids=str,
)
def test_unusable_subnets_fail_before_any_write(aws, account, plugin, kind, subnets, named):
    with no_writes(aws):
        answer = plugin.ensure_once(kind.service({"subnets": subnets}), account.nodes)
    assert not answer.done
    assert named in answer.result.message


@pytest.mark.parametrize(
    ("before", "after"),
    [("public-a", "public-b"), ("public-a,public-b", "private-a,private-b")],
    ids=["to-another-zone", "within-its-zones"],
)
def test_a_classic_moves_and_always_has_a_subnet(aws, account, plugin, before, after):
    plugin.ensure(CLASSIC.service({"internal": "true", "subnets": before}), account.nodes)
    web = CLASSIC.service({"internal": "true", "subnets": after})
    check_dry_run(aws, plugin.ensuring(web, account.nodes))
    named = aws.ec2.describe_subnets(Filters=[{"Name": "tag:Name", "Values": after.split(",")}])
    assert seen(aws, web).subnets == {each["SubnetId"] for each in named["Subnets"]}


def test_a_classic_that_stays_internet_facing_keeps_its_public_subnets(aws, account, plugin):
    plugin.ensure(CLASSIC.service(), account.nodes)
    with no_writes(aws):
        answer = plugin.ensure(CLASSIC.service({"internal": "true"}), account.nodes)
    assert [event.reason for event in answer.events] == ["LoadBalancerDrift"]
