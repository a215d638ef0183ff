"""Microsoft's SDK against the simulator, so that it is not only what the plugin expects."""

import pytest
from azure.core.exceptions import HttpResponseError
from azure.core.pipeline.policies import HeadersPolicy
from azure.mgmt.compute import ComputeManagementClient
from azure.mgmt.network import NetworkManagementClient

from clouds.azure import contract, view
from clouds.azure.account import SECURITY_GROUP, security_rule
from clouds.azure.plugin import service
from clouds.azure.scenarios import SCENARIOS, seed
from clouds.azure.store import GROUP, REGION, SUBSCRIPTION, ArmError, compute_id, kind_of
from clouds.core.simulator import ContractError
from upstream.loopback import check_endpoints


def client(kind, azure, token=None):
    """It gets a ready token and no credential, so it has no other address to call."""
    check_endpoints(["base_url"], {"base_url": azure.url})
    bearer = HeadersPolicy({"Authorization": f"Bearer {token or azure.identity.issue()}"})
    options = {"authentication_policy": bearer, "polling_interval": 0, "use_env_settings": False}
    return kind(object(), SUBSCRIPTION, base_url=azure.url, **options)


def code_of(action):
    with pytest.raises(HttpResponseError) as refusal:
        action()
    return refusal.value.status_code, refusal.value.error.code


def test_the_network_client_writes_polls_and_is_refused(azure, nodes, plugin):
    ips = client(NetworkManagementClient, azure).public_ip_addresses
    azure.operation_seconds = 0.05
    made = ips.begin_create_or_update(GROUP, "ip", {"location": REGION}).result()
    assert made.ip_address.startswith("198.1")
    ips.begin_create_or_update(GROUP, "ip", made).result()
    stale = {"If-Match": made.etag}
    assert code_of(lambda: ips.begin_delete(GROUP, "ip", headers=stale)) == (
        412,
        "PreconditionFailed",
    )
    ips.begin_delete(GROUP, "ip").result()
    assert code_of(lambda: ips.get(GROUP, "ip")) == (404, "ResourceNotFound")

    azure.operation_seconds = 0
    plugin.ensure(service(), nodes)
    (ours,) = ips.list(GROUP)
    assert (
        code_of(lambda: ips.begin_delete(GROUP, ours.name))[1] == "PublicIPAddressCannotBeDeleted"
    )
    balancer = client(NetworkManagementClient, azure).load_balancers.get(GROUP, "kubernetes")
    assert ours.ip_configuration.id == balancer.frontend_ip_configurations[0].id
    assert len(balancer.backend_address_pools[0].backend_ip_configurations) == 4
    stranger = client(NetworkManagementClient, azure, "forged").load_balancers
    assert code_of(lambda: stranger.get(GROUP, "kubernetes"))[0] == 401


def test_the_compute_client_pages_and_expands(azure):
    for number in range(100, 250):
        azure.account.add_instance(compute_id("virtualMachineScaleSets/pool"), number)
    compute = client(ComputeManagementClient, azure)
    instances = list(
        compute.virtual_machine_scale_set_vms.list(GROUP, "pool", expand="instanceView")
    )
    assert (len(instances), len(azure.calls)) == (151, 2)
    assert instances[-1].instance_view.statuses[0].code == "PowerState/running"
    assert compute.virtual_machines.get(GROUP, "plain-0").instance_view is None


def test_replies_fit_the_models_and_a_wrong_body_does_not(azure, nodes, plugin):
    seed(azure.account)
    plugin.ensure_all(SCENARIOS["internal"].services, nodes)
    plugin.ensure(service(), nodes)
    for key in azure.store.resources:
        contract.check(kind_of(key), azure.read(key, expand=True))
    for probe in ({"intervalInSecond": 5}, {"port": "80"}, {"protocol": "Grpc"}):
        with pytest.raises(ContractError):
            contract.check("loadbalancers", {"properties": {"probes": [{"properties": probe}]}})


def test_the_servers_rules(azure, nodes, plugin):
    plugin.ensure(service(ports=[80, 81]), nodes)

    def refusal(resource_id, array, change):
        body = azure.read(resource_id)
        change(body["properties"][array])
        with pytest.raises(ArmError) as refused:
            azure.apply(resource_id, body)
        return refused.value.code

    def first(**values):
        return lambda listed: listed[0]["properties"].update(values)

    cases = {
        "InvalidResourceReference": ("probes", list.pop),
        "ProbeIntervalIsOutOfRange": ("probes", first(intervalInSeconds=4)),
        "ProbeRequestPathIsInvalid": ("probes", first(requestPath="/")),
        "PortsMustMatch": ("loadBalancingRules", first(backendPort=1)),
        "RulesUseSameFrontendPortAndProtocol": (
            "loadBalancingRules",
            first(frontendPort=81, backendPort=81),
        ),
        "PublicIPReferencedByMultipleIPConfigs": (
            "frontendIPConfigurations",
            lambda listed: listed.append({**listed[0], "name": "twin"}),
        ),
    }
    assert [refusal(view.PUBLIC, *case) for case in cases.values()] == list(cases)
    twin = security_rule("twin", 100, "1")
    assert (
        refusal(SECURITY_GROUP, "securityRules", lambda rules: rules.append(twin))
        == "SecurityRuleConflict"
    )
    with pytest.raises(ArmError, match="is in use by"):
        azure.apply(view.PUBLIC, None)
