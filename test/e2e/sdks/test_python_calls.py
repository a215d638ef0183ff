"""What the Python SDK does around a plugin's methods, seen through its socket."""

import json
import re
import time
from pathlib import Path

import pytest
from grpc import StatusCode

from e2e.sdks.scripted import SECRET
from e2e.sdks.support import TIMEOUT, Leader, refusal, start
from harness import Rig, stubs
from harness.stubs import pb

FAILED = pb.OUTCOME_FAILED
TRANSIENT = (FAILED, pb.FAILURE_KIND_TRANSIENT, 0)
OUTCOMES = {
    "fine": (pb.OUTCOME_DONE, 0, 0),
    "invalid": (FAILED, pb.FAILURE_KIND_INVALID_INPUT, 0),
    "denied": (FAILED, pb.FAILURE_KIND_DENIED, 0),
    "throttled": (FAILED, pb.FAILURE_KIND_THROTTLED, 1500),
    "transient": TRANSIENT,
    "pending": (pb.OUTCOME_PENDING, 0, 2000),
    "elsewhere": (pb.OUTCOME_IMPLEMENTED_ELSEWHERE, 0, 0),
    "missing": TRANSIENT,
    "index": TRANSIENT,
    "exit": TRANSIENT,
    "leak": TRANSIENT,
}


@pytest.fixture(scope="module")
def shared():
    with Rig(lambda: None) as rig:
        script = Path(__file__).with_name("scripted.py")
        yield start(rig, script, "--logging-format=json", "--v=4")


@pytest.fixture
def plugin(shared):
    """Its `log` holds only this test's lines."""
    shared.log_path.write_bytes(b"")
    yield shared
    print(shared.log[-8000:])


@pytest.fixture
def client(plugin):
    with stubs.channel(plugin.socket) as channel:
        yield stubs.rpc.CloudProviderStub(channel)


@pytest.fixture
def leader(client):
    leader = Leader(client).grant()
    yield leader
    leader.close()


def open_gate(plugin, name):
    (plugin.log_path.parent / name).touch()


def gist(result):
    return result.outcome, result.failure_kind, result.retry_after.ToMilliseconds()


def service(name, uid=None):
    return pb.Service(namespace="default", name=name, uid=name if uid is None else uid)


def look_up(client, *names, **fields):
    request = pb.GetInstancesRequest(nodes=[pb.Node(name=name) for name in names], **fields)
    return client.GetInstances(request, timeout=TIMEOUT).instances


def ensure(client, *services, timeout=TIMEOUT, metadata=None, **fields):
    specs = [pb.LoadBalancerSpec(service=item) for item in services]
    request = pb.EnsureLoadBalancersRequest(load_balancers=specs, **fields)
    return client.EnsureLoadBalancers(request, timeout=timeout, metadata=metadata)


def delete(client, item, **fields):
    request = pb.DeleteLoadBalancerRequest(service=item, **fields)
    return client.DeleteLoadBalancer.future(request, timeout=TIMEOUT)


def change_routes(client, **fields):
    return client.ChangeRoutes.future(pb.ChangeRoutesRequest(**fields), timeout=TIMEOUT)


def test_describe_is_completed(client):
    described = client.Describe(pb.DescribeRequest())
    assert (described.name, described.version) == ("scripted", "1.2.3")
    assert described.start_id and described.capabilities.fencing and described.capabilities.metrics
    assert client.GetMetrics(pb.GetMetricsRequest()).text == "scripted_total 1\n"


def test_each_exception_fails_only_its_own_item_with_its_own_outcome(client, leader):
    def get(name):
        return client.GetLoadBalancer(pb.GetLoadBalancerRequest(service=service(name)))

    def volume(name):
        return client.GetVolumeLabels(pb.GetVolumeLabelsRequest(volume={"name": name}))

    instances = look_up(client, *OUTCOMES)
    assert {item.node_name: gist(item.result) for item in instances} == OUTCOMES
    assert [item.node_name for item in instances if item.state] == ["fine"]
    ensured = list(ensure(client, *map(service, OUTCOMES)))
    assert {item.service_uid: gist(item.result) for item in ensured} == OUTCOMES
    addresses = {item.service_uid: item.ingress[0].ip for item in ensured if item.ingress}
    assert addresses == {"fine": "192.0.2.1", "pending": "192.0.2.2"}
    for call in (get, volume, lambda name: delete(client, service(name)).result()):
        assert {name: gist(call(name).result) for name in OUTCOMES} == OUTCOMES
    routes = change_routes(client, creates=[pb.Route(name=name) for name in OUTCOMES]).result()
    assert list(map(gist, routes.create_results)) == list(OUTCOMES.values())


def test_a_forgotten_return_is_a_failure_and_never_absence(client, leader):
    found = client.GetLoadBalancer(pb.GetLoadBalancerRequest(service=service("forgot")))
    for answer in (found, *look_up(client, "forgot"), *ensure(client, service("forgot"))):
        assert gist(answer.result) == TRANSIENT
    request = pb.ListRoutesRequest(cluster_name="forgot")
    assert refusal(lambda: client.ListRoutes(request))[0] == StatusCode.UNAVAILABLE


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("invalid", StatusCode.INVALID_ARGUMENT),
        ("denied", StatusCode.PERMISSION_DENIED),
        ("throttled", StatusCode.RESOURCE_EXHAUSTED),
        ("missing", StatusCode.UNAVAILABLE),
        ("leak", StatusCode.UNAVAILABLE),
    ],
)
def test_a_listing_that_fails_midway_is_a_status_and_no_shorter_list(client, name, code):
    got, message = refusal(lambda: client.ListRoutes(pb.ListRoutesRequest(cluster_name=name)))
    assert got == code
    assert SECRET not in message


def test_a_failed_batch_keeps_its_delay(client):
    instances = look_up(client, "a", "b", cluster_name="throttled")
    assert [gist(item.result) for item in instances] == [OUTCOMES["throttled"]] * 2
    denied = refusal(lambda: look_up(client, "a", cluster_name="denied"))
    assert denied == (StatusCode.PERMISSION_DENIED, "no access")


def test_sixteen_nodes_are_looked_up_at_once(client):
    assert [item.state for item in look_up(client, *["together"] * 16)] == [1] * 16


def test_a_slow_service_delays_no_other(plugin, client, leader):
    stream = ensure(client, service("hold-slow"), service("quick"))
    assert next(stream).service_uid == "quick"
    open_gate(plugin, "hold-slow")
    assert [item.service_uid for item in stream] == ["hold-slow"]


def test_bad_requests_are_refused(plugin, client, leader):
    results = {
        item.service_uid: item.result for item in ensure(client, service("a", ""), service("b"))
    }
    assert (gist(results[""]), gist(results["b"])) == (OUTCOMES["invalid"], OUTCOMES["fine"])
    with stubs.channel(plugin.socket) as channel:
        garbled = channel.unary_unary("/hawser.cloudprovider.v1.CloudProvider/GetInstances")
        for call in (
            lambda: list(ensure(client, service("a"), service("a"))),
            lambda: delete(client, service("a", "")).result(),
            lambda: client.GetLoadBalancer(pb.GetLoadBalancerRequest()),
            lambda: Leader(client).send(pb.HoldLeadershipRequest()),
            lambda: garbled(b"\xff\xff"),
        ):
            assert refusal(call)[0] == StatusCode.INVALID_ARGUMENT
    assert not plugin.lines("Entered a.")


def test_a_service_stays_claimed_until_an_abandoned_call_returns(plugin, client, leader):
    abandoned = ensure(client, service("deaf-first", "uid"))
    plugin.wait_for_log("Entered deaf-first.")
    abandoned.cancel()
    deleting = delete(client, service("second", "uid"))
    gave_up = ensure(client, service("third", "uid"), timeout=0.2)
    assert refusal(lambda: list(gave_up))[0] == StatusCode.DEADLINE_EXCEEDED
    assert list(ensure(client, service("planned", "uid"), dry_run=True))
    assert not deleting.done()

    open_gate(plugin, "deaf-first")

    assert gist(deleting.result().result) == OUTCOMES["fine"]
    order = re.findall(r"(\w+ (?:deaf-first|second|third))\.", plugin.log)
    assert order == ["Entered deaf-first", "Left deaf-first", "Entered second", "Left second"]


def test_cancellation_wakes_a_sleeper(plugin, client, leader):
    stream = ensure(client, service("hold-for-ever"))
    plugin.wait_for_log("Entered hold-for-ever.")
    stream.cancel()
    plugin.wait_for_log("Left hold-for-ever.")


def test_routes_are_deleted_first_and_not_replaced_if_that_fails(plugin, client, leader):
    def routes(*pairs):
        return [pb.Route(name=name, destination_cidr=cidr) for name, cidr in pairs]

    first = change_routes(
        client,
        deletes=routes(("hold-old", "10.0.1.0/24"), ("denied", "10.0.2.0/24")),
        creates=routes(("new", "10.0.1.0/24"), ("clash", "10.0.2.0/24")),
    )
    plugin.wait_for_log("Entered hold-old.")
    second = change_routes(client, creates=routes(("later", "10.0.3.0/24")))
    assert look_up(client, "meanwhile")
    open_gate(plugin, "hold-old")
    assert list(map(gist, first.result().create_results)) == [OUTCOMES["fine"], TRANSIENT]
    second.result()
    entered = re.findall(r"Entered ([\w-]+)\.", plugin.log)
    assert entered == ["hold-old", "meanwhile", "denied", "new", "later"]


def test_without_leadership_only_reads_and_dry_runs_are_served(plugin, client):
    def writes(**fields):
        return [
            lambda: list(ensure(client, service("a"), **fields)),
            lambda: delete(client, service("a"), **fields).result(),
            lambda: change_routes(client, creates=[{"name": "a"}], **fields).result(),
        ]

    stale = Leader(client).grant(10, sent_at={"seconds": int(time.time()) - 20})
    for call in writes():
        assert refusal(call) == (StatusCode.FAILED_PRECONDITION, "no leadership time is left")
    assert not plugin.lines("Entered a.")
    for call in writes(dry_run=True):
        call()
    assert len(plugin.lines("Entered a.")) == 3
    (instance,) = look_up(client, "write", purpose=pb.PURPOSE_INITIALIZE)
    assert instance.result.message == "no leadership time is left"
    stale.close()


def test_only_an_initialising_look_up_may_write(client, leader):
    def message(**fields):
        return look_up(client, "write", **fields)[0].result.message

    assert message(purpose=pb.PURPOSE_INITIALIZE) == ""
    assert message(purpose=pb.PURPOSE_INITIALIZE, dry_run=True) == "a dry run must not write"
    assert message(purpose=pb.PURPOSE_REFRESH) == "this call must not write"


@pytest.mark.parametrize(
    "end",
    [lambda leader: leader.grant(0.05), Leader.close, lambda leader: leader.stream.cancel()],
    ids=["runs-out", "closed", "cancelled"],
)
def test_a_call_stops_when_leadership_ends(plugin, client, leader, end):
    stream = ensure(client, service("hold-fenced"))
    plugin.wait_for_log("Entered hold-fenced.")
    end(leader)
    assert next(stream).result.message == "the call was cancelled: no leadership time is left"


def test_a_call_of_an_ended_term_cannot_write_in_the_next(plugin, client, leader):
    stream = ensure(client, service("deaf-write"))
    plugin.wait_for_log("Entered deaf-write.")
    leader.grant(0).grant()
    open_gate(plugin, "deaf-write")
    assert next(stream).result.message == "no leadership time is left"


def test_the_end_of_an_old_stream_leaves_a_newer_one_alone(client, leader):
    newer = Leader(client).grant()
    leader.close()
    assert gist(next(ensure(client, service("write"))).result) == OUTCOMES["fine"]
    newer.close()


@pytest.mark.parametrize("dry_run", [False, True])
def test_what_was_collected_goes_back_with_a_failure(plugin, client, leader, dry_run):
    (answer,) = ensure(client, service("busy"), dry_run=dry_run, metadata=[("x-request-id", "r-1")])
    assert gist(answer.result) == OUTCOMES["denied"]
    assert [event.message for event in answer.result.events] == ["with [redacted]"]
    assert [change.fields[0].to for change in answer.result.changes] == ["[redacted]"]
    assert [item.condition.message for item in answer.pod_conditions] == ["[redacted]"]
    assert len(plugin.lines("Wrote")) == (0 if dry_run else 1)
    audit = {
        "msg": "Changed a cloud resource",
        "requestID": "r-1",
        "service": "default/busy",
        "action": "create",
        "kind": "Pool",
        "name": "p",
        "fields": "key: (none) -> [redacted]",
    }
    lines = [json.loads(line) for line in plugin.lines(audit["msg"])]
    assert [{key: line[key] for key in audit} for line in lines] == ([] if dry_run else [audit])


def test_an_exception_is_logged_on_one_line_with_its_request_and_no_secret(plugin, client):
    request = pb.GetInstancesRequest(nodes=[{"name": "leak"}, {"name": "fine"}])
    answer = client.GetInstances(request, metadata=[("x-request-id", "r-2")])
    message = answer.instances[0].result.message
    assert message.startswith("the plugin raised RuntimeError: token [redacted]\n")
    assert message.endswith("é...") and len(message.encode()) <= 8192
    entries = [json.loads(line) for line in plugin.lines("r-2")]
    (error,) = [entry for entry in entries if entry.get("level") == "error"]
    assert error["node"] == "leak" and "Traceback" in error["err"]
    assert [entry["method"] for entry in entries if entry.get("v") == 4] == ["GetInstances"]
    assert SECRET not in plugin.log
