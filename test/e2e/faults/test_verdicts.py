"""Each check of ./dev test faults passes a sound record, and fails one with a single flaw."""

from dataclasses import replace

import pytest

from clouds.tencent.account import Instance
from clouds.tencent.clb import Balancer, Listener
from faults import convergence, growth, invariants
from faults.churn import FOREIGN_NODE, FOREIGN_ROUTES, Member
from faults.cloud import SERVICE_TAG
from faults.history import ApiWrite, BalancerLife, CloudWrite, History, Machine
from harness import CLEANUP_FINALIZER, SHUTDOWN_TAINT, node, service

ADDRESS, CIDR = "10.0.0.1", "10.244.1.0/24"


def api(at, replica, verb, resource, name, code=200, **after):
    return ApiWrite(at, at + 0.1, replica, verb, resource, name, code, **after)


def cloud(at, replica, action, *targets, uid=""):
    return CloudWrite(at, replica, action, frozenset(targets), uid)


def history_with(*more):
    """Replica a serves a Node and a Service. At 50 b takes over, and later cleans up after both."""
    records = [
        api(1, "a", "create", "leases", "lease", holder="first"),
        api(10, "a", "patch", "nodes", "n", addresses=(ADDRESS,)),
        api(11, "a", "patch", "nodes", "n", tainted=False),
        api(20, "a", "patch", "services", "web", uid="web-1", finalizer=True),
        cloud(21, "a", "CreateLoadBalancer", uid="web-1"),
        # A standby's offer to take over leaves the holder as it is.
        api(30, "b", "update", "leases", "lease", holder="first"),
        api(50, "b", "update", "leases", "lease", holder="second"),
        api(61, "b", "delete", "nodes", "n"),
        cloud(62, "b", "DeleteClusterRoute", CIDR, ADDRESS),
        cloud(70, "b", "DeleteLoadBalancer", "lb-1", uid="web-1"),
        api(72, "b", "patch", "services", "web", uid="web-1"),
        *more,
    ]
    lives = [BalancerLife("web-1", 21, 71), *(r for r in records if isinstance(r, BalancerLife))]
    return History(
        machines=[
            Machine("n", ADDRESS, CIDR, born=5, died=60),
            Machine("n", "10.0.0.2", CIDR, born=80),
        ],
        balancers={f"lb-{n}": life for n, life in enumerate(lives, 1)},
        cloud_writes=[each for each in records if isinstance(each, CloudWrite)],
        api_writes={str(n): each for n, each in enumerate(records) if isinstance(each, ApiWrite)},
        foreign={"theirs", "lb-theirs"},
    )


def test_a_sound_history_is_judged_and_passes():
    assert invariants.broken(history_with()) == []
    assert all(invariants.judged(history_with()).values())
    assert invariants.late_writes(history_with()) == 0


@pytest.mark.parametrize(
    ("promise", "flaw"),
    [
        (1, api(40, "a", "delete", "nodes", "n")),
        (1, api(40, "a", "delete", "nodes", "n", code=0)),
        (1, api(40, "a", "delete", "nodes", "n", code=504)),
        (1, api(90, "b", "delete", "nodes", "n")),
        (1, cloud(60.5, "b", "DeleteClusterRoute", CIDR, ADDRESS)),
        (1, cloud(90, "b", "DeleteClusterRoute", CIDR, "10.0.0.2")),
        (2, api(9, "a", "patch", "nodes", "n", tainted=False)),
        (2, api(12, "a", "patch", "nodes", "n", addresses=())),
        (2, api(12, "", "patch", "nodes", "n", tainted=False, addresses=())),
        (2, api(90, "b", "patch", "nodes", "n", tainted=False)),
        (2, api(90, "b", "patch", "nodes", "n", tainted=False, addresses=(ADDRESS,))),
        (3, api(70.5, "b", "patch", "services", "web", uid="web-1")),
        (3, api(40, "", "delete", "services", "web", uid="web-1")),
        (4, cloud(40, "b", "RegisterTargets", "lb-1", uid="web-1")),
        (4, cloud(75, "a", "RegisterTargets", "lb-1", uid="web-1")),
        (4, api(75, "a", "patch", "services", "web", uid="web-1", finalizer=True)),
        (4, BalancerLife("web-1", 30, 40)),
        (5, api(40, "a", "patch", "nodes", "theirs", code=403)),
        (5, api(40, "a", "patch", "services", "theirs", code=409)),
        (5, cloud(40, "a", "DeleteLoadBalancer", "lb-theirs")),
    ],
)
def test_a_flaw_breaks_its_promise_alone(promise, flaw):
    (problem,) = invariants.broken(history_with(flaw))
    assert problem.startswith(f"promise {promise}:")


def test_a_refused_deletion_deletes_nothing():
    assert invariants.broken(history_with(api(90, "b", "delete", "nodes", "n", code=409))) == []


def test_a_late_write_ahead_of_the_next_leaders_is_counted():
    history = history_with(cloud(51, "a", "RegisterTargets", "lb-1", uid="web-1"))
    assert (invariants.broken(history), invariants.late_writes(history)) == ([], 1)


def test_a_request_with_no_outcome_stays_in_the_history():
    arrival = {
        "level": "RequestResponse",
        "auditID": "1",
        "verb": "delete",
        "user": {"username": "system:serviceaccount:default:hawser-a"},
        "objectRef": {"resource": "nodes", "name": "n"},
        "requestReceivedTimestamp": "1970-01-01T00:00:40.000000Z",
        "stageTimestamp": "1970-01-01T00:00:40.000000Z",
    }
    history = History(machines=[Machine("n", ADDRESS, CIDR, born=5)])
    history.read_audit([arrival])
    assert invariants.broken(history) == ["promise 1: 00:00:40.000 a deleted the living n"]
    history.read_audit([{**arrival, "responseStatus": {"code": 409}}])
    assert invariants.broken(history) == []


class Agreed:
    """A cluster and a cloud that agree."""

    def __init__(self):
        self.instance = Instance("ins-1", ADDRESS, "zone")
        self.members = {"n": Member(Machine("n", ADDRESS, CIDR, born=0), self.instance)}
        self.node = node("n", tainted=False, provider_id=self.instance.provider_id)
        self.node["status"]["conditions"].append({"type": "NetworkUnavailable", "status": "False"})
        self.nodes = [self.node, node(FOREIGN_NODE)]
        self.routes = {**FOREIGN_ROUTES, CIDR: ADDRESS}
        self.service = service("web", ports=[{"port": 80, "nodePort": 30080}])
        self.service["metadata"] |= {"uid": "web-1", "finalizers": [CLEANUP_FINALIZER]}
        self.service["status"] = {"loadBalancer": {"ingress": [{"ip": "203.0.113.1"}]}}
        self.listener = Listener("lbl-1", targets={("ins-1", 30080)})
        self.balancers = [Balancer("lb-1", "web", ["203.0.113.1"], tags={SERVICE_TAG: "web-1"})]
        self.balancers[0].listeners["TCP", 80] = self.listener

    def differences(self):
        return [
            *convergence.of_nodes(self.members, self.nodes),
            *convergence.of_routes(self.members, self.routes),
            *convergence.of_services(self.members, [self.service], self.balancers),
        ]


DISAGREEMENTS = {
    "n is missing": lambda s: s.nodes.remove(s.node),
    "old has no machine": lambda s: s.nodes.append(node("old")),
    "not initialised": lambda s: s.node["spec"].pop("providerID"),
    "not marked as routed": lambda s: s.node["status"]["conditions"].pop(),
    "not marked as shut down": lambda s: setattr(s.instance, "state", "STOPPED"),
    "still marked": lambda s: s.node["spec"].update(taints=[{"key": SHUTDOWN_TAINT}]),
    "routed to None": lambda s: s.routes.pop(CIDR),
    "not to None": lambda s: s.routes.update({"10.244.2.0/24": ADDRESS}),
    "still being deleted": lambda s: s.service["metadata"].update(deletionTimestamp="now"),
    "lacks its finalizer": lambda s: s.service["metadata"].pop("finalizers"),
    "has no load balancer": lambda s: s.balancers.clear(),
    "has the address": lambda s: s.service["status"].clear(),
    "is forwarded as": lambda s: s.listener.targets.add(("ins-gone", 30080)),
    "lb-2 has leaked": lambda s: s.balancers.append(replace(s.balancers[0], id="lb-2")),
}


@pytest.mark.parametrize("words", DISAGREEMENTS)
def test_a_disagreement_is_named(words):
    state = Agreed()
    assert state.differences() == []
    DISAGREEMENTS[words](state)
    (difference,) = state.differences()
    assert words in difference


@pytest.mark.parametrize("measure", growth.ALLOWED)
@pytest.mark.parametrize(
    ("value", "flat"),
    [
        pytest.param(lambda n: 10 + min(n, 25), True, id="warm-up"),
        pytest.param(lambda n: 99 if n % 10 == 9 and n > 60 else 10, True, id="bursts"),
        pytest.param(lambda n: 10 + n // 6, False, id="leak"),
    ],
)
def test_only_steady_growth_is_a_leak(measure, value, flat):
    samples = [{**dict.fromkeys(growth.ALLOWED, 10), measure: value(n)} for n in range(90)]
    grown = [trend.measure for trend in growth.trends("host", samples) if not trend.flat]
    assert grown == ([] if flat else [measure])
