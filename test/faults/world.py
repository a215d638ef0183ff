"""A control plane, a cloud and two replicas, kept running under churn."""

import contextlib
import json
import shutil
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path

from faults import convergence, growth
from faults.access import Access
from faults.churn import Churn
from faults.cloud import RecordingCloud
from faults.history import AUDIT_POLICY, History
from faults.replica import Replica
from harness import ControlPlane, Process, Rig, eventually

STEP_PERIOD = 0.5
_SAMPLE_PERIOD = 2.0
_PATIENCE = 240.0
# Services are watched straight from etcd, where compaction bites. Nodes come from the cache.
_APISERVER_ARGS = ["--watch-cache-sizes=services#0"]
_GOOD_REASONS = ("leaderelection lost", "gave way to")


class FailedError(Exception):
    """Hawser did something that it must not, or failed to do what it must."""


class World:
    """For one thread. While that waits here, it does a kubelet's job and reads the audit log."""

    def __init__(self, seed: int, election: Sequence[str], cleanup: contextlib.ExitStack) -> None:
        self.history = History()
        self.exits: Counter[str] = Counter()
        self.samples: dict[Process, list[growth.Sample]] = defaultdict(list)
        # Processes that must not exit, and whose use of resources is sampled.
        self.long_lived: list[Process] = []
        self.cluster = cleanup.enter_context(
            ControlPlane(audit=True, audit_policy=AUDIT_POLICY, apiserver_args=_APISERVER_ARGS)
        )
        self.cloud = RecordingCloud(self.history)
        cleanup.callback(self.cloud.close)
        self._rig = cleanup.enter_context(Rig(lambda: self.cluster))
        self.access = Access(self.cluster, self._rig)
        self.churn = Churn(self.cluster.kube, self.cloud, self.history, seed)
        self.replicas = [
            Replica(name, self._rig, self.cluster.port, self.access, self.cloud, cleanup, election)
            for name in "ab"
        ]
        self._killed: set[Process] = set()
        self._next_sample = 0.0

    @property
    def leader(self) -> Replica:
        """The last replica to have taken the Lease."""
        name = self.history.terms()[-1][1]
        return next(each for each in self.replicas if each.name == name)

    @property
    def standby(self) -> Replica:
        leader = self.leader
        return next(each for each in self.replicas if each is not leader)

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._tend()
            time.sleep(min(left, 0.25))

    def wait_until(self, check: Callable[[], object], what: str) -> None:
        def tended() -> object:
            self._tend()
            return check()

        try:
            eventually(tended, what, timeout=_PATIENCE)
        except AssertionError as error:
            raise FailedError(str(error)) from error

    def converge(self) -> float:
        """Waits for cluster and cloud to agree, and returns how long that took."""

        def agree() -> bool:
            differences = self._differences()
            assert not differences, "; ".join(differences)
            return True

        start = time.monotonic()
        self.wait_until(agree, "promise 6: cluster and cloud to agree")
        return time.monotonic() - start

    @contextlib.contextmanager
    def churning(self) -> Iterator[None]:
        stop, outcome = threading.Event(), Future[None]()

        def run() -> None:
            try:
                while not stop.wait(STEP_PERIOD):
                    self.churn.step()
                outcome.set_result(None)
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
        self.wait_until(outcome.done, "the API server to answer the churn")
        outcome.result()

    @contextlib.contextmanager
    def killed(self, process: Process) -> Iterator[None]:
        """Sends SIGKILL to a host or plugin, and starts it again afterwards."""
        self._tend()
        self._killed.add(process)
        process.close()
        yield
        process.start()
        self._killed.remove(process)

    def save(self, folder: Path) -> None:
        """Keeps every log."""
        folder.mkdir(parents=True, exist_ok=True)
        logs = [each.log_path for each in (*self._rig.processes, *self.cluster.processes)]
        for log in (*logs, self.cluster.audit_log):
            shutil.copy(log, folder)
        lines = (json.dumps(asdict(each), default=sorted) for each in self.history.cloud_writes)
        (folder / "cloud.log").write_text("".join(f"{line}\n" for line in lines))

    def _tend(self) -> None:
        self.history.read_audit(self.cluster.take_audit_events())
        if self.cloud.violations:
            raise FailedError(f"the cloud got a malformed request: {self.cloud.violations[0]}")
        for process in self._rig.processes:
            if process not in self._killed and not process.running:
                self._restart(process)
        if time.monotonic() >= self._next_sample:
            self._next_sample = time.monotonic() + _SAMPLE_PERIOD
            for process in self.long_lived:
                self.samples[process].append(growth.sample(process.pid))

    def _restart(self, process: Process) -> None:
        reason = next((each for each in _GOOD_REASONS if process.lines(each)), None)
        if reason is None or process.returncode != 1 or process in self.long_lived:
            raise FailedError(
                f"{process.name} exited with {process.returncode}:\n{process.tail(9)}"
            )
        self.exits[reason] += 1
        process.start()

    def _differences(self) -> list[str]:
        kube, members = self.cluster.kube, self.churn.members
        nodes, services = kube.list("nodes"), kube.list("services", "default")
        with self.cloud.lock:
            balancers = self.cloud.clb.balancers
            ours = [each for each in balancers.values() if each.id not in self.history.foreign]
            return [
                *convergence.of_nodes(members, nodes),
                *convergence.of_routes(members, self.cloud.account.routes),
                *convergence.of_services(members, services, ours),
            ]
