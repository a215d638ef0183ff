"""The first five promises of docs/reliability.md, held against a history."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from faults.history import BalancerLife, History

# Yields one entry for each act that it judges: what is wrong with it, or None.
Check = Callable[[History], Iterator[str | None]]


def clock(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%H:%M:%S.%f")[:-3]


def node_deletions(history: History) -> Iterator[str | None]:
    for write in history.writes_to("nodes"):
        if write.replica and write.verb == "delete" and not write.refused:
            machine = history.machine(write.name, write.received)
            living = machine is None or write.received < machine.died
            problem = f"{clock(write.received)} {write.replica} deleted the living {write.name}"
            yield problem if living else None


def route_deletions(history: History) -> Iterator[str | None]:
    deletes = [w for w in history.writes_to("nodes") if w.verb == "delete" and not w.refused]
    routes = {frozenset((each.pod_cidr, each.address)): each for each in history.machines}
    for write in history.cloud_writes:
        if write.action == "DeleteClusterRoute" and (machine := routes.get(write.targets)):
            gone = any(
                each.name == machine.name and machine.born <= each.received <= write.at
                for each in deletes
            )
            problem = f"{clock(write.at)} {write.replica} deleted the route of {machine.name}"
            yield None if gone else problem


def untainted_nodes(history: History) -> Iterator[str | None]:
    # By the machine's address, as the hosts' patches have left its Node.
    addressed: dict[str, bool] = defaultdict(bool)
    untainted: set[str] = set()
    for write in history.writes_to("nodes"):
        machine = history.machine(write.name, write.ended)
        if machine is None or write.verb == "delete" or write.refused:
            continue
        address = machine.address
        if not write.succeeded:
            # It may have brought the addresses.
            addressed[address] |= bool(write.replica)
            continue
        sound = addressed[address] if write.addresses is None else address in write.addresses
        if write.replica:
            addressed[address] = sound
            if write.tainted is False:
                untainted.add(address)
        if write.tainted is False or (write.tainted is None and address in untainted):
            problem = f"{clock(write.ended)} {write.name} is untainted without {address}"
            yield None if sound else problem


def _balancers_by_service(history: History) -> dict[str, list[BalancerLife]]:
    lives = defaultdict(list)
    for life in history.balancers.values():
        lives[life.service_uid].append(life)
    return lives


def missing_finalizers(history: History) -> Iterator[str | None]:
    lives = _balancers_by_service(history)
    for write in history.writes_to("services"):
        if write.uid in lives and write.verb != "create" and not write.finalizer:
            exists = any(
                life.created < write.received and write.ended < life.deleted
                for life in lives[write.uid]
            )
            problem = f"{clock(write.ended)} {write.name} has a load balancer and no finalizer"
            yield problem if exists else None


def _service_writes(history: History) -> list[tuple[float, str, str]]:
    """When, by which replica and for which Service, in the cluster and the cloud alike."""
    cloud = [(w.at, w.replica, w.service_uid) for w in history.cloud_writes]
    cluster = [(w.received, w.replica, w.uid) for w in history.writes_to("services")]
    return sorted(write for write in cloud + cluster if write[1] and write[2])


def _last_term(terms: list[tuple[float, str]], replica: str, at: float) -> tuple[int, int]:
    """The number of the replica's latest term at that time (0: none), and of anyone's."""
    current = bisect.bisect(terms, at, key=lambda term: term[0])
    own = next((n for n in range(current, 0, -1) if terms[n - 1][1] == replica), 0)
    return own, current


def service_writers(history: History) -> Iterator[str | None]:
    terms = history.terms()
    newest: dict[str, int] = {}
    for at, replica, uid in _service_writes(history):
        term, _ = _last_term(terms, replica, at)
        newest[uid] = max(term, newest.get(uid, 1))
        problem = f"{clock(at)} {replica} wrote for the Service {uid} in another's term"
        yield problem if term < newest[uid] else None


def late_writes(history: History) -> int:
    """Counts writes for a Service that arrived after their sender had lost the Lease.

    No Lease can recall a request that is on its way. It breaks a promise only if the next leader
    has acted on that Service first.
    """
    terms = history.terms()
    numbers = (_last_term(terms, replica, at) for at, replica, _ in _service_writes(history))
    return sum(own < current for own, current in numbers)


def doubled_balancers(history: History) -> Iterator[str | None]:
    for uid, lives in _balancers_by_service(history).items():
        ordered = sorted(lives, key=lambda life: life.created)
        ends = itertools.accumulate((life.deleted for life in ordered), max, initial=-math.inf)
        for life, earlier_end in zip(ordered, ends, strict=False):
            problem = f"{clock(life.created)} the Service {uid} got a second load balancer"
            yield problem if life.created < earlier_end else None


def foreign_writes(history: History) -> Iterator[str | None]:
    for write in history.writes_to("nodes") + history.writes_to("services"):
        if write.replica:
            problem = f"{clock(write.received)} {write.replica} tried to {write.verb} {write.name}"
            yield problem if write.name in history.foreign else None
    for call in history.cloud_writes:
        touched = ", ".join(sorted(call.targets & history.foreign))
        yield f"{clock(call.at)} {call.replica} sent {call.action} {touched}" if touched else None


# The promise's number, and what the check judges.
CHECKS: dict[tuple[int, str], Check] = {
    (1, "deletions of Nodes"): node_deletions,
    (1, "deletions of routes"): route_deletions,
    (2, "writes to untainted Nodes"): untainted_nodes,
    (3, "writes that left a Service with no finalizer"): missing_finalizers,
    (4, "writes for Services"): service_writers,
    (4, "load balancers created"): doubled_balancers,
    (5, "writes to cluster and cloud"): foreign_writes,
}


def broken(history: History) -> list[str]:
    return [
        f"promise {promise}: {problem}"
        for (promise, _), check in CHECKS.items()
        for problem in check(history)
        if problem
    ]


def judged(history: History) -> dict[tuple[int, str], int]:
    return {key: sum(1 for _ in check(history)) for key, check in CHECKS.items()}
