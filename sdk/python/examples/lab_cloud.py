"""Stands in for a cloud's client library. It keeps records in SQLite, and carries no traffic."""

import contextlib
import dataclasses
import ipaddress
import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

_SCHEMA = """
CREATE TABLE IF NOT EXISTS load_balancers (name PRIMARY KEY, address UNIQUE, settings);
CREATE TABLE IF NOT EXISTS routes (cidr PRIMARY KEY, cluster, machine);
"""


class ConflictError(Exception):
    """What was asked for is taken."""


@dataclasses.dataclass(frozen=True)
class Machine:
    name: str
    id: str
    address: str
    zone: str
    running: bool = True


@dataclasses.dataclass(frozen=True)
class LoadBalancer:
    address: str
    settings: dict[str, str]


class LabCloud:
    """Thread-safe. When the database cannot be reached, every method raises `sqlite3.Error`."""

    def __init__(self, database: Path, address_pool: str, machines: Sequence[Machine]) -> None:
        self.database = database.absolute()
        self.address_pool = ipaddress.ip_network(address_pool)
        self._by_name = {machine.name: machine for machine in machines}
        self._by_id = {machine.id: machine for machine in machines}
        self._lock = threading.Lock()

    def create_database(self) -> None:
        with self._transaction(mode="rwc") as database:
            database.executescript(_SCHEMA)

    def machine_named(self, name: str) -> Machine | None:
        return self._by_name.get(name)

    def machine(self, machine_id: str) -> Machine | None:
        return self._by_id.get(machine_id)

    def load_balancer(self, name: str) -> LoadBalancer | None:
        rows = self._run("SELECT address, settings FROM load_balancers WHERE name = ?", name)
        return LoadBalancer(rows[0][0], json.loads(rows[0][1])) if rows else None

    def create_load_balancer(self, name: str, settings: dict[str, str]) -> LoadBalancer:
        with self._transaction() as database:
            taken = {row[0] for row in database.execute("SELECT address FROM load_balancers")}
            for address in map(str, self.address_pool.hosts()):
                if address not in taken:
                    row = (name, address, json.dumps(settings))
                    database.execute("INSERT INTO load_balancers VALUES (?, ?, ?)", row)
                    return LoadBalancer(address, settings)
        raise ConflictError(f"every address of {self.address_pool} is in use")

    def update_load_balancer(self, name: str, settings: dict[str, str]) -> None:
        statement = "UPDATE load_balancers SET settings = ? WHERE name = ?"
        self._run(statement, json.dumps(settings), name)

    def delete_load_balancer(self, name: str) -> None:
        self._run("DELETE FROM load_balancers WHERE name = ?", name)

    def routes(self, cluster: str) -> dict[str, str]:
        """Returns the id of the machine that each of the cluster's ranges leads to."""
        rows = self._run("SELECT cidr, machine FROM routes WHERE cluster = ?", cluster)
        return {row[0]: row[1] for row in rows}

    def create_route(self, cluster: str, cidr: str, machine_id: str) -> None:
        try:
            self._run("INSERT INTO routes VALUES (?, ?, ?)", cidr, cluster, machine_id)
        except sqlite3.IntegrityError as error:
            raise ConflictError(f"there is another route to {cidr}") from error

    def delete_route(self, cluster: str, cidr: str) -> None:
        self._run("DELETE FROM routes WHERE cluster = ? AND cidr = ?", cluster, cidr)

    def _run(self, statement: str, *values: str) -> list[tuple[str, ...]]:
        with self._transaction() as database:
            return database.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _transaction(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        uri = f"{self.database.as_uri()}?mode={mode}"
        with self._lock, contextlib.closing(sqlite3.connect(uri, uri=True)) as database, database:
            yield database
