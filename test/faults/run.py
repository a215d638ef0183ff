"""The order of faults in a run, and what is checked between them."""

import contextlib
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from faults import growth, invariants
from faults.kinds import KINDS, LETHAL
from faults.world import FailedError, World

SHORT_LEASE = (
    "--leader-elect-lease-duration=7s",
    "--leader-elect-renew-deadline=5s",
    "--plugin-down-grace=4s",
)
# No fault outlasts this one, so the leader must ride them all out.
_LONG_LEASE = (
    "--leader-elect-lease-duration=200s",
    "--leader-elect-renew-deadline=180s",
    "--plugin-down-grace=0",
)
# How long a fault lasts, in seconds: some end within the short Lease, and some outlast it.
_LENGTHS = (0.3, 1.0, 3.0, 6.0, 9.0, 12.0)
_FAULTS_PER_ROUND = 7
_FAILOVER_SHARE = 0.45
# A process that has lived less long is still warming up.
SHORTEST_LIFE = 600.0


@dataclass
class Outcome:
    faults: Counter[str] = field(default_factory=Counter)
    recoveries: list[float] = field(default_factory=list)  # From a round's end to agreement.
    lifetime: float = 0.0
    trends: list[growth.Trend] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


class Run:
    def __init__(self, world: World, seed: int) -> None:
        self.world = world
        self.outcome = Outcome()
        self._random = random.Random(f"faults {seed}")

    def once_each(self, kinds: Sequence[str], length: float) -> None:
        """Each fault begins with no write on its way, so that none can arrive late by chance."""
        for kind in kinds:
            with contextlib.ExitStack() as churn, self._fault(kind, length):
                churn.enter_context(self.world.churning())
                self.world.wait(length)
            self._check()

    def at_random(self, kinds: Sequence[str], duration: float) -> None:
        """First faults that change the leader. Then the same processes must outlive all others."""
        end = time.monotonic() + duration
        self._rounds(kinds, time.monotonic() + duration * _FAILOVER_SHARE)
        survivable = [kind for kind in kinds if kind not in LETHAL]
        if not survivable:
            self._rounds(kinds, end)
            return
        lives = self._begin_long_lives()
        start = time.monotonic()
        self._rounds(survivable, end)
        self.outcome.lifetime = time.monotonic() - start
        if self.outcome.lifetime >= SHORTEST_LIFE:
            for role, samples in lives.items():
                self.outcome.trends += growth.trends(role, samples)

    def _begin_long_lives(self) -> dict[str, list[growth.Sample]]:
        world = self.world
        say("From here on the leader, its plugin and the standby must live")
        with contextlib.ExitStack() as down:
            for replica in world.replicas:
                down.enter_context(world.killed(replica.host))
                replica.host.command[-len(SHORT_LEASE) :] = _LONG_LEASE
            world.wait(1)
            terms = len(world.history.terms())
        world.wait_until(lambda: len(world.history.terms()) > terms, "a new leader")
        roles = {
            "leader": world.leader.host,
            "its plugin": world.leader.plugin,
            "standby": world.standby.host,
        }
        world.long_lived = list(roles.values())
        return {role: world.samples[process] for role, process in roles.items()}

    def _rounds(self, kinds: Sequence[str], end: float) -> None:
        """The faults of a round follow so closely that one often strikes during a recovery."""
        deck: list[str] = []
        while time.monotonic() < end:
            with self.world.churning():
                for _ in range(_FAULTS_PER_ROUND):
                    deck = deck or self._random.sample(kinds, len(kinds))
                    self.world.wait(self._random.uniform(1, 6))
                    length = self._random.choice(_LENGTHS)
                    with self._fault(deck.pop(), length):
                        self.world.wait(length)
                    if time.monotonic() >= end:
                        break
            self._check()

    @contextlib.contextmanager
    def _fault(self, kind: str, length: float) -> Iterator[None]:
        say(f"{kind} for {length:g} s, with {self.world.leader.name} leading")
        with KINDS[kind](self.world, self._random):
            yield
        self.outcome.faults[kind] += 1
        # etcd answers before the API server has found it again, and the next fault may need both.
        kube = self.world.cluster.kube
        self.world.wait_until(lambda: kube.raw("GET", "/readyz/etcd"), "the API server")

    def _check(self) -> None:
        took = self.world.converge()
        self.outcome.recoveries.append(took)
        if invariants.broken(self.world.history):
            raise FailedError("a promise is broken")
        say(f"Cluster and cloud agree after {took:.1f} s; {self.world.churn.steps} changes so far")


def say(text: str) -> None:
    print(invariants.clock(time.time()), text, flush=True)


@contextlib.contextmanager
def running(seed: int, logs: Path) -> Iterator[Run]:
    """Yields a run that has converged. Afterwards its outcome is whole, and `logs` has the logs."""
    with contextlib.ExitStack() as cleanup:
        world = World(seed, SHORT_LEASE, cleanup)
        cleanup.callback(world.save, logs)
        run = Run(world, seed)
        problems = run.outcome.problems
        world.converge()
        world.wait_until(world.history.terms, "the log to name the leader")
        try:
            yield run
            world.churn.wind_down()
            world.converge()
            world.wait_until(
                lambda: all(invariants.judged(world.history).values()),
                "the logs to give every check something to judge",
            )
        except FailedError as error:
            problems.append(str(error))
        problems += invariants.broken(world.history)
        problems += [f"{t.process}: {t.measure} grew" for t in run.outcome.trends if not t.flat]
