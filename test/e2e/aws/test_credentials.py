"""The credential chain. The simulator checks every signature with botocore's signer."""

import ssl
from contextlib import closing

import pytest

from clouds.aws.identity import signed_by
from clouds.aws.simulator import PLUGIN_KEYS
from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Server
from harness import eventually
from harness.certificates import Authority
from harness.stubs import pb

NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}


@pytest.fixture
def ask(account):
    """Makes one EC2 call through the plugin, and returns its result."""
    node = account.nodes[0]
    return lambda plugin: plugin.get_instances([node], pb.PURPOSE_CHECK)[node.name].result


@pytest.fixture
def key_in_use(aws, ask):
    def key(plugin):
        result = ask(plugin)
        assert result.outcome == pb.OUTCOME_DONE, result
        return signed_by(aws.calls[-1])["key"]

    return key


def profile(name, keys):
    return f"[{name}]\naws_access_key_id = {keys.access_key}\naws_secret_access_key={keys.secret}\n"


def web_identity(aws, rig, token):
    role = aws.identity.add_role("hawser")
    role.web_identity_tokens.add(token)
    file = rig.write("token", token + "\n")
    return role, {"AWS_WEB_IDENTITY_TOKEN_FILE": str(file), "AWS_ROLE_ARN": role.arn}


def test_the_first_source_that_is_configured_wins(
    aws, rig, start_plugin, key_in_use, imds, container
):
    in_file = aws.identity.issue()
    role, web = web_identity(aws, rig, "first-token")
    file = rig.write("credentials", profile("default", in_file))
    chain = [
        (imds.environment(), lambda: imds.issued[0]),
        (container.environment(), lambda: container.issued[0]),
        ({"AWS_SHARED_CREDENTIALS_FILE": str(file)}, lambda: in_file),
        (web, lambda: role.sessions[0]),
        (PLUGIN_KEYS.environment(), lambda: PLUGIN_KEYS),
    ]
    env = dict(NO_KEYS)
    for more, expected in chain:
        env |= more
        assert key_in_use(start_plugin(env=env)) == expected().access_key


def test_keys_with_a_session_token_and_a_stray_newline(aws, start_plugin, key_in_use):
    keys = aws.identity.issue(lifetime=3600)
    env = {name: f"{value}\n" for name, value in keys.environment().items()}
    assert key_in_use(start_plugin(env=env)) == keys.access_key


def test_a_source_that_fails_does_not_fall_through(aws, rig, start_plugin, ask, imds):
    role, web = web_identity(aws, rig, "first-token")
    role.web_identity_tokens.clear()
    result = ask(start_plugin(env=NO_KEYS | web | imds.environment()))
    assert result.failure_kind == pb.FAILURE_KIND_DENIED
    assert all(part in result.message for part in ("InvalidIdentityToken", role.arn))
    assert imds.requests == []


def test_with_no_source_the_calls_say_so(aws, start_plugin, ask):
    result = ask(start_plugin(env=NO_KEYS))
    assert result.failure_kind == pb.FAILURE_KIND_DENIED
    assert "there are no keys" in result.message
    assert aws.calls == []


def test_a_rotated_web_identity_token_is_read_when_the_session_ends(
    aws, rig, start_plugin, key_in_use
):
    role, web = web_identity(aws, rig, "first-token")
    plugin = start_plugin(env=NO_KEYS | web | {"AWS_ROLE_SESSION_NAME": "ccm"})
    assert key_in_use(plugin) == key_in_use(plugin)
    (call,) = aws.calls_to("AssumeRoleWithWebIdentity")
    assert call.params["RoleSessionName"] == "ccm"

    role.web_identity_tokens = {"second token&+="}
    rig.write("token", "second token&+=")
    role.sessions[0].expire()
    assert key_in_use(plugin) == role.sessions[1].access_key


def test_rotated_keys_are_followed_and_a_missing_file_changes_no_identity(
    aws, rig, start_plugin, key_in_use, imds
):
    old, new = aws.identity.issue(), aws.identity.issue()
    file = rig.write("credentials", profile("default", old))
    env = NO_KEYS | imds.environment() | {"AWS_SHARED_CREDENTIALS_FILE": str(file)}
    plugin = start_plugin(env=env)
    assert key_in_use(plugin) == old.access_key
    file.unlink()
    assert key_in_use(plugin) == old.access_key
    rig.write("credentials", profile("default", new).replace("\n", "\r\n").encode("utf-8-sig"))
    assert key_in_use(plugin) == new.access_key
    assert imds.requests == []


def test_a_profile_assumes_its_role(aws, rig, start_plugin, key_in_use):
    role = aws.identity.add_role("from-profile")
    role.external_id = "agreed"
    base = aws.identity.issue_for_assuming_roles()
    config = f"""[profile ccm]
role_arn = {role.arn}
source_profile = base
external_id = agreed
duration_seconds = 1800
"""
    env = {
        "AWS_PROFILE": "ccm",
        "AWS_CONFIG_FILE": str(rig.write("config", config)),
        "AWS_SHARED_CREDENTIALS_FILE": str(rig.write("credentials", profile("base", base))),
    }
    assert key_in_use(start_plugin(env=NO_KEYS | env)) == role.sessions[0].access_key
    assert aws.calls_to("AssumeRole")[0].params["DurationSeconds"] == 1800


def test_role_arn_is_assumed_once_with_its_source_headers(aws, start_plugin, key_in_use):
    role = aws.identity.add_role("ccm", account_id="210987654321")
    source = "arn:aws:eks:us-east-1:123456789012:cluster/c1"
    plugin = start_plugin(
        f"RoleARN = {role.arn}",
        f"SourceARN = {source}",
        env=aws.identity.issue_for_assuming_roles().environment(),
    )
    assert key_in_use(plugin) == key_in_use(plugin) == role.sessions[0].access_key
    (call,) = aws.calls_to("AssumeRole")
    assert call.request.headers["x-amz-source-account"] == "210987654321"
    assert call.request.headers["x-amz-source-arn"] == source


def test_the_container_token_file_is_read_each_time(rig, start_plugin, key_in_use, container):
    file = rig.write("authorization", container.authorization)
    env = container.environment() | {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(file)}
    plugin = start_plugin(env=NO_KEYS | env)
    assert key_in_use(plugin) == container.issued[0].access_key

    container.authorization = "rotated-token"
    rig.write("authorization", "rotated-token\n")
    container.issued[0].expire()
    assert key_in_use(plugin) == container.issued[1].access_key


def test_credentials_are_renewed_before_aws_refuses_them(aws, start_plugin, ask, container):
    container.lifetime = 4
    plugin = start_plugin(env=NO_KEYS | container.environment())
    eventually(lambda: ask(plugin).outcome == pb.OUTCOME_DONE)
    container.lifetime = 3600
    first = container.issued[-1]
    first.expires = None  # Only the plugin's own clock can now make it renew.
    eventually(lambda: ask(plugin) and signed_by(aws.calls[-1])["key"] != first.access_key)


@pytest.mark.parametrize(
    ("token_status", "v1_disabled", "works"),
    [(200, "true", True), (403, None, True), (403, "true", False), (400, None, False)],
)
def test_imds_v1_is_only_a_fallback(start_plugin, ask, imds, token_status, v1_disabled, works):
    imds.token_status = token_status
    env = NO_KEYS | imds.environment() | {"AWS_EC2_METADATA_V1_DISABLED": v1_disabled}
    assert (ask(start_plugin(env=env)).outcome == pb.OUTCOME_DONE) == works
    assert any(request.method == "GET" for request in imds.requests) == works


@pytest.mark.full
@pytest.mark.parametrize("v1_disabled", [None, "true"])
def test_a_token_that_never_comes(start_plugin, ask, imds, v1_disabled):
    imds.token_lost = True
    env = NO_KEYS | imds.environment() | {"AWS_EC2_METADATA_V1_DISABLED": v1_disabled}
    result = ask(start_plugin(env=env))
    if v1_disabled:
        assert "hop limit" in result.message
        assert {request.method for request in imds.requests} == {"PUT"}
    else:
        assert result.outcome == pb.OUTCOME_DONE, result
        assert len(imds.issued) == 1


def test_an_endpoint_must_have_a_certificate_from_the_ca_bundle(aws, tmp_path, start_plugin, ask):
    ours, other = Authority(tmp_path, "ours"), Authority(tmp_path, "other")
    pair = ours.issue("ec2")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pair.certificate, pair.key)
    with closing(Server(aws.server.handler, tls)) as server:

        def result_with(bundle):
            return ask(start_plugin(env={"AWS_ENDPOINT_URL": server.url, "AWS_CA_BUNDLE": bundle}))

        for bundle in (None, str(other.certificate)):
            assert "certificate" in result_with(bundle).message
        assert aws.calls == []
        assert result_with(str(ours.certificate)).outcome == pb.OUTCOME_DONE


def test_a_redirect_from_the_container_endpoint_is_not_followed(start_plugin, ask, container, imds):
    container.broken = Reply(302, headers={"Location": imds.url})
    assert ask(start_plugin(env=NO_KEYS | container.environment())).outcome == pb.OUTCOME_FAILED
    assert imds.requests == []


def test_no_secret_reaches_the_log_a_result_or_a_metric(aws, start_plugin, ask, container):
    role = aws.identity.add_role("ccm")
    aws.identity.policy = {
        "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}],
    }
    env = NO_KEYS | container.environment()
    plugin = start_plugin(f"RoleARN = {role.arn}", env=env, args=["-v=10"])
    assert ask(plugin).outcome == pb.OUTCOME_DONE
    # AWS repeats the request, token and all, when a signature is wrong.
    aws.inject(Fault(Failure.REJECTED, code=role.sessions[0].token))
    result = ask(plugin)
    assert "[redacted]" in result.message

    seen = plugin.process.log + str(result) + plugin.get_metrics()
    assert "sts:AssumeRole" in plugin.process.log
    keys = [container.issued[0], role.sessions[0]]
    secrets = [container.authorization, *(k.secret for k in keys), *(k.token for k in keys)]
    assert [secret for secret in secrets if secret in seen] == []
