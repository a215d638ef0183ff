"""What the API server and plugins send the host, at and past the limits."""

import itertools
import json
import threading
from contextlib import ExitStack, closing

import grpc
import pytest

from clouds.core import objects
from clouds.core.driver import Driver
from clouds.core.server import Reply
from e2e.hostile.api_server import ApiServer, field, node, page
from e2e.hostile.memory import MIB, check_peak, run_capped
from harness import node as real_node
from harness import program
from harness.stubs import pb

pytestmark = pytest.mark.unsanitized
full = pytest.mark.full
KINDS = {"nodes": "Node", "services": "Service", "persistentvolumes": "PersistentVolume"}


@pytest.fixture
def watched():
    """The resources that a client has listed to its satisfaction."""
    return set()


@pytest.fixture
def serve(rig, watched):
    """Takes answers to lists, by resource. Other lists are empty, and watches stay silent."""
    over = threading.Event()

    def start(answers):
        def handle(request):
            resource = request.path.partition("?")[0].rpartition("/")[2]
            if "watch=" in request.path:
                watched.add(resource)
                over.wait()
                return None
            if resource in answers:
                return answers[resource]()
            return page(KINDS[resource], []) if resource in KINDS else Reply(404)

        return stack.enter_context(closing(ApiServer(rig, handle))).flag()

    with ExitStack() as stack:
        yield start
        over.set()


def start_host(rig, kubeconfig, *args):
    plugin = rig.plugin("local", rig.inventory().path)
    flags = (
        "--secure-port=0",
        "--cloud-provider=local",
        plugin.flag,
        "--configure-cloud-routes=false",
    )
    return rig.spawn("hawser", [program("hawser"), kubeconfig, *flags, *args])


def endless(count, label=""):
    numbers = itertools.count()

    def answer():
        number = next(numbers)
        items = [node(f"n-{number}-{each}", label=label) for each in range(count)]
        return page("Node", items, str(number))

    return answer


def always(*items, token=""):
    reply = page("Node", list(items), token)
    return lambda: reply


LISTS = {
    "circle": (lambda: always(node("a"), token="again"), "a continue token came twice"),
    "small pages": (lambda: endless(1), "more than 2000 pages"),
    "full pages": (lambda: endless(500), "more than 128 MiB"),
    "large objects": (lambda: endless(10, "x" * 100_000), "more than 128 MiB"),
    "object too large": (lambda: always(node("a", label="x" * 16 * MIB)), "larger than 16777216"),
    "too many fields": (lambda: always(node("a", spec=field(5) * 7 * MIB)), "400000 fields"),
}
QUICK = ("circle", "object too large", "large objects")


@pytest.mark.parametrize(
    "case", [pytest.param(each, marks=() if each in QUICK else full) for each in LISTS]
)
def test_a_list_past_a_limit_is_refused_until_it_mends(rig, serve, watched, case):
    make, words = LISTS[case]
    answers = {"nodes": make()}
    host = start_host(rig, serve(answers), "--leader-elect=false")
    host.wait_for_log(words)
    assert "nodes" not in watched
    answers["nodes"] = always(node("a"))
    host.wait_until(lambda: "nodes" in watched, "a watch of the Nodes")
    check_peak(host)


@full
@pytest.mark.parametrize(("text", "fields"), [(15 * MIB, 399_000), (0, 799_000)])
def test_an_object_just_under_the_limits_is_read(rig, serve, watched, text, fields):
    large = node("large", label="o" * text, spec=field(5) * fields)
    host = start_host(rig, serve({"nodes": always(large)}), "--leader-elect=false")
    host.wait_until(lambda: "nodes" in watched, "a watch of the Nodes")
    check_peak(host)


def events(size):
    return json.dumps([{f"k{n}": "v" for n in range(size)}] * 100)


@pytest.mark.parametrize(
    ("items", "repeats", "words"),
    [
        (lambda: "[]", True, "came twice"),
        (lambda: "[" * 10**6 + "]" * 10**6, False, "64 levels"),
        (lambda: " " * 32 * MIB + "[]", False, "larger than"),
        pytest.param(lambda: "[]", False, "2000 pages", marks=full),
        pytest.param(lambda: events(100), False, "128 MiB", marks=full),
    ],
)
def test_json_past_a_limit_is_refused_by_hawserctl(rig, serve, items, repeats, words):
    numbers, listed = itertools.repeat(1) if repeats else itertools.count(), items()

    def answer():
        more = json.dumps({"continue": str(next(numbers))})
        return Reply(200, f'{{"items": {listed}, "metadata": {more}}}'.encode())

    assert words in run_capped(rig, "hawserctl", "status", serve({"events": answer})).log


@full
def test_a_request_past_the_limit_is_refused_by_a_plugin(rig):
    with closing(Driver(rig.plugin("local", rig.inventory().path))) as driver:
        large = objects.node("a", labels={"filler": "x" * 128 * MIB})
        with pytest.raises(grpc.RpcError, match="larger than max"):
            driver.get_instances([large])
        assert driver.get_instances([objects.node("a")])["a"].state == pb.INSTANCE_STATE_NOT_FOUND
        check_peak(driver.process)


@full
def test_an_answer_past_the_limit_is_refused_by_the_host(kube, sim, rig):
    sim.on_instance["a"] = pb.Instance(state=pb.INSTANCE_STATE_RUNNING, zone="x" * 128 * MIB)
    host = rig.host("--cloud-provider=sim", sim.flag, "--configure-cloud-routes=false")
    kube.create(real_node("a"))
    host.wait_for_log("larger than max")
    check_peak(host)
