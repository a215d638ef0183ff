"""A Python plugin's flags, socket and signals."""

import re
import signal
import stat
from pathlib import Path

import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from e2e.sdks.support import ENVIRONMENT, EXAMPLES, TIMEOUT, Leader, command, refusal, start
from harness import stubs
from harness.stubs import pb

SCRIPTED = Path(__file__).with_name("scripted.py")
RACK = EXAMPLES / "rack.py"


def run(rig, script, *args, socket=""):
    process = rig.spawn(script.stem, command(script, socket, *args), ENVIRONMENT)
    return process.wait(), process.log


def describe(socket):
    with stubs.channel(socket) as channel:
        return stubs.rpc.CloudProviderStub(channel).Describe(pb.DescribeRequest(), timeout=TIMEOUT)


def delete(client, name):
    request = pb.DeleteLoadBalancerRequest(service={"name": name, "uid": name})
    return client.DeleteLoadBalancer.future(request, timeout=TIMEOUT)


def test_check_config_masks_secrets_and_starts_nothing(rig):
    socket = rig.folder / "plugin.sock"
    assert run(rig, SCRIPTED, "--check-config", socket=socket) == (0, "token: [redacted]\n")
    assert not socket.exists()


@pytest.mark.parametrize(
    ("script", "args", "message"),
    [
        (SCRIPTED, [], "--socket is required"),
        (SCRIPTED, ["--sock=a"], "unrecognized arguments: --sock=a"),
        (SCRIPTED, ["--drain-timeout=20"], "--drain-timeout: '20' is not a duration"),
        (SCRIPTED, ["--socket=" + "a" * 108], "the path has 108 bytes"),
        (SCRIPTED, ["--socket=file"], "socket file: it exists and is not a socket"),
        (SCRIPTED, ["--socket=new.sock", "--fault=start"], "no room"),
        (
            SCRIPTED,
            ["--socket=new.sock", "--fault=async"],
            "delete_load_balancer must not be async",
        ),
        (RACK, ["--check-config", "--cloud-config=file"], "file: KeyError: 'machines'"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_the_folder_as_it_was(rig, script, args, message):
    file = rig.write("file", "# precious")
    code, log = run(rig, script, *args)
    assert code == 1
    assert re.fullmatch(rf"hawser-{script.stem}: .*{re.escape(message)}.*\n", log), log
    assert file.read_text() == "# precious"
    assert not [path for path in rig.folder.iterdir() if path.is_socket()]


def test_a_capability_without_its_methods_is_refused(rig):
    plugin = start(rig, SCRIPTED, "--fault=lacks")
    assert refusal(lambda: describe(plugin.socket)) == (
        StatusCode.FAILED_PRECONDITION,
        "the plugin declares routes but lacks delete_route",
    )


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(rig):
    socket = rig.folder / "new/folder/plugin.sock"
    first = start(rig, SCRIPTED, socket=socket)
    assert stat.S_IMODE(socket.stat().st_mode) == 0o660
    assert list(socket.parent.iterdir()) == [socket]
    start_id = describe(socket).start_id

    assert run(rig, SCRIPTED, socket=socket) == (
        1,
        f"hawser-scripted: socket {socket}: another process is serving on it\n",
    )
    assert describe(socket).start_id == start_id

    first.kill()
    start(rig, SCRIPTED, socket=socket)
    assert describe(socket).start_id != start_id


def test_an_odd_path_of_the_greatest_length_is_served_and_left_to_a_successor(rig):
    prefix = f"{rig.folder}/a %41?b#"
    socket = Path(prefix.ljust(105, "c")) / "s"
    (link := rig.folder / "link").symlink_to(socket)
    first = start(rig, SCRIPTED, socket=socket)
    socket.unlink()
    start(rig, SCRIPTED, socket=socket)
    assert first.stop() == 0
    assert describe(link).name == "scripted"


def test_calls_in_flight_finish_while_new_ones_are_refused(rig):
    plugin = start(rig, SCRIPTED, "--drain-timeout=5m")
    with stubs.channel(plugin.socket) as channel:
        client = stubs.rpc.CloudProviderStub(channel)

        def health():
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            return answer.ServingStatus.Name(answer.status)

        leader = Leader(client).grant()
        running = delete(client, "hold-write")
        plugin.wait_for_log("Entered hold-write.")
        assert health() == "SERVING"

        plugin.signal(signal.SIGTERM)

        plugin.wait_until(lambda: health() == "NOT_SERVING", "the drain")
        assert refusal(delete(client, "new").result)[0] == StatusCode.UNAVAILABLE
        leader.grant()
        rig.write("hold-write", "")
        assert running.result().result.outcome == pb.OUTCOME_DONE
        assert plugin.wait() == 0
        leader.close()
    assert not plugin.socket.exists()
    line = r'I\d{4} [\d:.]{15} +\d+ scripted\.py:\d+\] Left hold-write\. service="/hold-write"'
    assert plugin.lines(re.compile(f"^{line}$"))
    assert plugin.log.splitlines()[-1].endswith("] Closed")


@pytest.mark.parametrize(("name", "number"), [("hold", signal.SIGINT), ("deaf", signal.SIGTERM)])
def test_calls_are_cancelled_after_the_drain_timeout(rig, name, number):
    plugin = start(rig, SCRIPTED, "--drain-timeout=50ms")
    name += "\nE0101 forged"
    with stubs.channel(plugin.socket) as channel:
        client = stubs.rpc.CloudProviderStub(channel)
        leader = Leader(client).grant()
        running = delete(client, name)
        plugin.wait_for_log("Entered")
        plugin.signal(number)
        assert refusal(running.result) == (StatusCode.UNAVAILABLE, "the plugin is exiting")
        assert plugin.wait() == 0
        leader.close()
    assert bool(plugin.lines("ignores its cancellation")) == name.startswith("deaf")
    assert not plugin.socket.exists()
    assert all(re.match(r"[IW]\d{4} ", line) for line in plugin.log.splitlines()), plugin.log
