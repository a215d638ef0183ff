"""boto3 drives the simulator, to show that it speaks AWS's protocols and enforces its rules."""

import http.client
from urllib.parse import urlsplit

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError
from botocore.utils import ContainerMetadataFetcher, InstanceMetadataFetcher

from clouds.aws import policies
from clouds.aws.balancer_rules import CERTIFICATE
from clouds.aws.identity import Credentials
from clouds.aws.security_groups import Rule
from clouds.aws.simulator import PLUGIN_KEYS
from clouds.aws.view import ClassicListener
from clouds.core.faults import Failure, Fault


@pytest.fixture
def aws(aws_simulator):
    """Unlike the plugin's tests, these may end with violations."""
    aws_simulator.reset()
    aws_simulator.violations.clear()
    aws_simulator.identity.policy = policies.allow("*")
    return aws_simulator


def code_of(call, **params):
    with pytest.raises(ClientError) as caught:
        call(**params)
    return caught.value.response["Error"]["Code"]


def make_nlb(aws):
    made = aws.elbv2.create_load_balancer(
        Name="lb", Type="network", Subnets=aws.account.public_subnets
    )
    return made["LoadBalancers"][0]


def make_target_group(aws, name, **params):
    settings = {"Protocol": "TCP", "Port": 30080, "VpcId": aws.account.vpc} | params
    return aws.elbv2.create_target_group(Name=name, **settings)["TargetGroups"][0]["TargetGroupArn"]


def forward(arn):
    return [{"Type": "forward", "TargetGroupArn": arn}]


def test_a_reset_gives_the_same_account(aws):
    instances, snapshot = aws.account.instances, aws.snapshot()
    make_nlb(aws)
    assert aws.snapshot() != snapshot
    aws.reset()
    assert (aws.account.instances, aws.snapshot()) == (instances, snapshot)


def test_calls_are_logged_over_one_connection(aws):
    ec2, before = aws.client("ec2"), aws.server.connections
    ec2.describe_subnets()
    ec2.create_tags(Resources=[aws.account.node_group], Tags=[{"Key": "a b", "Value": "~é&="}])
    assert [(call.action, call.write) for call in aws.calls] == [
        ("DescribeSubnets", False),
        ("CreateTags", True),
    ]
    assert aws.view.groups()["nodes"].tags["a b"] == "~é&="
    assert aws.server.connections == before + 1
    assert aws.violations == []


def test_signatures_and_policies_are_checked(aws):
    forged = Credentials(PLUGIN_KEYS.access_key, "wrong")
    assert code_of(aws.client("ec2", keys=forged).describe_subnets) == "AuthFailure"
    elb = aws.client("elb", keys=forged)
    assert code_of(elb.describe_load_balancers) == "SignatureDoesNotMatch"

    temporary = aws.identity.issue(lifetime=900)
    elb = aws.client("elb", keys=temporary)
    elb.describe_load_balancers()
    aws.identity.policy = policies.UPSTREAM
    assert code_of(elb.describe_tags, LoadBalancerNames=["lb"]) == "AccessDenied"
    assert aws.identity.denied == ["elasticloadbalancing:DescribeTags"]
    temporary.expire()
    assert code_of(elb.describe_load_balancers) == "ExpiredToken"


def test_an_assumed_role_has_its_own_policy(aws):
    role = aws.identity.add_role("reader")
    role.policy = policies.READ_ONLY
    sts = aws.client("sts", keys=aws.identity.issue_for_assuming_roles())
    reply = sts.assume_role(RoleArn=role.arn, RoleSessionName="test")["Credentials"]
    keys = Credentials(reply["AccessKeyId"], reply["SecretAccessKey"], reply["SessionToken"])
    ec2 = aws.client("ec2", keys=keys)
    assert ec2.describe_subnets()["Subnets"]
    assert code_of(ec2.delete_security_group, GroupId="sg-1") == "UnauthorizedOperation"


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ("Action=DescribeInstances&Filters.1.Name=a", "would not send"),
        ("Action=DescribeInstances&InstanceId.2=i-1", "would not send"),
        ("Action=DescribeRouteTables&MaxResults=1000", "maximum"),
        ("Action=DeleteRoute", "Missing required parameter"),
        ("Action=DescribeInstance", "no action"),
        ("Action=DescribeInstances", "Authorization"),
    ],
)
def test_a_request_outside_the_api_model_is_a_violation(aws, parameters, complaint):
    connection = http.client.HTTPConnection(urlsplit(aws.url).netloc)
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST", "/", f"{parameters}&Version=2016-11-15", headers)
    assert connection.getresponse().status == 400
    connection.close()
    (violation,) = aws.violations
    assert complaint in violation


@pytest.mark.parametrize("after_effect", [False, True])
def test_the_nth_call_fails_before_or_after_it_takes_effect(aws, after_effect):
    ec2 = aws.client("ec2")
    aws.inject(Fault(Failure.LOST, nth=2, after_effect=after_effect))
    ec2.describe_subnets()
    with pytest.raises(ConnectionClosedError):
        ec2.create_security_group(GroupName="new", Description="new", VpcId=aws.account.vpc)
    ec2.describe_subnets()
    assert ("new" in aws.view.groups()) == after_effect


def test_failures_are_worded_as_aws_words_them(aws):
    ec2, elb = aws.client("ec2"), aws.client("elb")
    for failure, codes in {
        Failure.THROTTLED: ("RequestLimitExceeded", "Throttling"),
        Failure.DENIED: ("UnauthorizedOperation", "AccessDenied"),
        Failure.SERVER_ERROR: ("InternalError", "InternalFailure"),
    }.items():
        aws.inject(Fault(failure, times=2))
        assert (code_of(ec2.describe_subnets), code_of(elb.describe_load_balancers)) == codes


def test_a_stale_read_misses_a_write(aws):
    ec2 = aws.client("ec2")
    before = ec2.describe_security_groups()["SecurityGroups"]
    aws.account.add_group("new")
    aws.inject(Fault(Failure.STALE))
    assert ec2.describe_security_groups()["SecurityGroups"] == before
    assert len(ec2.describe_security_groups()["SecurityGroups"]) == len(before) + 1


def test_listings_are_paged_and_limited(aws):
    ec2 = aws.client("ec2")
    aws.page_size = 2
    pages = list(ec2.get_paginator("describe_instances").paginate())
    assert [len(page["Reservations"]) for page in pages] == [2, 1]
    too_many = [{"Name": "instance-id", "Values": [f"i-{n}" for n in range(201)]}]
    assert code_of(ec2.describe_instances, Filters=too_many) == "FilterLimitExceeded"
    assert code_of(ec2.describe_instances, InstanceIds=["i-1"]) == "InvalidInstanceID.Malformed"


def test_a_route_to_an_ended_instance_is_a_blackhole(aws):
    table, instance = aws.account.route_table, aws.account.instances[0]
    aws.ec2.create_route(
        RouteTableId=table, DestinationCidrBlock="10.244.0.0/24", InstanceId=instance.id
    )
    assert aws.view.routes()[table] == {"10.244.0.0/24": instance.id}
    aws.ec2.terminate_instances(InstanceIds=[instance.id])
    assert aws.view.routes()[table] == {"10.244.0.0/24": "blackhole"}
    aws.compute.forget(instance.id)
    assert aws.view.routes()[table] == {"10.244.0.0/24": "blackhole"}


def test_interfaces_are_found_by_any_address(aws):
    instance = aws.account.instances[0]
    aws.account.add_pod_addresses(instance, "10.0.64.201")
    filters = {"attachment.status": "attached", "addresses.private-ip-address": "10.0.64.201"}
    (found,) = aws.ec2.describe_network_interfaces(
        Filters=[{"Name": name, "Values": [value]} for name, value in filters.items()]
    )["NetworkInterfaces"]
    assert found["NetworkInterfaceId"] == instance.interface
    assert [group["GroupId"] for group in found["Groups"]] == [aws.account.node_group]


def test_a_group_in_use_stays_and_a_bad_batch_adds_no_rule(aws):
    group, nodes = aws.account.add_group("lb"), aws.account.node_group
    rule, other = Rule("-1", None, None, group), Rule("tcp", 1, 1, "0.0.0.0/0")
    aws.account.authorize(nodes, rule)
    before = aws.snapshot()
    both = {"GroupId": nodes, "IpPermissions": [other.permission(), rule.permission()]}
    assert (
        code_of(aws.ec2.authorize_security_group_ingress, **both) == "InvalidPermission.Duplicate"
    )
    assert code_of(aws.ec2.revoke_security_group_ingress, **both) == "InvalidPermission.NotFound"
    assert code_of(aws.ec2.delete_security_group, GroupId=group) == "DependencyViolation"
    assert code_of(aws.ec2.delete_security_group, GroupId=nodes) == "DependencyViolation"
    assert aws.snapshot() == before
    aws.ec2.revoke_security_group_ingress(GroupId=nodes, IpPermissions=[rule.permission()])
    aws.ec2.delete_security_group(GroupId=group)
    assert "lb" not in aws.view.groups()


def test_a_classic_load_balancer(aws):
    group = aws.account.add_group("lb")
    listeners = [
        {"Protocol": "TCP", "LoadBalancerPort": port, "InstancePort": 30000 + port}
        for port in (1, 2, 3)
    ]
    listeners[2].update(Protocol="SSL", InstanceProtocol="TCP", SSLCertificateId=CERTIFICATE)
    aws.elb.create_load_balancer(
        LoadBalancerName="lb",
        Listeners=listeners,
        Subnets=aws.account.public_subnets,
        SecurityGroups=[group],
    )
    aws.elb.delete_load_balancer_listeners(LoadBalancerName="lb", LoadBalancerPorts=[1, 2])
    made = aws.view.classics()["lb"]
    assert made.listeners == {
        3: ClassicListener("SSL", "TCP", 30003, CERTIFICATE, ["ELBSecurityPolicy-2016-08"])
    }
    assert made.health["Target"] == "TCP:30001"
    same_zone = {"LoadBalancerName": "lb", "Subnets": aws.account.private_subnets[:1]}
    assert code_of(aws.elb.attach_load_balancer_to_subnets, **same_zone) == (
        "InvalidConfigurationRequest"
    )

    aws.elb.delete_load_balancer(LoadBalancerName="lb")
    assert code_of(aws.ec2.delete_security_group, GroupId=group) == "DependencyViolation"
    aws.ec2.delete_security_group(GroupId=group)


def test_a_network_load_balancer(aws):
    made = make_nlb(aws)
    arn = made["LoadBalancerArn"]
    assert "/net/lb/" in arn
    assert made["DNSName"].endswith(".elb.us-west-2.amazonaws.com")
    assert make_nlb(aws)["LoadBalancerArn"] == arn

    old, new = make_target_group(aws, "old"), make_target_group(aws, "new")
    assert make_target_group(aws, "old") == old
    assert code_of(make_target_group, aws=aws, name="old", Port=1) == "DuplicateTargetGroupName"
    listener = {"LoadBalancerArn": arn, "Port": 443, "Protocol": "TCP"}
    (made,) = aws.elbv2.create_listener(**listener, DefaultActions=forward(old))["Listeners"]
    assert "SslPolicy" not in made
    assert code_of(aws.elbv2.create_listener, **listener, DefaultActions=forward(new)) == (
        "DuplicateListener"
    )

    aws.elbv2.modify_listener(
        ListenerArn=made["ListenerArn"],
        Protocol="TLS",
        Certificates=[{"CertificateArn": CERTIFICATE}],
        DefaultActions=forward(new),
    )
    seen = aws.view.balancers()["lb"].listeners[443]
    assert (seen.protocol, seen.certificate, seen.group.name) == ("TLS", CERTIFICATE, "new")
    (attached,) = aws.elbv2.describe_target_groups(LoadBalancerArn=arn)["TargetGroups"]
    assert attached["TargetGroupArn"] == new
    assert code_of(aws.elbv2.delete_target_group, TargetGroupArn=new) == "ResourceInUse"
    aws.elbv2.delete_target_group(TargetGroupArn=old)


def test_targets_register_together_and_drain(aws):
    arn = make_target_group(aws, "group")
    running, stopped = ({"Id": instance.id} for instance in aws.account.instances[:2])
    aws.compute.set_state(stopped["Id"], "stopped")
    both = {"TargetGroupArn": arn, "Targets": [running, stopped]}
    assert code_of(aws.elbv2.register_targets, **both) == "InvalidTarget"
    assert aws.view.target_groups()["group"].targets == set()

    aws.elbv2.register_targets(TargetGroupArn=arn, Targets=[running, running | {"Port": 1}])
    aws.elbv2.deregister_targets(TargetGroupArn=arn, Targets=[running])
    health = aws.elbv2.describe_target_health(TargetGroupArn=arn)["TargetHealthDescriptions"]
    assert {each["Target"]["Port"]: each["TargetHealth"]["State"] for each in health} == {
        30080: "draining",
        1: "unused",
    }


def test_botocore_gets_credentials_from_the_fakes(aws, imds, container, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    fetcher = InstanceMetadataFetcher(30, base_url=f"{imds.url}/", env={})
    found = fetcher.retrieve_iam_role_credentials()
    from_imds = Credentials(found["access_key"], found["secret_key"], found["token"])
    assert [request.method for request in imds.requests] == ["PUT", "GET", "GET"]

    url = container.environment()["AWS_CONTAINER_CREDENTIALS_FULL_URI"]
    headers = {"Authorization": container.authorization}
    found = ContainerMetadataFetcher().retrieve_full_uri(url, headers)
    from_container = Credentials(found["AccessKeyId"], found["SecretAccessKey"], found["Token"])

    for keys in (from_imds, from_container):
        assert aws.client("ec2", keys=keys).describe_subnets()["Subnets"]
