"""What the socket between host and plugin adds to a call."""

import itertools
import time

from bench import contestants
from bench.contestants import HAWSER
from bench.samples import Plan, Samples
from bench.stage import Stage

_DURATION = "hawser_plugin_call_duration_seconds"


def socket_hop(plan: Plan, samples: Samples) -> None:
    """A call to a plugin whose cloud takes no time"""
    for figure, count in (("hop_one", 1), ("hop_batch", 100)):
        with Stage() as stage:
            stage.add_initialised_nodes(range(count))
            cloud = stage.cloud(count)
            cloud.settings["latency"] = "0s"
            cloud.save()
            with contestants.start(
                HAWSER, stage, cloud, "--node-status-update-frequency=10ms"
            ) as replica:
                replica.wait_for_log("successfully acquired lease")
                totals = []
                for _ in range(plan.rounds + 1):
                    time.sleep(1)
                    metrics = replica.manager.metrics()
                    totals.append(
                        [
                            metrics.total(f"{_DURATION}_{part}", method="GetInstances")
                            for part in ("sum", "count")
                        ]
                    )
            for (seconds, calls), (later_seconds, later_calls) in itertools.pairwise(totals):
                mean = (later_seconds - seconds) / (later_calls - calls)
                samples.add(HAWSER, **{figure: mean * 1000})
