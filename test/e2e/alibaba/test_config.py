"""The config file, the flags and the credentials."""

import base64

import pytest

from clouds.alibaba.simulator import KEY_ID, OIDC_TOKEN, SECRET
from e2e.alibaba.world import NLB, addon_token
from harness import eventually
from harness.stubs import pb

CLEAN = "Global:\n  region: cn-hangzhou\n  clusterID: c1\n  vswitchid: z:vsw-a\n"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def finds(plugin, nodes):
    found = plugin.get_instances(nodes[:1], pb.PURPOSE_CHECK)["node-1"]
    return found.state == pb.INSTANCE_STATE_RUNNING


@pytest.fixture
def check(cloud, rig):
    def run(text, *args, name="hawser-alibaba"):
        flags = (f"--cloud-config={rig.write('cloud.yaml', text)}", "--token-config=")
        return rig.run(name, "--check-config", *flags, *args, env=cloud.environment())

    yield run
    assert cloud.calls == [] and cloud.metadata_calls == []


def test_a_config_as_people_save_it_reads_the_same(check):
    expected = check(CLEAN).log
    assert "clusterID = c1" in expected
    for text in (
        "\ufeff" + CLEAN.replace("\n", "  \r\n"),
        CLEAN.lower().encode("utf-16"),
        '{"GLOBAL": {"Region": " cn-hangzhou ", "clusterid": "c1", "vswitchID": "z:vsw-a"}}',
    ):
        assert check(text).log == expected
    for name in ("hawser-alicloud", "hawser-alibabacloud"):
        assert check(CLEAN, name=name).log == expected
    assert (
        check(CLEAN, "--network=public", "--metrics-bind-addr=:1", "--dry-run=false").returncode
        == 0
    )


def test_a_bad_config_or_flag_names_its_cause(check):
    keys = f"  accessKeyID: {KEY_ID}\n  accessKeySecret: {SECRET}\n"
    for text, flags, cause in (
        ("\n", (), "cloud.yaml: the file is empty"),
        ("region: cn-hangzhou", (), "cloud.yaml: line 1: the keys must be indented"),
        ("Global:\n  region: a.example/", (), "cloud.yaml: line 2: region"),
        (f"{CLEAN}  accessKeySecret: {SECRET}", (), "accessKeyID is missing"),
        (f"{CLEAN}  featureGates: IPv6=true", (), "line 5: featureGates"),
        (f"{CLEAN}{keys}  uid: '1'", (), "servicetoken"),
        (CLEAN, ("--dry-run",), "hawserctl plan"),
        (CLEAN, ("--sg-batch-size=0",), "1 to 200"),
    ):
        process = check(text, *flags)
        assert process.returncode == 1 and cause in process.log and "MARKED" not in process.log


@pytest.mark.parametrize("source", ["plain", "base64", "environment", "token", "rrsa", "role"])
def test_each_source_of_credentials_signs_both_ways(cloud, rig, start_plugin, nodes, source):
    keys, env = {"accessKeyID": None, "accessKeySecret": None}, {}
    if source == "plain":
        keys = {}
    elif source == "base64":
        keys = {"accessKeyID": encoded(KEY_ID), "accessKeySecret": encoded(SECRET + "\n")}
    elif source == "environment":
        env = {"ACCESS_KEY_ID": KEY_ID, "ACCESS_KEY_SECRET": SECRET}
    elif source == "token":
        rig.write("token-config", addon_token(cloud.issue()))
    elif source == "rrsa":
        env = {f"ALIBABA_CLOUD_{name}_ARN": "acs:ram::1:x/y" for name in ("ROLE", "OIDC_PROVIDER")}
        env["ALIBABA_CLOUD_OIDC_TOKEN_FILE"] = str(rig.write("oidc", OIDC_TOKEN))
    else:
        keys |= {"region": None, "vpcid": None}
    plugin = start_plugin("-v=10", config=cloud.config(**keys), env=env)
    plugin.ensure(NLB.service(), nodes)
    assert finds(plugin, nodes) and bool(cloud.metadata_calls) == (source == "role")

    # The cloud's answer to a bad signature repeats the request.
    cloud.keys = {name: ("another", token) for name, (_, token) in cloud.keys.items()}
    result = plugin.get_instances(nodes[:1], pb.PURPOSE_CHECK)["node-1"].result
    assert (result.outcome == pb.OUTCOME_FAILED) == (source not in ("rrsa", "role"))
    assert "MARKED" not in plugin.process.log + result.message + plugin.get_metrics()


def test_rotated_keys_are_picked_up(cloud, rig, plugin, start_plugin, nodes):
    cloud.keys = {"LTAInewkey": ("newsecret", "")}
    assert not finds(plugin, nodes)
    rig.write("alibaba.json", cloud.config(accessKeyID="LTAInewkey", accessKeySecret="newsecret"))
    eventually(lambda: finds(plugin, nodes))

    rig.write("token-config", '{"keyring": "MARKEDshort", "access.key.id": "MARKED=="}')
    plugin = start_plugin()
    message = plugin.get_instances(nodes[:1])["node-1"].result.message
    assert "token-config: not an addon token" in message and "MARKED" not in message
    rig.write("token-config", addon_token(cloud.issue()))
    eventually(lambda: finds(plugin, nodes))
