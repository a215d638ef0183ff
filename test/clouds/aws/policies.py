"""The IAM policies that the plugin is tested under."""

import json
import re
from pathlib import Path

from clouds.aws.query import Json

MANUAL = Path(__file__).parents[3] / "docs/providers/aws.md"


def allow(*actions: str) -> Json:
    statement = {"Effect": "Allow", "Action": list(actions), "Resource": "*"}
    return {"Version": "2012-10-17", "Statement": [statement]}


def actions_of(policy: Json) -> set[str]:
    lists = [statement["Action"] for statement in policy["Statement"]]
    return {action for each in lists for action in ([each] if isinstance(each, str) else each)}


def documented() -> Json:
    """The policy that the manual tells operators to use."""
    blocks = re.findall(r"^```json\n(.*?)^```", MANUAL.read_text(), re.DOTALL | re.MULTILINE)
    assert len(blocks) == 1, f"{MANUAL} must hold one json block, the IAM policy"
    policy: Json = json.loads(blocks[0])
    return policy


_UPSTREAM_EC2 = """
    AuthorizeSecurityGroupIngress CreateRoute CreateSecurityGroup CreateTags DeleteRoute
    DeleteSecurityGroup DescribeAvailabilityZones DescribeInstances DescribeInstanceTopology
    DescribeRegions DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeVolumes
    DescribeVpcs ModifyInstanceAttribute RevokeSecurityGroupIngress
"""
_UPSTREAM_ELB = """
    AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets ConfigureHealthCheck
    CreateListener CreateLoadBalancer CreateLoadBalancerListeners CreateLoadBalancerPolicy
    CreateTargetGroup DeleteListener DeleteLoadBalancer DeleteLoadBalancerListeners
    DeleteTargetGroup DeregisterInstancesFromLoadBalancer DeregisterTargets DescribeListeners
    DescribeLoadBalancerAttributes DescribeLoadBalancerPolicies DescribeLoadBalancers
    DescribeTargetGroups DescribeTargetHealth DetachLoadBalancerFromSubnets ModifyListener
    ModifyLoadBalancerAttributes ModifyTargetGroup RegisterInstancesWithLoadBalancer
    RegisterTargets SetLoadBalancerPoliciesForBackendServer SetLoadBalancerPoliciesOfListener
    SetSecurityGroups
"""

# What cloud-provider-aws asks for in its prerequisites, less autoscaling, KMS and volume writes.
UPSTREAM = allow(
    *(f"ec2:{action}" for action in _UPSTREAM_EC2.split()),
    *(f"elasticloadbalancing:{action}" for action in _UPSTREAM_ELB.split()),
    "iam:CreateServiceLinkedRole",
)
READ_ONLY = allow("ec2:Describe*", "elasticloadbalancing:Describe*")
