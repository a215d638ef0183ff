"""The kinds of fault. Each begins on entering its context, and is over on leaving it."""

import json
import random
import signal
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from clouds.core.faults import Failure, Fault
from e2e.relay import Relay
from faults.world import World
from harness import Object, Process, eventually

Kind = Callable[[World, random.Random], AbstractContextManager[None]]

_RESOURCES = ("nodes", "nodes/status", "services", "services/status", "leases", "events")
_CLOUD_ACTIONS = (
    "DescribeInstances",
    "DescribeLoadBalancers",
    "DescribeClusterRoutes",
    "DescribeTaskStatus",
    "DeleteLoadBalancer",
    "RegisterTargets",
)


@contextmanager
def _stopped(process: Process) -> Iterator[None]:
    process.signal(signal.SIGSTOP)
    yield
    process.signal(signal.SIGCONT)


@contextmanager
def _killed(process: Process, start: Callable[[], None]) -> Iterator[None]:
    process.close()
    yield
    start()


@contextmanager
def _silent(path: Relay) -> Iterator[None]:
    path.silent = True
    yield
    path.silent = False


@contextmanager
def _compaction(world: World, _: random.Random) -> Iterator[None]:
    """The hosts are cut off meanwhile, so that their watches resume from what is gone."""

    def etcd(call: str, body: Object) -> Object:
        url, data = f"{world.cluster.etcd_url}/v3/kv/{call}", json.dumps(body).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, data, timeout=60) as reply:
            answer: Object = json.load(reply)
            return answer

    def compact() -> Object:
        # A write of its own, since a revision can be compacted only once.
        revision = etcd("put", {"key": "AA=="})["header"]["revision"]
        return etcd("compaction", {"revision": revision, "physical": True})

    for replica in world.replicas:
        replica.api_path.cut = True
    yield
    eventually(compact)
    for replica in world.replicas:
        replica.api_path.cut = False


@contextmanager
def _rotated(world: World, rotate: Callable[[], str]) -> Iterator[None]:
    credential = rotate()
    yield
    world.wait_until(lambda: credential in world.history.credentials, f"the use of {credential}")


@contextmanager
def _rotated_cloud_keys(world: World, _: random.Random) -> Iterator[None]:
    keys = {replica.new_cloud_key() for replica in world.replicas}
    yield
    # A standby's plugin may have nothing to ask.
    world.wait_until(lambda: keys & world.history.credentials, "the use of a new cloud key")


@contextmanager
def _revoked_right(world: World, chance: random.Random) -> Iterator[None]:
    world.access.grant_all_but(chance.choice(_RESOURCES))
    yield
    world.access.grant_all_but(None)


@contextmanager
def _injected(world: World, fault: Fault) -> Iterator[None]:
    world.cloud.inject(fault)
    yield
    with world.cloud.lock:
        world.cloud.faults.clear()


def _revoked_cloud_right(world: World, chance: random.Random) -> AbstractContextManager[None]:
    return _injected(world, Fault(Failure.DENIED, chance.choice(_CLOUD_ACTIONS), times=None))


def _lost_cloud_replies(world: World, chance: random.Random) -> AbstractContextManager[None]:
    action = chance.choice(["CreateLoadBalancer", "DeleteLoadBalancer", "CreateClusterRoute"])
    return _injected(world, Fault(Failure.LOST, action, times=None, after_effect=True))


# These end a process whose use of resources would otherwise be judged.
LETHAL: dict[str, Kind] = {
    "kill-leader": lambda world, _: world.killed(world.leader.host),
    "kill-standby": lambda world, _: world.killed(world.standby.host),
    "kill-plugin": lambda world, _: world.killed(world.leader.plugin),
}
SURVIVABLE: dict[str, Kind] = {
    "kill-standby-plugin": lambda world, _: world.killed(world.standby.plugin),
    "kill-apiserver": lambda w, _: _killed(w.cluster.apiserver, w.cluster.start_apiserver),
    "kill-etcd": lambda w, _: _killed(w.cluster.etcd, w.cluster.start_etcd),
    "stop-leader": lambda world, _: _stopped(world.leader.host),
    "stop-standby": lambda world, _: _stopped(world.standby.host),
    "stop-plugin": lambda world, _: _stopped(world.leader.plugin),
    "stop-apiserver": lambda world, _: _stopped(world.cluster.apiserver),
    "stop-etcd": lambda world, _: _stopped(world.cluster.etcd),
    "compact-etcd": _compaction,
    "silence-leader": lambda world, _: _silent(world.leader.api_path),
    "silence-standby": lambda world, _: _silent(world.standby.api_path),
    "silence-cloud": lambda world, _: _silent(world.leader.cloud_path),
    "rotate-token": lambda world, _: _rotated(world, world.access.new_token),
    "rotate-certificate": lambda world, _: _rotated(world, world.access.new_certificate),
    "rotate-cloud-keys": _rotated_cloud_keys,
    "revoke-right": _revoked_right,
    "revoke-cloud-right": _revoked_cloud_right,
    "lose-cloud-replies": _lost_cloud_replies,
}
KINDS = LETHAL | SURVIVABLE
