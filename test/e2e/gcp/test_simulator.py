"""Google's own libraries against the simulator."""

import json

import google.auth.exceptions
import google.auth.transport.requests
import httplib2
import pytest
import requests
from google.auth import identity_pool
from google.oauth2 import service_account
from googleapiclient.discovery import build_from_document
from googleapiclient.errors import HttpError

from clouds.core.server import Request
from clouds.core.simulator import ContractError
from clouds.gcp import discovery
from clouds.gcp.identity import SCOPE, key_pair
from clouds.gcp.simulator import PROJECT, REGION, ZONES

HERE = {"project": PROJECT, "region": REGION}


@pytest.fixture
def compute(gcp):
    """It is given no credentials object, so it looks for none and calls only the simulator."""
    token = gcp.identity.issue("test")

    class Http(httplib2.Http):
        def request(self, uri, method="GET", body=None, headers=None, **options):
            assert uri.startswith(f"{gcp.url}/")
            headers = {**(headers or {}), "Authorization": f"Bearer {token}"}
            return super().request(uri, method, body, headers, **options)

    options = {"api_endpoint": gcp.url + discovery.BASE_PATH}
    with build_from_document(
        discovery.document(), http=Http(proxy_info=None), client_options=options
    ) as client:
        yield client


def test_the_client_builds_a_load_balancer_and_meets_the_rules(gcp, compute):
    def run(request):
        name = request.execute()["name"]
        return compute.regionOperations().wait(operation=name, **HERE).execute()

    def refusal(request):
        with pytest.raises(HttpError) as caught:
            request.execute()
        return caught.value.status_code, caught.value.error_details[0]["reason"]

    pools, rules, addresses = compute.targetPools(), compute.forwardingRules(), compute.addresses()
    pool = {"name": "p", "instances": [f"zones/{ZONES[0]}/instances/node-0"]}
    target = run(pools.insert(body=pool, **HERE))["targetLink"]
    rule = {"name": "r", "IPProtocol": "TCP", "portRange": "80", "target": target}
    run(rules.insert(body=rule, **HERE))
    address = rules.get(forwardingRule="r", **HERE).execute()["IPAddress"]

    assert refusal(pools.insert(body=pool, **HERE)) == (409, "alreadyExists")
    assert refusal(pools.insert(body={"name": "P"}, **HERE)) == (400, "invalid")
    assert refusal(pools.delete(targetPool="p", **HERE)) == (400, "resourceInUseByAnotherResource")
    gcp.errors_in_operations = True
    assert run(pools.delete(targetPool="p", **HERE))["httpErrorStatusCode"] == 400

    run(addresses.insert(body={"name": "a", "address": address}, **HERE))
    assert addresses.get(address="a", **HERE).execute()["status"] == "IN_USE"
    run(addresses.delete(address="a", **HERE))
    run(rules.delete(forwardingRule="r", **HERE))
    assert refusal(rules.get(forwardingRule="r", **HERE)) == (404, "notFound")
    assert "error" in run(rules.insert(body=rule | {"IPAddress": address}, **HERE))


def test_the_client_follows_pages(compute):
    zones, names = compute.zones(), []
    request = zones.list(project=PROJECT, filter=f"region eq .*/{REGION}", maxResults=2)
    while request:
        page = request.execute()
        names.append([zone["name"] for zone in page["items"]])
        request = zones.list_next(request, page)
    assert names == [ZONES[:2], ZONES[2:]]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("firewall", {}),
        ("firewalls?force=1", {}),
        ("firewalls", {"source": []}),
        ("firewalls", {"priority": "1"}),
        ("firewalls", {"direction": "IN"}),
    ],
)
def test_a_request_must_fit_the_discovery_document(path, body):
    with pytest.raises(ContractError):
        discovery.parse(
            Request("POST", f"/compute/v1/projects/p/global/{path}", {}, json.dumps(body).encode())
        )


def test_google_auth_gets_tokens_as_the_plugin_does(gcp, rig):
    class Session(requests.Session):
        def request(self, method, url, **options):
            assert url.startswith(f"{gcp.identity.url}/")
            return super().request(method, url, **options)

    def log_in(kind, info):
        with Session() as session:
            session.trust_env = False
            credentials = kind(info, scopes=[SCOPE])
            credentials.refresh(google.auth.transport.requests.Request(session))
        return gcp.identity.tokens[credentials.token]

    from_key, key = (
        service_account.Credentials.from_service_account_info,
        gcp.identity.service_account(),
    )
    assert log_in(from_key, key) == "service_account"
    with pytest.raises(google.auth.exceptions.RefreshError):
        log_in(from_key, key | {"private_key": key_pair("revoked")[0]})
    federated = gcp.identity.external_account(
        file=str(rig.write("subject", gcp.identity.subject_token))
    )
    assert log_in(identity_pool.Credentials.from_info, federated) == "external_account"
