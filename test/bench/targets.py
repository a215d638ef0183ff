"""The rows of the report, and what Hawser must reach in each."""

from dataclasses import dataclass

from bench.contestants import DEFAULT, FLOOR, HAWSER, TUNED
from bench.samples import Samples
from bench.scale import TENFOLD, USUAL

LEASE_SECONDS = 15.0
RENEWAL_SECONDS = 2.0


@dataclass(frozen=True)
class Ratio:
    """The median of `ours` is at most `limit` times that of `other`."""

    other: str
    limit: float
    ours: str = HAWSER

    def judge(self, samples: Samples, figure: str) -> tuple[bool, str]:
        ratio = samples.median(figure, self.ours) / samples.median(figure, self.other)
        return ratio <= self.limit, f"{_times(ratio)} of {self.other} ({_times(self.limit)})"


@dataclass(frozen=True)
class Ceiling:
    """No value of `ours` is above `limit`."""

    limit: float
    ours: str = HAWSER

    def judge(self, samples: Samples, figure: str) -> tuple[bool, str]:
        worst = max(samples.of(figure, self.ours))
        return worst <= self.limit, f"at most {worst:.3g} ({self.limit:g})"


def _times(ratio: float) -> str:
    return f"1/{1 / ratio:.3g}" if 0 < ratio < 0.5 else f"{ratio:.2f}"


@dataclass(frozen=True)
class Row:
    figure: str
    title: str
    targets: tuple[Ratio | Ceiling, ...] = ()


def _against_both(limit: float) -> tuple[Ratio, ...]:
    return Ratio(DEFAULT, limit), Ratio(TUNED, limit)


SIDE_BY_SIDE = (
    Row(
        "initialise_seconds",
        "Initialise the waiting Nodes, s",
        (Ratio(DEFAULT, 1 / 20), Ratio(TUNED, 1), Ratio(FLOOR, 1.2)),
    ),
    Row("initialise_cpu", "CPU for that, s", (Ratio(TUNED, 1 / 4),)),
    Row("initialise_server_cpu", "The control plane's CPU for that, s"),
    Row("initialise_requests", "Cloud requests for that", _against_both(1 / 50)),
    Row("memory", "Private memory in a large cluster, MiB", _against_both(1 / 10)),
    Row("peak_memory", "The same at its peak, MiB", _against_both(1 / 5)),
    Row("proportional_memory", "Memory with a share of shared code, MiB"),
    Row("heartbeat_cpu", "CPU under status updates, s a minute", _against_both(1 / 8)),
    Row("not_ready_requests", "Cloud requests for NotReady Nodes, a minute", _against_both(1 / 30)),
    Row("route_seconds", "New Node until its route is ready, s", _against_both(1 / 25)),
    Row("backend_seconds", "New Node until in every load balancer, s", (Ratio(DEFAULT, 1 / 30),)),
    Row("backend_updates", "Updates of each load balancer for that", (Ceiling(1),)),
    Row("start_seconds", "Start until the first Node is initialised, s", _against_both(1 / 3)),
    Row("sigterm_seconds", "SIGTERM until work resumes, s", _against_both(1 / 50)),
    Row("sigkill_seconds", "SIGKILL until work resumes, s", (Ceiling(LEASE_SECONDS + 0.5),)),
    Row("hop_one", "A call about one Node, with no cloud, ms"),
    Row("hop_batch", "A call about 100 Nodes, with no cloud, ms"),
)

_LINEAR = (Ratio(USUAL, 1.5, ours=TENFOLD),)
AT_SCALE = (
    Row("node_time", "Time for each Node, ms", _LINEAR),
    Row("node_cpu", "CPU for each Node, ms", _LINEAR),
    Row("node_memory", "Memory for each Node, KiB", _LINEAR),
    Row("service_time", "Time for each Service, ms", _LINEAR),
    Row("service_cpu", "CPU for each Service, ms", _LINEAR),
    Row("service_memory", "Memory for each Service, KiB", _LINEAR),
    Row(
        "renewal_gap",
        "Longest time between renewals, s",
        (Ceiling(RENEWAL_SECONDS + 0.5, TENFOLD),),
    ),
    Row("refresh_wait", "Longest wait of a new Node in a refresh, s", (Ceiling(0.5, TENFOLD),)),
)


def misses(samples: Samples) -> list[str]:
    """Returns a line for each target that was measured and missed."""
    return [
        f"{row.title}: {text}"
        for row in (*SIDE_BY_SIDE, *AT_SCALE)
        if row.figure in samples.values
        for met, text in (target.judge(samples, row.figure) for target in row.targets)
        if not met
    ]
