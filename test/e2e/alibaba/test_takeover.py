"""An account as upstream leaves it needs no write, and is what the plugin would have built."""

from clouds.core.checks import no_writes
from e2e.alibaba.predecessor import seed_clb, seed_nlb
from e2e.alibaba.world import CLB, NLB, PODS, pods, users_balancer


def test_takeover_writes_nothing_and_the_plugin_builds_the_same(cloud, plugin, nodes):
    reused, _ = users_balancer(cloud, CLB)
    services = cluster, local, eni, guest, nlb = [
        CLB.service(name="cluster"),
        CLB.service(name="local", external_traffic_policy="Local", endpoints=pods(11, 12, 21)),
        CLB.service(PODS, name="eni", endpoints=pods(11)),
        CLB.service({"id": reused, "force-override-listeners": "true"}, name="guest"),
        NLB.service(name="nlb", load_balancer_source_ranges=["192.0.2.0/24"]),
    ]
    everywhere = [(each, 100) for each in cloud.account.instances]
    seed_clb(cloud, "cluster", cluster.uid, 30080, everywhere)
    seed_clb(cloud, "local", local.uid, 30080, [("i-000001", 2), ("i-000002", 1)])
    seed_clb(cloud, "eni", eni.uid, 8080, [("eni-000001", 100, "10.1.1.1")])
    seed_clb(cloud, "guest", guest.uid, 30080, everywhere, reused)
    seed_nlb(cloud, "nlb", nlb.uid, 30080, "192.0.2.0/24")
    seeded = cloud.snapshot()

    with no_writes(cloud):
        assert all(
            answer.done and not answer.warnings for answer in plugin.ensure_all(services, nodes)
        )

    for each in services:
        plugin.delete(each)
    assert [len(each) for each in cloud.snapshot().values()] == [1, 1, 1, 0, 1]
    for each in services:
        plugin.ensure(each, nodes)
    assert cloud.snapshot() == seeded
