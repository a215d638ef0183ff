"""Two ways to give the plain plugin a fault."""

import time
from collections.abc import Callable
from typing import Any

from conformance.plain_plugin import Cloud, Message, Plain, instances, results

Function = Callable[..., Any]

BROKEN: dict[str, type[Plain]] = {}
GONE = instances.INSTANCE_STATE_NOT_FOUND


def replaces(method: str, case: str) -> Callable[[Function], None]:
    """The function takes the method's place. It gets `self`, then the method's arguments."""

    def register(function: Function) -> None:
        assert case not in BROKEN
        assert hasattr(Plain, method)
        BROKEN[case] = type("Broken", (Plain,), {method: function})

    return register


def spoils(method: str, case: str) -> Callable[[Function], None]:
    """The function alters what the method returns. It gets that, then the method's arguments."""

    def register(function: Function) -> None:
        def spoiled(self: Plain, *args: object) -> Any:
            answer = getattr(Plain, method)(self, *args)
            function(answer, *args)
            return answer

        replaces(method, case)(spoiled)

    return register


def failed(result: Message) -> bool:
    return bool(result.outcome == results.OUTCOME_FAILED)


def linger(cloud: Cloud, until: Callable[[], object]) -> None:
    """The first create takes a second, which tells the harness when to strike. The next waits."""
    if not cloud.find("Balancer"):
        time.sleep(1)
    else:
        while not until():
            time.sleep(0.01)
