"""The config file, the endpoints, and what the plugin learns from its own instance."""

import subprocess

import pytest

from clouds.aws.account import CLUSTER_ID, CLUSTER_TAG, tag_list
from clouds.aws.backend import REGION
from clouds.aws.identity import signed_by
from clouds.core import objects
from clouds.core.server import Reply, Server
from harness import program
from harness.stubs import pb

PLAIN = f"""[Global]
Region = {REGION}
VPC = vpc-1
SubnetID = subnet-1
KubernetesClusterID = prod
DisableSecurityGroupIngress = true
NodeIPFamilies = ipv6
NodeIPFamilies = ipv4
"""


@pytest.fixture
def check(aws, tmp_path):
    """Runs --check-config, which must not call the cloud."""

    def run(content, *args, env=None):
        path = tmp_path / "cloud.conf"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        command = [program("hawser-aws"), "--check-config", f"--cloud-config={path}", *args]
        return subprocess.run(
            command, env=aws.environment(env), capture_output=True, text=True, check=False
        )

    yield run
    assert aws.calls == []


def override(service, url, name="a", *extra):
    keys = [f"Service = {service}", f"Region = {REGION}", f"URL = {url}"]
    return "\n".join([f'[ServiceOverride "{name}"]', *keys, f"SigningRegion = {REGION}", *extra])


def state(plugin, instance):
    return plugin.get_instances([instance.node()], pb.PURPOSE_CHECK)[instance.name].state


def test_a_file_as_people_save_it_reads_the_same(check):
    clean = check(PLAIN)
    assert (clean.returncode, clean.stderr) == (0, "")
    assert "KubernetesClusterID = prod\n" in clean.stdout
    assert "; credentials: keys in the environment\n" in clean.stdout
    forms = {
        "BOM and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        "UTF-16": PLAIN.encode("utf-16"),
        "lower case": PLAIN.lower(),
        "quotes": PLAIN.replace("prod", '"prod"').replace("vpc-1", 'vpc-"1"'),
        "comments": "# ours\n" + PLAIN.replace("\n", "\t; why\n\n  ").rstrip(),
        "a bare bool": PLAIN.replace(" = true", ""),
    }
    assert [name for name, form in forms.items() if check(form).stdout != clean.stdout] == []


def test_all_mistakes_come_at_once(check):
    result = check(PLAIN + "RoleARN = admin\nnot a key\nNLBSecurityGroupMode = on\n")
    assert result.returncode == 1
    for part in ("cloud.conf", "line 9: RoleARN", "line 10: ", "line 11: NLB", "one of: Managed"):
        assert part in result.stderr


def test_an_unknown_key_is_a_warning_with_a_suggestion(check):
    result = check(PLAIN + "route-table-id = rtb-1\n")
    assert result.returncode == 0
    assert "line 9" in result.stderr
    assert "did you mean RouteTableID?" in result.stderr


@pytest.mark.parametrize(
    ("content", "args", "env", "words"),
    [
        (PLAIN, ["--tags=team=a"], {}, "tagging controller"),
        ("", [], {}, "must set VPC"),
        (PLAIN.replace(f"Region = {REGION}", ""), [], {}, "must set Region"),
        (PLAIN, [], {"AWS_ENDPOINT_URL_STS": "127.0.0.1:1"}, "AWS_ENDPOINT_URL_STS is not a URL"),
        (PLAIN, [], {"AWS_CA_BUNDLE": "/absent.pem"}, "AWS_CA_BUNDLE"),
    ],
    ids=["tagging", "no place", "no region", "endpoint", "bundle"],
)
def test_what_cannot_work_is_refused_at_the_start(check, content, args, env, words):
    result = check(content, *args, env=env)
    assert result.returncode == 1
    assert words in result.stderr


def test_a_password_in_a_url_is_not_printed(check):
    result = check(PLAIN + override("ec2", "http://user:hunter2-hunter2@127.0.0.1:1"))
    assert result.returncode == 1
    assert "line 12: URL" in result.stderr
    assert "hunter2" not in result.stderr


def test_an_override_moves_the_calls_and_their_signatures(aws, account, start_plugin):
    aws.identity.check_scope = False
    section = override("ec2", f"{aws.url}/", "a", "SigningRegion = lab", "SigningName = compute")
    plugin = start_plugin(section, env={"AWS_ENDPOINT_URL": "http://127.0.0.1:1"})
    assert state(plugin, account.instances[0]) == pb.INSTANCE_STATE_RUNNING
    (call,) = aws.calls
    assert (signed_by(call)["region"], signed_by(call)["name"]) == ("lab", "compute")
    assert aws.url in plugin.process.wait_for_log("Using AWS")


def test_a_reply_that_is_not_from_aws_is_never_an_absence(account, start_plugin):
    replies = [
        Reply(200, b"<html><body>Sign in</body></html>"),
        Reply(200, b""),
        Reply(200, b"<DescribeInstancesResponse/>"),
        Reply(404, b"not found"),
    ]
    server = Server(lambda _: replies[-1])
    try:
        plugin = start_plugin(override("EC2", server.url))
        while replies:
            assert state(plugin, account.instances[0]) == pb.INSTANCE_STATE_UNSPECIFIED
            replies.pop()
    finally:
        server.close()


def test_with_no_config_the_own_instance_gives_region_vpc_and_cluster(
    aws, account, start_plugin, imds
):
    plugin = start_plugin(config="", env=imds.environment())
    instance = account.instances[1]
    # Only the cluster's id, from the own instance's tag, lets a Node be found by its name.
    answer = plugin.get_instances([objects.node(instance.name)])[instance.name]
    assert (answer.provider_id, answer.region) == (instance.provider_id, REGION)
    line = plugin.process.wait_for_log("Using AWS")
    assert account.vpc in line
    assert f'"{CLUSTER_ID}"' in line


def test_an_own_instance_with_no_tag_is_explained_and_asked_again(aws, account, start_plugin, imds):
    own = account.instances[0]
    aws.ec2.delete_tags(Resources=[own.id], Tags=[{"Key": CLUSTER_TAG}])
    plugin = start_plugin(config="", env=imds.environment())
    result = plugin.ensure_once(objects.service(), account.nodes).result
    assert own.id in result.message
    assert "set KubernetesClusterID" in result.message

    aws.ec2.create_tags(Resources=[own.id], Tags=tag_list({CLUSTER_TAG: "shared"}))
    assert state(plugin, own) == pb.INSTANCE_STATE_RUNNING


def test_detached_mode_leaves_the_metadata_service_alone(account, start_plugin, imds):
    assert state(start_plugin(env=imds.environment()), account.instances[0])
    assert imds.requests == []


def test_the_variable_gives_the_region_when_the_metadata_service_fails(
    aws, account, start_plugin, imds
):
    imds.broken = Reply(404)
    config = aws.config().replace(f"Region = {REGION}\n", "")
    plugin = start_plugin(config=config, env=imds.environment() | {"AWS_REGION": REGION})
    assert state(plugin, account.instances[0]) == pb.INSTANCE_STATE_RUNNING
    assert imds.requests != []


def test_a_reload_takes_effect_unless_it_is_bad_or_moves_the_cluster(aws, account, plugin, rig):
    node = account.instances[0].node()

    def addresses():
        return list(plugin.get_instances([node])[node.name].addresses)

    assert addresses() != []
    rig.write("cloud-0.conf", aws.config("NodeIPFamilies = ipv6"))
    plugin.process.wait_for_log("Reloaded the config")
    assert addresses() == []

    rig.write("cloud-0.conf", aws.config("NodeIPFamilies = ipv5"))
    plugin.process.wait_for_log("must be ipv4 or ipv6")
    rig.write("cloud-0.conf", aws.config("KubernetesClusterID = other"))
    plugin.process.wait_for_log("restart the plugin to change the cluster's id")
    assert addresses() == []
