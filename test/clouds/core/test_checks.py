"""The shared checks pass a sound plugin, and catch each fault that they exist for."""

import http.client
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from clouds.core.checks import (
    BREAKDOWNS,
    REJECTED_AFTER,
    REJECTED_BEFORE,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
)
from clouds.core.driver import Answer
from clouds.core.server import Reply
from clouds.core.simulator import Call, Simulator
from harness.stubs import pb

DRIVER = SimpleNamespace(restart=lambda: None)


class Shelf(Simulator):
    """The smallest cloud: POST /NAME adds a thing, and GET / lists them."""

    def reset(self):
        super().reset()
        self.things = []

    def decode(self, request):
        return Call("shelf", request.method, request.method == "POST", {}, request)

    def execute(self, call):
        if call.write:
            self.things.append(call.request.path[1:])
        return Reply(body=" ".join(self.things).encode())

    def refuse(self, call, fault):
        return Reply(400)

    def snapshot(self):
        return {"things": sorted(self.things)}


@pytest.fixture
def shelf():
    made = Shelf()
    made.reset()
    yield made
    made.close()


def ensuring(shelf, flaw=""):
    """A plugin's step that wants the things "a" and "b"."""

    def send(method, name=""):
        connection = http.client.HTTPConnection(urlsplit(shelf.url).netloc)
        try:
            connection.request(method, f"/{name}")
            reply = connection.getresponse()
            if reply.status != 200:
                raise ConnectionError
            return reply.read().decode().split()
        finally:
            connection.close()

    def create(name):
        try:
            send("POST", name)
        except ConnectionError:
            if flaw != "retries blindly":
                raise
            send("POST", name)

    def step(dry_run):
        result = pb.Result(outcome=pb.OUTCOME_DONE)
        try:
            present = send("GET")
            if flaw == "trusts the first thing" and present:
                present.append("b")
            for name in "ab":
                if name not in present or flaw == "always writes":
                    if not dry_run or flaw == "writes in a dry run":
                        create(name)
                    if name == "a" or flaw != "hides a change":
                        result.changes.add(name=name)
        except ConnectionError:
            result.outcome = pb.OUTCOME_FAILED
        return Answer.of(result)

    return step


def test_a_sound_plugin_passes(shelf):
    step = ensuring(shelf)
    check_dry_run(shelf, step)
    check_settled(shelf, DRIVER, step)
    for breakdown in BREAKDOWNS:
        check_every_call_may_fail(shelf, DRIVER, lambda: step, breakdown)
        assert shelf.things == ["a", "b"]


@pytest.mark.parametrize("flaw", ["writes in a dry run", "hides a change"])
def test_a_false_dry_run_is_caught(shelf, flaw):
    with pytest.raises(AssertionError):
        check_dry_run(shelf, ensuring(shelf, flaw))


def test_a_needless_write_is_caught(shelf):
    shelf.things = ["a", "b"]
    with pytest.raises(AssertionError):
        check_settled(shelf, DRIVER, ensuring(shelf, "always writes"))


@pytest.mark.parametrize(
    ("flaw", "breakdown", "nth"),
    [("retries blindly", REJECTED_AFTER, 2), ("trusts the first thing", REJECTED_BEFORE, 3)],
    ids=["duplicate", "half-built"],
)
def test_a_bad_recovery_is_caught(shelf, flaw, breakdown, nth):
    with pytest.raises(AssertionError, match=f"at call {nth}"):
        check_every_call_may_fail(shelf, DRIVER, lambda: ensuring(shelf, flaw), breakdown)
