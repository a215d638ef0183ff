"""The harness as its user meets it: consent, interrupts, reports and mistakes."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import threading
import time
from xml.etree import ElementTree

import pytest

from conformance.broken import BROKEN
from conformance.plain_plugin import Cloud, Plain, results
from conformance.run import QUICK, conform, started
from harness import eventually, program
from tools import paths

MINIMAL = """\
instances:
  - {name: node-1, providerID: "plain://m-1"}
absentProviderID: "plain://m-9####"
"""


def run_with(rig, cloud, fixture, *flags):
    path = rig.write("fixture.yaml", fixture)
    process = rig.run("hawser-conformance", f"--socket={cloud.socket}", f"--fixture={path}", *flags)
    return process.returncode, process.log


@pytest.mark.parametrize(
    ("kind", "message"),
    [("missing", "does not exist"), ("stale", "nothing listens on"), ("silent", "is silent")],
)
def test_a_dead_socket_is_reported_within_ten_seconds(rig, cloud, kind, message):
    junit = rig.folder / "junit.xml"
    with socket.socket(socket.AF_UNIX) as listener:
        if kind != "missing":
            listener.bind(str(cloud.socket))
        if kind == "silent":
            listener.listen()
        began = time.monotonic()
        code, output = run_with(rig, cloud, MINIMAL, f"--junit={junit}")
        assert time.monotonic() - began < 10
    assert code == 2
    assert message in output
    assert str(cloud.socket) in output
    assert message in ElementTree.parse(junit).find(".//error").get("message")


def test_a_command_that_fails_is_quoted(cloud):
    report = cloud.run(command=["sh", "-c", "echo no credentials >&2; exit 3"])
    assert report.code == 2
    assert "the plugin exited with 3; it printed:\nno credentials" in report.output
    assert "does not exist" in cloud.run(command=["no-such-plugin"]).output


def test_a_command_is_not_started_over_a_running_plugin(cloud):
    cloud.serve()
    report = cloud.run(command=["true"])
    assert report.code == 2
    assert "a process already serves" in report.output


def test_a_plugin_that_dies_ends_the_run(rig, cloud):
    class Dying(Plain):
        def GetInstances(self, request, context):
            threading.Thread(target=cloud.close).start()
            eventually(lambda: not context.is_active())

    cloud.serve(Dying)
    report = cloud.run("--run=instances.by-id,call.empty", "--retry-timeout=1ms")
    assert (report.code, report.named("failed")) == (1, {"instances.by-id"})
    assert report.cases["call.empty"]["reason"] == "the run ended early"
    assert "The plugin was lost" in report.output


class Counting(Cloud):
    """Counts load balancers."""

    made = most = 0

    def put(self, key, value):
        if key.startswith("Balancer") and value is not None and self.get(key) is None:
            Counting.made += 1
            Counting.most = max(Counting.most, len(self.find("Balancer")) + 1)
        super().put(key, value)


def test_the_notice_comes_first_and_is_true(rig, cloud):
    cloud.serve(lambda folder: Plain(Counting(folder.folder)))
    del cloud.fixture["commands"]
    with started(rig, cloud.fixture, cloud.socket) as run:
        refused = run.wait()
    assert (refused.code, refused.cases, Counting.made) == (2, {}, 0)
    assert "routes to 10.244.1.0/24, 10.244.2.0/24, fd00:1::/64" in refused.output
    assert "pass --yes" in refused.output

    with started(rig, cloud.fixture, cloud.socket, "--clean-up=abcdef") as run:
        unasked = run.wait()
    assert unasked.code == 2
    assert "deletes every route to 10.244.1.0/24" in unasked.output

    conform(rig, cloud.fixture, cloud.socket, "--nodes=20", "--run=lb.*,dry-run.*,fence.ensure")
    notice = re.search(r"up to (\d+) load balancers, at most (\d+) at a time", refused.output)
    assert 1 < Counting.made <= int(notice[1])
    assert Counting.most == int(notice[2])


@pytest.mark.parametrize(("typed", "code"), [("y\n", 0), (" YES \n", 0), ("\n", 2), ("no\n", 2)])
def test_it_asks_on_a_terminal(rig, cloud, typed, code):
    cloud.serve()
    fixture = rig.write("fixture.yaml", MINIMAL)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    words = [f"--socket={cloud.socket}", f"--fixture={fixture}", "--run=lb.create"]
    ended = subprocess.run(
        [program("hawser-conformance"), *words],
        stdin=terminal,
        capture_output=True,
        text=True,
        check=False,
    )
    os.close(keyboard)
    os.close(terminal)
    assert "Go ahead? [y/N]" in ended.stdout
    assert (ended.returncode, "lb.create" in ended.stdout) == (code, code == 0)


class Stuck(Plain):
    """Makes everything, but never finishes a route."""

    def route(self, cidr, node, request, context):
        result = super().route(cidr, node, request, context)
        if node:
            result.outcome = results.OUTCOME_PENDING
        return result


def get_stuck(rig, cloud):
    cloud.serve(Stuck)
    flags = (*QUICK, "--run=lb.create,route.create,route.list")
    return started(rig, cloud.fixture, cloud.socket, *flags)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cleans_up(rig, cloud, number):
    with get_stuck(rig, cloud) as run:
        eventually(lambda: len(cloud.resources) == 4)
        run.process.signal(number)
        report = run.wait()
    assert (report.code, cloud.resources) == (130, [])
    assert report.named("skipped") == {"route.create", "route.list"}
    assert json.loads(run.json_path.read_text())["interrupted"]


def test_ctrl_c_spares_the_plugin_and_ends_the_outage(rig, cloud):
    gate = rig.folder / "gate"
    cloud.fixture["commands"]["beginOutage"] += f"; until [ -e {gate} ]; do sleep 0.01; done"
    command, flags = cloud.command("plain_plugin"), (*QUICK, "--run=lb.outage-get")
    with started(rig, cloud.fixture, cloud.socket, *flags, command=command, env=cloud.env) as run:
        eventually(cloud.outage.exists)
        assert len(cloud.resources) == 2
        children = run.process.children()
        os.killpg(run.process.pid, signal.SIGINT)  # As a terminal does.
        gate.touch()
        assert run.wait().code == 130
    assert (cloud.resources, cloud.outage.exists()) == ([], False)
    assert not any(os.path.exists(f"/proc/{child}") for child in children)


def test_a_killed_run_can_be_cleaned_up(rig, cloud):
    with get_stuck(rig, cloud) as run:
        eventually(lambda: len(cloud.resources) == 4)
        run.process.kill()
    (cloud.folder / "Balancer anothers").touch()
    (cloud.folder / "Route 10.9.0.0_24").write_text("node-1")
    report = cloud.run(re.search(r"--clean-up=\w+", run.process.log)[0])
    assert report.code == 0
    assert cloud.resources == ["Balancer anothers", "Route 10.9.0.0_24"]


def test_what_cannot_be_deleted_is_named(cloud):
    class Keeping(Plain):
        def delete(self, request, context):
            raise PermissionError("deletion protection is on")

    cloud.serve(Keeping)
    report = cloud.run("--run=lb.create", "--retry-timeout=1ms")
    assert (report.code, report.named("passed")) == (1, {"lb.create"})
    uid = cloud.resources[0].split()[1]
    assert re.search(f"May be left: .*{uid}.*deletion protection is on", report.output)


def test_a_range_that_is_in_use_is_left_alone(cloud):
    cloud.serve()
    (cloud.folder / "Route 10.244.2.0_24").write_text("node-2")
    report = cloud.run("--run=route.*")
    assert (report.code, report.named("passed", "failed")) == (1, set())
    assert "must be unused" in report.cases["route.create"]["wanted"]
    assert cloud.resources == ["Route 10.244.2.0_24"]


def test_pending_for_ever_fails_once_and_blocks_the_rest(cloud):
    class Pending(Plain):
        def ensure(self, spec, request, context):
            return results.Result(outcome="OUTCOME_PENDING", message="any moment now")

    cloud.serve(Pending)
    report = cloud.run("--run=lb.create,lb.get,lb.delete", "--pending-timeout=100ms")
    assert report.named("failed") == {"lb.create"}
    assert "--pending-timeout" in report.cases["lb.create"]["wanted"]
    assert report.cases["lb.get"]["got"] == "none could be made in lb.create"
    assert report.named("blocked") == {"lb.get", "lb.delete"}


def test_reports_explain_a_failure(rig, cloud):
    class Rude(BROKEN["instances.stopped"]):
        def Describe(self, request, context):
            response = super().Describe(request, context)
            response.name = '<&"\x1b[2J\uffff'
            return response

        def Check(self, request, context):
            return b"\x08\x02"

    cloud.serve(Rude)
    junit = rig.folder / "junit.xml"
    chosen = "--run=instances.stopped,instances.running,call.health,process.sigterm"
    report = cloud.run(chosen, f"--junit={junit}")
    assert report.code == 1
    assert "\x1b" not in report.output
    assert report.output.endswith("FAIL: 1 passed, 1 failed, 1 warned, 0 blocked, 1 skipped\n")

    case = report.cases["instances.stopped"]
    assert (case["rule"], case["wanted"]) == ("5.4", "INSTANCE_STATE_STOPPED for the Node node-3")
    assert re.match(r'GetInstances .*provider_id: "plain://m-3"', case["sent"])
    assert "INSTANCE_STATE_TERMINATED" in case["got"]
    explanation = "    rule    5.4 The state is the instance's own, under every purpose.\n"
    explanation += "".join(f"    {part:8}{case[part]}\n" for part in ("sent", "got", "wanted"))
    assert explanation in report.output

    suite = ElementTree.parse(junit).find("testsuite")
    counts = [suite.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert counts == ["4", "1", "0", "1"]
    assert suite.find("testcase[@name='instances.stopped']/failure").text == explanation
    assert "SERVING" in suite.find("testcase[@name='call.health']/system-out").text

    assert cloud.run("--run=call.health").code == 0
    with pytest.raises(AssertionError, match="wanted  the status SERVING"):
        conform(rig, cloud.fixture, cloud.socket, "--run=1.6")


def test_python_functions_serve_as_commands(rig, cloud):
    cloud.serve(BROKEN["lb.delete"])

    def outage(on):
        cloud.outage.touch() if on else cloud.outage.unlink()

    def resources():
        return {"files": cloud.resources}

    conform(rig, cloud.fixture, cloud.socket, "--run=instances.outage", outage=outage)
    with pytest.raises(AssertionError, match=r"\+ /files Pool "):
        flags = ("--run=lb.delete", "--retry-timeout=1ms")
        conform(rig, cloud.fixture, cloud.socket, *flags, resources=resources)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + MINIMAL.replace("\n", "\r\n").encode(),
        MINIMAL.encode("utf-16"),
        MINIMAL.replace("providerID", "ProviderId").replace('"plain://m-1"', '" plain://m-1 "'),
    ],
    ids=["bom-crlf", "utf-16", "case-and-spaces"],
)
def test_a_fixture_reads_as_people_save_it(rig, cloud, saved):
    cloud.serve()
    assert run_with(rig, cloud, saved, "--run=instances.by-name")[0] == 0


def test_the_manuals_fixtures_are_valid(rig, cloud):
    cloud.serve()
    examples = re.findall(
        r"```yaml\n(.*?)```", (paths.ROOT / "docs/conformance.md").read_text(), re.S
    )
    assert [run_with(rig, cloud, text, "--run=describe.identity")[0] for text in examples] == [0, 0]


@pytest.mark.parametrize(
    ("fixture", "messages"),
    [
        ("", ["line 1: expected a map"]),
        ("instances: [", ["line "]),
        ("instances: []", ["at least one that is running", "absentProviderID is required"]),
        (MINIMAL.replace("####", "#"), ["line 3: absentProviderID needs at least four #"]),
        (MINIMAL.replace("name:", "state: off, nmae:"), ["did you mean name?", '"off" is none of']),
        (MINIMAL + "routes: {cidrs: [10.0.0.0/8, 10.1.0.0/16]}", ["line 4: 10.1.0.0/16 overlaps"]),
        (MINIMAL + "routes: {cidrs: 10.0.0.0/8}", ["cidrs must be a list"]),
        (MINIMAL + "loadBalancer: {port: 70000, annotations: {a b: c}}", ["port must", '"a b"']),
        (MINIMAL + "commands: {beginOutage: 'true'}", ["go together"]),
    ],
)
def test_a_bad_fixture_names_its_mistakes(rig, cloud, fixture, messages):
    code, output = run_with(rig, cloud, fixture)
    assert code == 2
    assert [each for each in ["fixture.yaml", *messages] if each not in output] == [], output


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--run=lb.craete", "did you mean lb.create?"),
        ("--skip=*", "leave no case"),
        ("--run=process.*", "no command was given"),
        ("--nodes=0", "--nodes must be"),
        ("--clean-up=yesterday", "six hex digits"),
        ("--json=no/such/folder.json", "--json: cannot write"),
        ("--socket=", "are required"),
    ],
)
def test_a_bad_flag_is_refused(rig, cloud, flag, message):
    cloud.serve()
    code, output = run_with(rig, cloud, MINIMAL, flag)
    assert code == 2
    assert message in output
