"""azure.json and the credentials that it names."""

import datetime
import json
import time
from contextlib import closing

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from clouds.azure import identity
from clouds.azure.plugin import service
from clouds.core.driver import Driver
from clouds.core.faults import Failure, Fault
from harness import eventually
from harness.stubs import pb

APPLICATION = {"useManagedIdentityExtension": None, "aadClientId": identity.CLIENT}
BY_SECRET = {**APPLICATION, "aadClientSecret": identity.SECRET}


@pytest.fixture
def check(azure, rig):
    """Runs --check-config, which must call nothing."""

    def run(content, *args, env=None):
        path = rig.write("azure.json", content)
        done = rig.run("hawser-azure", "--check-config", f"--cloud-config={path}", *args, env=env)
        return done.wait(), done.log

    yield run
    assert (azure.calls, azure.identity.requests) == ([], [])


def look(azure, plugin):
    machine = azure.account.plain
    return plugin.get_instances([machine.node()], pb.PURPOSE_CHECK)[machine.name]


def test_a_file_as_people_save_it_reads_the_same(azure, check):
    settings = azure.settings(**BY_SECRET, tagsMap={"Team": "a"}, loadBalancerSku="basic")
    settings["routeUpdateIntervalInSeconds"] = 5  # JSON and YAML spell a tiny number differently.
    text = json.dumps(settings, indent=2)
    code, clean = check(text)
    assert code == 0
    assert "aadClientSecret = [redacted]\n" in clean
    assert "# credentials: client secret\n" in clean
    forms = {
        "BOM and CRLF": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "UTF-16 LE": text.encode("utf-16"),
        "UTF-16 BE": f"\ufeff{text}".encode("utf-16-be"),
        "tabs": json.dumps(settings, indent="\t"),
        "YAML": yaml.safe_dump(settings),
        "capitals": json.dumps({key.upper(): value for key, value in settings.items()}),
        "spaces": text.replace('"vnet"', '" vnet "'),
    }
    assert [name for name, form in forms.items() if check(form) != (0, clean)] == []


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"multipleStandardLoadBalancerConfigurations": [{"name": "a"}]}, "several Standard"),
        ({"serviceGatewayEnabled": True}, 'serviceGatewayEnabled: "true" is not supported'),
        ({"loadBalancerBackendPoolConfigurationType": "podIP"}, "one of: nodeIPConfiguration"),
        ({"loadBalancerSku": "basic", "disableOutboundSNAT": True}, "disableOutboundSNAT"),
        ({"vmType": "standard", "disableAvailabilitySetNodes": True}, "needs the vmType vmss"),
        ({"cloud": "AzureChina", "resourceManagerEndpoint": None}, "needs resourceManagerEndpoint"),
        ({"resourceManagerEndpoint": "http://arm.invalid"}, "must be an https URL"),
        ({"resourceGroup": "a/../b"}, "is not an Azure name"),
        ({"networkResourceTenantID": "other"}, "not supported with a managed identity"),
        (APPLICATION, "no credentials"),
        ({**APPLICATION, "aadMSIDataPlaneIdentityPath": "x"}, "aadMSIDataPlaneIdentityPath"),
        ({**APPLICATION, "aadClientCertPath": "azure.json"}, "does not hold a certificate"),
    ],
)
def test_refusals(azure, check, settings, words):
    code, output = check(azure.config(**settings))
    assert (code, words in output, "azure.json" in output) == (1, True, True), output


def test_all_mistakes_come_at_once(azure, check):
    code, output = check(azure.config(location=None, putVMSSVMBatchSize="x", loadBalancerSku="a"))
    assert code == 1
    for words in ("location is required", ": putVMSSVMBatchSize: ", "one of: standard, basic"):
        assert words in output


def test_upstreams_flags(azure, check):
    assert check(azure.config(), "--enable-dynamic-reloading")[0] == 0
    code, output = check(azure.config(), "--cloud-config-secret-name=x")
    assert (code, "mount it" in output) == (1, True)


@pytest.mark.parametrize(
    ("cloud", "hosts"),
    [
        (None, "management.azure.com, https://login.microsoftonline.com"),
        ("azurechinacloud", "management.chinacloudapi.cn, https://login.chinacloudapi.cn"),
        ("AzureUSGovernment", "management.usgovcloudapi.net, https://login.microsoftonline.us"),
    ],
)
def test_sovereign_clouds(azure, check, cloud, hosts):
    assert hosts in check(azure.config(cloud=cloud, resourceManagerEndpoint=None))[1]


def test_azure_stack_gets_its_endpoints_and_versions(azure, nodes, rig, start):
    endpoints = {"resourceManagerEndpoint": azure.url, "tokenAudience": identity.AUDIENCE}
    endpoints["activeDirectoryEndpoint"] = f"{azure.identity.url}/adfs/"
    env = {"AZURE_ENVIRONMENT_FILEPATH": str(rig.write("stack.json", json.dumps(endpoints)))}
    start(cloud="AzureStackCloud", env=env, **BY_SECRET).ensure(service(), nodes)
    assert [path for path, _ in azure.identity.requests] == ["/adfs/oauth2/token"]
    versions = {c.params["query"]["api-version"] for c in azure.calls if c.action != "poll"}
    assert versions == {"2018-11-01", "2017-12-01", "2019-07-01"}
    assert "zones" not in azure.calls_to("put publicipaddresses")[0].params["body"]


def test_a_cloud_that_the_endpoint_does_not_list_is_not_called(azure, start):
    assert "lists no usable endpoints" in look(azure, start(cloud="Private")).result.message
    assert azure.calls == []


@pytest.mark.parametrize(
    ("name", "hosted", "parameter"),
    [
        (identity.CLIENT, False, "client_id"),
        ("/subscriptions/s/id&x", False, "msi_res_id"),
        ("/SUBSCRIPTIONS/s/id", True, "mi_res_id"),
    ],
)
def test_managed_identity(azure, start, name, hosted, parameter):
    env = {"IDENTITY_ENDPOINT": f"{azure.identity.url}/msi", "IDENTITY_HEADER": identity.HEADER}
    plugin = start(userAssignedIdentityID=name, aadClientSecret="msi", env=env if hosted else {})
    assert look(azure, plugin).state == look(azure, plugin).state == pb.INSTANCE_STATE_RUNNING
    ((path, query),) = azure.identity.requests
    assert (path == "/msi", query[parameter]) == (hosted, name)


def test_workload_identity_follows_its_file_and_a_refused_token_is_renewed(azure, rig, start):
    path = rig.write("token", azure.identity.federated_token + "\n")
    plugin = start(
        env={"AZURE_FEDERATED_TOKEN_FILE": str(path), "AZURE_CLIENT_ID": identity.CLIENT}
    )
    assert look(azure, plugin).state == pb.INSTANCE_STATE_RUNNING
    azure.identity.federated_token += "2"
    rig.write("token", azure.identity.federated_token)
    for _ in range(2):
        azure.identity.tokens.clear()
        assert look(azure, plugin).state == pb.INSTANCE_STATE_RUNNING


@pytest.mark.parametrize("password", ["", f"{identity.MARK}-password"], ids=["pem", "pkcs12"])
def test_certificate(azure, rig, start, password):
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name.from_rfc4514_string("CN=test")
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now)
    certificate = azure.identity.certificate = builder.sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    content = certificate.public_bytes(pem) + key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    if password:
        lock = serialization.BestAvailableEncryption(password.encode())
        content = pkcs12.serialize_key_and_certificates(b"test", key, certificate, None, lock)
    path = str(rig.write("certificate", content))
    plugin = start("-v=10", **APPLICATION, aadClientCertPath=path, aadClientCertPassword=password)
    assert look(azure, plugin).state == pb.INSTANCE_STATE_RUNNING
    assert identity.MARK not in plugin.process.log


def test_the_network_may_be_in_another_tenant(azure, nodes, start):
    start(**BY_SECRET, networkResourceTenantID="other").ensure(service(), nodes)

    def tenants(action):
        headers = azure.calls_to(action)[0].request.headers
        tokens = (
            headers.get(name, "") for name in ("authorization", "x-ms-authorization-auxiliary")
        )
        return [azure.identity.tokens.get(each.removeprefix("Bearer ")) for each in tokens]

    assert tenants("put loadbalancers") == ["other", None]
    assert tenants("put virtualmachinescalesets") == [identity.TENANT, "other"]


def test_a_rotated_secret_is_picked_up_and_none_is_logged(azure, nodes, rig):
    path = rig.write("azure.json", azure.config(**BY_SECRET | {"aadClientSecret": identity.MARK}))
    with closing(Driver(rig.plugin("azure", path, "-v=10"))) as plugin:
        refused = look(azure, plugin).result
        assert refused.failure_kind == pb.FAILURE_KIND_DENIED
        assert "AADSTS7000215" in refused.message
        rig.write("azure.json", azure.config(**BY_SECRET))
        eventually(lambda: look(azure, plugin).state == pb.INSTANCE_STATE_RUNNING)
        plugin.ensure(service(), nodes)
        assert identity.MARK not in refused.message + plugin.process.log + plugin.get_metrics()


def test_the_rate_limit_makes_requests_wait(azure, start):
    plugin = start(
        cloudProviderRateLimit=True, cloudProviderRateLimitQPS=10, cloudProviderRateLimitBucket=1
    )
    began = time.monotonic()
    assert {look(azure, plugin).state for _ in range(6)} == {pb.INSTANCE_STATE_RUNNING}
    assert time.monotonic() - began >= 0.5


def test_backoff_sets_the_attempts_and_the_wait(azure, start):
    plugin = start(
        cloudProviderBackoff=True, cloudProviderBackoffRetries=2, cloudProviderBackoffDuration=1
    )
    azure.inject(Fault(Failure.SERVER_ERROR, times=None))
    began = time.monotonic()
    assert look(azure, plugin).result.failure_kind == pb.FAILURE_KIND_TRANSIENT
    assert (len(azure.calls), time.monotonic() - began >= 0.5) == (2, True)
