"""Keystone, the catalogue and TLS."""

import datetime
import ssl

import pytest

from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply, Server
from clouds.openstack import keystone as k
from clouds.openstack.rigging import service
from clouds.openstack.store import PROJECT
from harness import eventually
from harness.certificates import Authority
from harness.stubs import pb

PASSWORD = f'password = "{k.PASSWORD}"'
SECRET = f"application-credential-secret = {k.CREDENTIAL_SECRET}"
LOGIN = "POST auth/tokens"


def look_up(ccm):
    node = ccm.cloud.account.nodes()[0]
    return ccm.driver.get_instances([node], pb.PURPOSE_CHECK)[node.name]


def works(ccm):
    return look_up(ccm).state == pb.INSTANCE_STATE_RUNNING


@pytest.mark.parametrize(
    ("lines", "scope"),
    [
        (
            [f"user-id = {k.USER_ID}", PASSWORD, f"tenant-id = {PROJECT}"],
            {"project": {"id": PROJECT}},
        ),
        (
            [
                f"username = {k.USER_NAME}",
                PASSWORD,
                f"tenant-name = {k.PROJECT_NAME}",
                f"domain-name = {k.DOMAIN_NAME}",
            ],
            {"project": {"name": k.PROJECT_NAME, "domain": {"name": k.DOMAIN_NAME}}},
        ),
        (
            [
                f"username = {k.USER_NAME}",
                PASSWORD,
                f"user-domain-id = {k.DOMAIN_ID}",
                "domain-name = wrong",
            ],
            None,
        ),
        (
            [
                f"trust-id = {k.TRUST_ID}",
                "username = x",
                f"trustee-id = {k.USER_ID}",
                f"trustee-{PASSWORD}",
            ],
            {"OS-TRUST:trust": {"id": k.TRUST_ID}},
        ),
        (
            [f"application-credential-id = {k.CREDENTIAL_ID}", SECRET, f"tenant-id = {PROJECT}"],
            None,
        ),
        (
            [
                f"application-credential-name = {k.CREDENTIAL_NAME}",
                SECRET,
                f"user-id = {k.USER_ID}",
            ],
            None,
        ),
    ],
    ids=["ids", "names", "user-domain", "trust", "credential", "credential-by-name"],
)
def test_each_way_to_log_in(cloud, start, lines, scope):
    ccm = start(config=cloud.config(credentials="\n".join(lines)))
    assert works(ccm) and works(ccm)
    (login,) = cloud.calls_to(LOGIN)
    assert login.params["body"]["auth"].get("scope") == scope


@pytest.mark.parametrize("scope", ["", f"tenant-id = {PROJECT}"])
def test_a_token_works_until_it_expires(cloud, start, scope):
    ccm = start(config=cloud.config(credentials=f"token = {cloud.keystone.issue()}\n{scope}"))
    assert works(ccm)
    cloud.keystone.tokens.clear()
    result = look_up(ccm).result
    assert result.failure_kind == pb.FAILURE_KIND_DENIED
    assert "cannot be renewed" in result.message


def test_an_expired_token_is_renewed_once_for_all(cloud, ccm):
    assert works(ccm)
    cloud.keystone.tokens.clear()
    found = ccm.driver.get_instances(cloud.account.nodes())
    assert {each.state for each in found.values()} == {pb.INSTANCE_STATE_RUNNING}
    assert len(cloud.calls_to(LOGIN)) == 2


def test_a_token_is_renewed_before_it_expires(cloud, ccm):
    cloud.keystone.lifetime = datetime.timedelta(seconds=1)
    cloud.keystone.check = lambda token: None
    eventually(lambda: works(ccm) and len(cloud.calls_to(LOGIN)) > 1)


def test_rotated_passwords_are_picked_up(cloud, rig, start):
    def write_clouds():
        auth = f"{{user_id: {k.USER_ID}, password: '{cloud.keystone.password}'}}"
        return rig.write("clouds.yaml", f"clouds: {{only: {{auth: {auth}}}}}")

    from_yaml = start(
        config=cloud.config(credentials=f"use-clouds\nclouds-file = {write_clouds()}")
    )
    from_conf = start(config=cloud.config(credentials=f"user-id = {k.USER_ID}\n{PASSWORD}"))
    assert works(from_yaml) and works(from_conf)
    cloud.keystone.password = "the-next-one"
    cloud.keystone.tokens.clear()
    assert "logging in with a password" in look_up(from_yaml).result.message
    write_clouds()
    for path in rig.folder.glob("*.conf"):
        path.write_text(path.read_text().replace(k.PASSWORD, "the-next-one"))
    eventually(lambda: works(from_yaml) and works(from_conf))


@pytest.mark.parametrize("ending", ["", "/", "/v2.0", "/v3/"])
def test_version_three_is_found(cloud, start, ending):
    assert works(start(config=cloud.config().replace("/identity/v3", f"/identity{ending}")))


def test_version_two_alone_is_refused(cloud, start):
    cloud.canned["GET versions"] = Reply(300, b'{"versions": {"values": [{"id": "v2.0"}]}}')
    ccm = start(config=cloud.config().replace("/v3", "/v2.0"))
    assert "v2.0 is not supported" in look_up(ccm).result.message


def test_endpoints_come_from_the_catalogue(cloud, start):
    cloud.keystone.paths |= {"network": "network/v2.0/", "load-balancer": "load-balancer/v2"}
    config = cloud.config().replace("region", "os-endpoint-type = internal\nregion")
    start(config=config, args=["--user-agent=acme/1"]).ensure(service())
    requests = [call.request for call in cloud.calls if call.service != "identity"]
    assert all(each.path.startswith("/internal/") for each in requests)
    assert all(each.headers["user-agent"].startswith("acme/1 hawser/") for each in requests)


def test_without_octavia_only_load_balancers_fail(cloud, ccm):
    del cloud.keystone.paths["load-balancer"]
    assert "no public endpoint of type load-balancer" in ccm.failure(service()).message
    assert works(ccm)


def test_a_private_authority_and_a_client_certificate(cloud, rig, start):
    authority = Authority(rig.folder / "pki")
    own, client = authority.issue("openstack"), authority.issue("plugin")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.certificate)
    context.load_cert_chain(own.certificate, own.key)
    context.verify_mode = ssl.CERT_REQUIRED
    server = Server(cloud.server.handler, context)
    cloud.keystone.url = server.url
    trust, pair = (
        f"ca-file = {authority.certificate}",
        f"cert-file = {client.certificate}\nkey-file = {client.key}",
    )
    try:
        for lines, expected in [
            ([trust, pair], True),
            (["tls-insecure = true", pair], True),
            (["tls-insecure = yes", pair], False),
            ([trust], False),
        ]:
            assert works(start("[Global]", *lines)) == expected, lines
    finally:
        server.close()


def test_no_secret_reaches_a_log_or_a_result(cloud, start):
    keys = ["trustee-password", "token", "application-credential-secret"]
    lines = [f"user-id = {k.USER_ID}", PASSWORD, *(f"{key} = s3cret-{key}" for key in keys)]
    ccm = start(config=cloud.config(credentials="\n".join(lines)), args=["-v=10"])
    ccm.ensure(service())
    (token,) = cloud.keystone.tokens
    echo = f'{{"error": {{"code": 400, "message": "{k.PASSWORD} {token} s3cret-token"}}}}'
    cloud.canned["GET servers/{id}"] = Reply(400, echo.encode())
    said = str(look_up(ccm))
    cloud.keystone.tokens.clear()
    cloud.inject(Fault(Failure.DENIED, action=LOGIN, times=None))
    said += str(ccm.failure(service())) + ccm.driver.get_metrics() + ccm.driver.process.log
    assert "[redacted]" in said and "Sent a cloud request" in said
    assert "s3cret" not in said and token not in said
