"""Starts Python plugins, and calls them through stubs that owe nothing to the SDK."""

import queue
import sys

import grpc
import pytest

from harness import stubs
from tools import paths

SDK = paths.ROOT / "sdk/python"
EXAMPLES = SDK / "examples"
ENVIRONMENT = {"PYTHONPATH": str(SDK / "src")}
TIMEOUT = 60


def command(script, socket, *args, python=sys.executable):
    return [python, script, f"--socket={socket}", *args]


def start(rig, script, *args, socket=None):
    """Returns the serving process, with its `socket` and the `flag` that attaches it to a host."""
    socket = socket or rig.socket_path()
    plugin = rig.spawn(script.stem, command(script, socket, *args), ENVIRONMENT)
    plugin.socket, plugin.flag = socket, f"--plugin={script.stem}={socket}"
    plugin.wait_for_log("Serving")
    return plugin


def refusal(call):
    """Returns the status code and the message with which `call` fails."""
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value.code(), caught.value.details()


class Leader:
    """One HoldLeadership stream."""

    def __init__(self, client):
        self._requests = queue.SimpleQueue()
        self.stream = client.HoldLeadership(iter(self._requests.get, None))

    def send(self, request):
        self._requests.put(request)
        next(self.stream)
        return self

    def grant(self, seconds=3600, **fields):
        time_left = {"seconds": int(seconds), "nanos": int(seconds % 1 * 1e9)}
        return self.send(stubs.pb.HoldLeadershipRequest(time_left=time_left, **fields))

    def close(self):
        """Returns once the plugin has seen the end."""
        self._requests.put(None)
        self.stream.code()
