"""gce.conf and the credentials."""

import json

import grpc
import pytest

from clouds.core import objects
from clouds.gcp.identity import MARK, TOKEN_BODY, key_pair
from clouds.gcp.simulator import PROJECT, PROJECT_NUMBER, ZONES
from e2e.gcp.balancers import assert_serves, web
from harness import eventually
from harness.stubs import pb

KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
QUOTED_BODY = f"token-body = {json.dumps(TOKEN_BODY)}"


@pytest.fixture
def check_config(gcp, rig):
    def check(text, env=None):
        path = rig.write("gce.conf", text)
        return rig.run(
            "hawser-gce", f"--cloud-config={path}", "--check-config", env=gcp.environment(env)
        )

    yield check
    assert gcp.calls == gcp.identity.requests == []


def look_up(gcp, plugin):
    """Returns how the token of the plugin's request was got."""
    (found,) = plugin.get_instances(gcp.nodes[:1]).values()
    assert found.state == pb.INSTANCE_STATE_RUNNING, found
    return gcp.identity.bearer(gcp.calls[-1].request)


def test_a_config_as_people_save_it(gcp, check_config):
    lines = ["node-tags = a", "node-tags = b", f"token-url = {gcp.identity.url}/t", QUOTED_BODY]
    text = gcp.config(*lines)
    clean = check_config(text).log
    assert "node-tags" in clean
    assert MARK not in clean
    shouted = text.replace("[global]", "[Global] ; main").replace("node-tags =", "\tNODE-TAGS=  ")
    for saved in (
        b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode(),
        text.encode("utf-16"),
        shouted,
    ):
        assert check_config(saved).log == clean


def test_all_mistakes_are_reported_with_their_lines(check_config):
    mistakes = {
        "project-id = lab.": "is not a project's id",
        "local-zone = us-central1": "is not a zone",
        "node-tags = a,b": "for several, repeat the key",
        "multizone = perhaps": "true",
        "network-name = a/b": "/networks/NAME",
        "stack-type = both": "IPV4_IPV6",
        "token-url = none": "URL, or nil",
        "api-endpoint = compute": "must be an http",
    }
    run = check_config("\n".join(["[global]", *mistakes]))
    assert run.returncode == 1
    assert "gce.conf" in run.log
    reported = run.log.split("line ")[1:]
    for number, (line, cause) in enumerate(mistakes.items()):
        assert reported[number].startswith(f"{number + 2}: {line.split()[0]}")
        assert cause in reported[number]


def test_what_has_no_effect_is_a_warning(check_config):
    run = check_config("[global]\nnode-tag = a\n", {KEY_FILE: "/nowhere.json"})
    assert run.returncode == 0
    assert "node-tags" in run.log
    assert "without token-url = nil" in run.log


def test_the_metadata_server_fills_the_gaps_and_no_proxy_is_asked(gcp, start_plugin):
    config = "\n".join(["[global]", *gcp.endpoint_lines()])
    zone = gcp.identity.metadata.pop("instance/zone")
    # The simulator would report a request for the metadata server as a violation.
    plugin = start_plugin(config=config, env={"HTTP_PROXY": gcp.url, "NO_PROXY": gcp.url[7:]})
    with pytest.raises(grpc.RpcError, match="the config has no local-zone"):
        plugin.get_instances(gcp.nodes)
    gcp.identity.metadata["instance/zone"] = zone
    plugin.ensure(web("internal"), gcp.nodes)
    assert_serves(gcp, web("internal"), gcp.nodes)


def test_a_projects_number_becomes_its_id(gcp, start_plugin):
    plugin = start_plugin(f"project-id = {PROJECT_NUMBER}", "network-name = vpc")
    (found,) = plugin.get_instances([objects.node("node-0")]).values()
    assert found.provider_id == f"gce://{PROJECT}/{ZONES[0]}/node-0"


def test_the_config_is_reloaded_but_the_cluster_cannot_move(gcp, rig, plugin):
    rig.write("gce-0.conf", gcp.config("project-id = other"))
    plugin.process.wait_for_log("restart the plugin to change project-id")
    rig.write("gce-0.conf", gcp.config("regional = false"))
    by_name = [objects.node("node-1")]
    eventually(lambda: plugin.get_instances(by_name)["node-1"].state == pb.INSTANCE_STATE_NOT_FOUND)


def key_files(identity, rig):
    """By the way in which the token must have been got."""
    from_file = identity.external_account(
        file=str(rig.write("subject", identity.subject_token + "\n"))
    )
    from_url = identity.external_account(
        url=f"{identity.url}/subject",
        headers={"X-Key": f"{MARK}-header"},
        format={"type": "json", "subject_token_field_name": "id_token"},
    )
    impersonated = {
        "type": "impersonated_service_account",
        "source_credentials": identity.authorized_user(),
    }
    return {
        "service_account": identity.service_account(),
        "self-signed": identity.service_account() | {"universe_domain": "example.com"},
        "authorized_user": identity.authorized_user(),
        "external_account": from_file,
        "impersonation by external_account": from_url | identity.impersonation(),
        "impersonation by authorized_user": impersonated | identity.impersonation(),
    }


def test_each_source_of_tokens_works_and_keeps_its_secrets(gcp, rig, start_plugin):
    plugins = {
        "metadata": start_plugin("token-url = nil", args=["-v=10"]),
        "token-url by metadata": start_plugin(
            f"token-url = {gcp.identity.url}/cluster-token", QUOTED_BODY, args=["-v=10"]
        ),
    }
    for how, content in key_files(gcp.identity, rig).items():
        env = {KEY_FILE: str(rig.write(f"{how}.json", "\ufeff" + json.dumps(content)))}
        plugins[how] = start_plugin("token-url = nil", env=env, args=["-v=10"])
    for how, plugin in plugins.items():
        assert look_up(gcp, plugin) == how
        asked = len(gcp.identity.requests)
        look_up(gcp, plugin)
        assert len(gcp.identity.requests) == asked
        # A token that is refused is renewed inside the call.
        gcp.identity.tokens.clear()
        assert look_up(gcp, plugin) == how
        shown = plugin.process.log + plugin.get_metrics()
        assert "Sent a cloud request" in shown
        assert not any(secret in shown for secret in (MARK, key_pair()[0].splitlines()[1], "eyJ"))


def test_a_key_is_replaced_while_the_plugin_runs(gcp, rig, start_plugin):
    (rig.folder / ".config/gcloud").mkdir(parents=True)
    name = ".config/gcloud/application_default_credentials.json"
    rig.write(name, json.dumps(gcp.identity.service_account("revoked")))
    plugin = start_plugin("token-url = nil", env={"HOME": str(rig.folder)})
    (refused,) = plugin.get_instances(gcp.nodes[:1]).values()
    assert refused.result.failure_kind == pb.FAILURE_KIND_DENIED
    assert "invalid_grant" in refused.result.message
    rig.write(name, json.dumps(gcp.identity.service_account()))
    assert look_up(gcp, plugin) == "service_account"


def test_a_bad_key_file_is_refused_at_the_start(gcp, rig, check_config):
    identity = gcp.identity
    for content, message in (
        ({"type": "gdch_service_account"}, '"gdch_service_account" is not implemented'),
        (identity.external_account(environment_id="aws1"), "the AWS credential source is not"),
        (identity.external_account(executable={}), "the executable credential source is not"),
        (identity.service_account() | {"private_key": f"{MARK}-key"}, "private_key is not"),
        (identity.authorized_user() | {"client_id": 7}, "client_id is missing"),
        ([MARK], "type is missing"),
    ):
        env = {KEY_FILE: str(rig.write("key.json", json.dumps(content)))}
        run = check_config(gcp.config("token-url = nil"), env)
        assert run.returncode == 1
        assert "key.json: " in run.log
        assert message in run.log
        assert MARK not in run.log
