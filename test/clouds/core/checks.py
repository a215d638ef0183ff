"""The tests that every cloud's plugin must pass, whatever it builds."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from clouds.core.driver import Answer, Driver, Step, until_done
from clouds.core.faults import Failure, Fault
from clouds.core.simulator import Simulator


@contextlib.contextmanager
def no_writes(cloud: Simulator) -> Iterator[None]:
    """Fails if the cloud gets a write in the block, even one that changes nothing."""
    before = len(cloud.writes)
    yield
    assert cloud.writes[before:] == []


def check_settled(cloud: Simulator, driver: Driver, step: Step) -> None:
    """A second sync, and one after a restart, write nothing and say the same."""
    with no_writes(cloud):
        second = step(False)
        driver.restart()
        restarted = step(False)
    for answer in (second, restarted):
        assert answer.done, answer.result
        assert answer.changes == []
    assert second.ingress == restarted.ingress


def check_dry_run(cloud: Simulator, step: Step) -> Answer:
    """A dry run writes nothing, and lists exactly what the real run, made here too, changes."""
    with no_writes(cloud):
        planned = step(True)
    assert planned.done, planned.result
    before = len(cloud.writes)
    real = until_done(step)
    assert planned.changes == real.changes
    # The plugin's word for what it did is held against the cloud's log.
    made = [call.action for call in cloud.writes[before:] if not call.error]
    assert len(real.changes) == len(made), f"listed {real.changes}, but sent {made}"
    return real


@dataclass(frozen=True)
class Breakdown:
    """What happens at the Nth call."""

    failure: Failure
    after_effect: bool
    # Every later call fails too, and the plugin is then restarted: a crash at that point.
    crash: bool = False

    def __str__(self) -> str:
        what = "crash" if self.crash else self.failure.value
        return f"{what}-{'after' if self.after_effect else 'before'}"


# A plugin's own retry hides a server error from the code above it, and a rejection never reaches
# the retry, so it takes both to cover the recovery inside a call and that between calls.
REJECTED_BEFORE = Breakdown(Failure.REJECTED, after_effect=False)
REJECTED_AFTER = Breakdown(Failure.REJECTED, after_effect=True)
SERVER_ERROR_AFTER = Breakdown(Failure.SERVER_ERROR, after_effect=True)
BREAKDOWNS = (
    REJECTED_BEFORE,
    REJECTED_AFTER,
    Breakdown(Failure.SERVER_ERROR, after_effect=False),
    SERVER_ERROR_AFTER,
    Breakdown(Failure.LOST, after_effect=True),
    Breakdown(Failure.REJECTED, after_effect=True, crash=True),
)


def check_every_call_may_fail(
    cloud: Simulator,
    driver: Driver,
    arrange: Callable[[], Step],
    breakdown: Breakdown,
    *,
    only_writes: bool = False,
) -> None:
    """Breaks the Nth cloud call of a step, for every N. Each run must end as the unbroken one.

    `arrange` is called before each run, with the cloud reset and the plugin restarted. It builds
    the state to start from, and returns the step. The unbroken run goes last, so the caller can
    go on to assert that this shared end state is the right one.
    """

    def run(nth: int | None) -> list[bool]:
        cloud.reset()
        driver.restart()
        step = arrange()
        start = len(cloud.calls)
        if nth is not None:
            _run_broken(cloud, driver, step, breakdown, nth)
        else:
            until_done(step)
        return [call.write for call in cloud.calls[start:]]

    is_write = run(None)
    assert any(is_write), "the step writes nothing"
    expected = cloud.snapshot()
    for nth, write in enumerate(is_write, start=1):
        if write or not only_writes:
            try:
                run(nth)
                assert cloud.snapshot() == expected
            except AssertionError as error:
                calls = " ".join(f"{c.action}{c.error and f'({c.error})'}" for c in cloud.calls)
                error.add_note(f"with {breakdown} at call {nth} of the step. All calls: {calls}")
                raise
    run(None)


def _run_broken(
    cloud: Simulator, driver: Driver, step: Step, breakdown: Breakdown, nth: int
) -> None:
    fault = cloud.inject(Fault(breakdown.failure, nth=nth, after_effect=breakdown.after_effect))
    if breakdown.crash:
        cloud.inject(Fault(nth=nth + 1, times=None))
        while not fault.fired and not step(False).done:
            pass
        driver.restart()
        cloud.faults.clear()
    until_done(step, through_failures=True)
    assert fault.fired, "the step made fewer calls than before"
