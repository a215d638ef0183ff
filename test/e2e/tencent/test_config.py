"""The config and the credentials."""

import json

import pytest

from clouds.core.driver import Driver
from clouds.tencent import identity
from clouds.tencent.account import REGION, VPC
from e2e.tencent.objects import service
from harness import eventually
from harness.stubs import pb

VARIABLE = "TENCENTCLOUD_CLOUD_CONTROLLER_MANAGER_"
NO_KEY = {"secret_id": None, "secret_key": None}


def check_config(rig, text, env=None):
    path = rig.write("checked.json", text)
    return rig.run("hawser-tencent", "--check-config", f"--cloud-config={path}", env=env)


def sync(plugin, nodes):
    return plugin.ensure_once(service(), nodes)


@pytest.fixture
def oidc(rig):
    return {
        "TKE_PROVIDER_ID": "cls",
        "TKE_ROLE_ARN": identity.ROLE_ARN,
        "TKE_WEB_IDENTITY_TOKEN_FILE": str(rig.write("token", identity.WEB_TOKEN + "\n")),
    }


def test_a_config_as_people_save_it_reads_the_same(cloud, rig):
    text = cloud.config()
    clean = check_config(rig, text)
    assert clean.returncode == 0
    assert f"region: {REGION}\nvpc_id: {VPC}\n" in clean.log
    assert "marked" not in clean.log
    for variant in (
        "\ufeff" + text.replace("\n", "\r\n"),
        text.encode("utf-16"),
        json.dumps(cloud.settings(), indent="\t"),
        json.dumps({key.upper(): f" {value} " for key, value in cloud.settings().items()}),
        cloud.config(region=REGION.upper(), endpoint=cloud.url + "/"),
    ):
        assert check_config(rig, variant).log == clean.log
    assert cloud.calls == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"region": None}, f"region or {VARIABLE}REGION must be set"),
        ({"vpc_id": None, "vpcid": VPC}, 'unknown key "vpcid"'),
        ({"vpc_id": "12345"}, 'line 3: vpc_id: "12345" is not an id'),
        ({"region": "ap guangzhou"}, "is not a region"),
        ({"secret_id": ""}, "secret_id and secret_key must be set together"),
        ({"secret_id": "marked\nid"}, "must be ASCII with no spaces"),
        ({"endpoint": "http://user:marked@127.0.0.1"}, "endpoint must be https://HOST"),
        ({"root_domain": "example.com/../x"}, "is not a domain name"),
    ],
)
def test_a_bad_config_is_explained(cloud, rig, changes, cause):
    run = check_config(rig, cloud.config(**changes))
    assert run.returncode == 1
    assert "checked.json" in run.log
    assert cause in run.log
    assert "marked" not in run.log


def test_the_default_endpoints_and_a_partial_identity(rig):
    text = json.dumps({"region": REGION, "vpc_id": VPC})
    assert "https://PRODUCT.tencentcloudapi.com" in check_config(rig, text).log
    inside = check_config(rig, text, {VARIABLE + "ROOT_DOMAIN": "internal.example.com"})
    assert "https://PRODUCT.internal.example.com" in inside.log
    assert "must be set together" in check_config(rig, text, {"TKE_ROLE_ARN": "role"}).log


def test_upstreams_variables_are_enough(cloud, rig, nodes):
    settings = cloud.settings(cluster_route_table=None, cluster_id="blue")
    env = {VARIABLE + key.upper(): value + "\n" for key, value in settings.items()}
    plugin = Driver(rig.plugin("tencent", None, env=env))
    assert sync(plugin, nodes).done
    assert cloud.clb.only.tags["k8s-cluster-id"] == "blue"
    assert not plugin.description.capabilities.routes
    plugin.close()


def test_the_order_of_credentials(cloud, start_plugin, nodes, oidc):
    def variables(key_id):
        return {"TENCENTCLOUD_SECRET_ID": key_id, "TENCENTCLOUD_SECRET_KEY": identity.SECRET_KEY}

    assert sync(start_plugin(env=oidc | variables("AKIDwrong")), nodes).done
    assert sync(start_plugin(env=oidc | variables(identity.SECRET_ID), **NO_KEY), nodes).done
    assert cloud.identity.issued == 0


def test_a_rotated_key_is_picked_up_but_not_another_vpc(cloud, rig, start_plugin, nodes):
    plugin = start_plugin("-v=10")
    cloud.identity.keys = {"AKIDmarkedNew": identity.Key("markedNewSecret")}
    refused = sync(plugin, nodes).result
    assert refused.failure_kind == pb.FAILURE_KIND_DENIED
    assert "AuthFailure.SecretIdNotFound" in refused.message

    new = {"secret_id": "AKIDmarkedNew", "secret_key": "markedNewSecret"}
    rig.write("config.json", cloud.config(**new))
    eventually(lambda: sync(plugin, nodes).done)
    rig.write("config.json", cloud.config(**new, vpc_id="vpc-another1"))
    plugin.process.wait_for_log("restart the plugin to change")
    assert sync(plugin, nodes).done
    assert "marked" not in plugin.process.log + refused.message + plugin.get_metrics()


@pytest.mark.parametrize("source", ["oidc", "instance role"])
def test_a_temporary_key_is_renewed_when_it_expires(cloud, start_plugin, nodes, oidc, source):
    plugin = start_plugin("-v=10", env=oidc if source == "oidc" else None, **NO_KEY)
    assert sync(plugin, nodes).done
    assert cloud.identity.issued == 1
    cloud.identity.expire_tokens()
    assert sync(plugin, nodes).done
    assert cloud.identity.issued == 2
    assert bool(cloud.calls_to("AssumeRoleWithWebIdentity")) == (source == "oidc")

    cloud.identity.expire_tokens()
    cloud.identity.has_role, cloud.identity.web_token = False, "marked.new.token"
    refused = sync(plugin, nodes).result
    assert refused.failure_kind == pb.FAILURE_KIND_DENIED
    assert ("WebIdentityTokenError" if source == "oidc" else "instance's role") in refused.message
    assert "marked" not in plugin.process.log + refused.message


def test_the_identity_token_is_read_at_each_renewal(cloud, rig, start_plugin, nodes, oidc):
    plugin = start_plugin(env=oidc, **NO_KEY)
    assert sync(plugin, nodes).done
    cloud.identity.web_token = "marked.new.token"
    rig.write("token", cloud.identity.web_token)
    cloud.identity.expire_tokens()
    assert sync(plugin, nodes).done
