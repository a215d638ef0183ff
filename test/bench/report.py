"""The benchmark's table, and its targets."""

from collections.abc import Callable

from bench.initialise import Result

WRITES_PER_NODE = 2
NODES_PER_CALL = 20
MEMORY_MB = 25
MEMORY_NODES = 5000


def _calls(result: Result) -> int:
    return sum(result.plugin_calls.values())


_ROWS: list[tuple[str, Callable[[Result], str], str]] = [
    ("Nodes", lambda r: f"{r.nodes:,}", "Target"),
    ("Size of a Node, KB", lambda r: f"{r.node_bytes / 1000:.1f}", ""),
    ("Time to initialise all, s", lambda r: f"{r.seconds:.2f}", ""),
    ("API writes per Node", lambda r: f"{r.node_writes / r.nodes:.3f}", f"{WRITES_PER_NODE}"),
    ("Events per Node", lambda r: f"{r.event_writes / r.nodes:.3f}", ""),
    ("Plugin calls", lambda r: f"{_calls(r):,}", f"at most 1 per {NODES_PER_CALL} Nodes"),
    ("CPU of the host, s", lambda r: f"{r.cpu_seconds['host']:.2f}", ""),
    ("  of the plugin", lambda r: f"{r.cpu_seconds['plugin']:.2f}", ""),
    ("  of kube-apiserver", lambda r: f"{r.cpu_seconds['kube-apiserver']:.2f}", ""),
    ("  of etcd", lambda r: f"{r.cpu_seconds['etcd']:.2f}", ""),
    (
        "Host's private memory, MB",
        lambda r: f"{r.private_mb:.1f}",
        f"at most {MEMORY_MB} at {MEMORY_NODES:,} Nodes",
    ),
    ("  heap and stacks", lambda r: f"{r.anonymous_mb:.1f}", ""),
    ("  at its peak", lambda r: f"{r.peak_private_mb:.1f}", ""),
]


def table(results: list[Result]) -> str:
    return "\n".join(
        f"{title:<27}{''.join(f'{cell(result):>10}' for result in results)}   {target}".rstrip()
        for title, cell, target in _ROWS
    )


def misses(result: Result) -> list[str]:
    """Returns a sentence for each target that was missed."""
    limits: list[tuple[str, float, float]] = [
        ("API writes", result.node_writes, WRITES_PER_NODE * result.nodes),
        ("plugin calls", _calls(result), result.nodes // NODES_PER_CALL),
    ]
    if result.nodes == MEMORY_NODES:
        limits.append(("MB of private memory", result.private_mb, MEMORY_MB))
    return [
        f"{result.nodes:,} Nodes took {value:g} {what}; the target is at most {limit:g}"
        for what, value, limit in limits
        if value > limit
    ]
