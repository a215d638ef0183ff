"""Several Services on one load balancer."""

import pytest

from clouds.core.checks import check_dry_run, no_writes
from clouds.openstack.rigging import INTERNAL, PREFIX, name_of, service

ID = PREFIX + "load-balancer-id"


def sharer(owner, name, number, **annotations):
    return service({ID: owner.annotations[ID], **annotations}, name, ports=[number])


@pytest.mark.parametrize("owner_first", [True, False])
def test_the_last_user_deletes_it(cloud, ccm, owner_first):
    empty, web = cloud.snapshot(), service()
    address = ccm.ensure(web).ingress
    api = sharer(web, "api", 443)
    assert check_dry_run(cloud, ccm.ensuring(api)).ingress == address
    with no_writes(cloud):
        ccm.ensure(web)
        ccm.ensure(api)

    first, last = (web, api) if owner_first else (api, web)
    check_dry_run(cloud, ccm.deleting(first))
    assert list(ccm.balancer()["listeners"]) == [f"TCP:{last.ports[0].port}"]
    assert name_of(first.name) not in ccm.balancer()["tags"]
    assert not ccm.driver.get_load_balancer(first).exists
    with no_writes(cloud):
        assert ccm.ensure(last).ingress == address
    ccm.delete(last)
    assert cloud.snapshot() == empty


def test_what_may_not_share_changes_nothing(cloud, ccm):
    web, inside = service({"x-forwarded-for": "true"}), service({INTERNAL: "true"}, "inside")
    ccm.ensure(web)
    ccm.ensure(inside)

    def refused(other, message):
        with no_writes(cloud):
            assert message in ccm.failure(other).message
            ccm.delete(other)
        assert ID in other.annotations

    refused(sharer(web, "api", 80), "port 80 of load balancer")
    refused(sharer(web, "api", 81, **{INTERNAL: "true"}), "the Service is internal")
    refused(sharer(inside, "api", 81), "only its owner may attach one")
    ccm.ensure(sharer(web, "second", 81))
    refused(sharer(web, "third", 82), "max-shared-lb is 2")


def test_concurrent_sharers_take_turns(cloud, account, start):
    ccm, web = start("max-shared-lb = 9"), service()
    ccm.ensure(web)
    cloud.octavia.delay = 2
    others = [sharer(web, f"api-{each}", 81 + each) for each in range(4)]
    while not all(each.done for each in ccm.driver.ensure_all(others, account.nodes())):
        assert len(cloud.calls) < 2000
    assert len(ccm.balancer()["listeners"]) == 5 and len(ccm.balancer()["tags"]) == 6


def test_a_load_balancer_made_by_hand_outlives_its_users(cloud, account, ccm):
    made = cloud.octavia.create(
        "loadbalancer", {"name": "ours", "vip_subnet_id": account.subnet["id"]}
    )
    cloud.octavia.tick(made)
    cloud.octavia.create(
        "listener", {"loadbalancer_id": made["id"], "protocol": "TCP", "protocol_port": 22}
    )
    cloud.neutron.create(
        "floatingip", {"floating_network_id": account.public["id"], "port_id": made["vip_port_id"]}
    )
    before, web = cloud.snapshot(), service({ID: made["id"]})
    ccm.ensure(web)
    assert len(cloud.snapshot()["balancers"]["ours"]["listeners"]) == 2
    ccm.delete(web)
    assert cloud.snapshot() == before


def test_a_service_that_moved_to_another_takes_its_own_along(cloud, ccm):
    web, api = service(), service(name="api", ports=[443])
    ccm.ensure(web)
    before = cloud.snapshot()
    ccm.ensure(api)
    api.annotations[ID] = web.annotations[ID]
    ccm.ensure(api)
    ccm.delete(api)
    assert cloud.snapshot() == before
