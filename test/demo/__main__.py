"""Runs the main job against a real API server, step by step."""

import argparse
import contextlib
import shlex
import signal
import sys
import time

from demo.screen import Screen
from demo.story import Story
from harness import ControlPlane, Rig
from harness.process import ExitedError


def _keep_running(cluster: ControlPlane, story: Story, screen: Screen) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        screen.finish("It is still running, until you press Ctrl-C. In another terminal:")
        screen.say(f"export KUBECONFIG={cluster.admin.kubeconfig}")
        screen.say(f"{shlex.quote(str(cluster.programs['kubectl']))} get nodes -o wide")
        screen.say(f"tail -f {story.host.log_path}")
        screen.say(f"$EDITOR {story.inventory.path}   # the cloud's instances")
        # Not signal.pause(), which sleeps on if the signal comes just before it.
        while True:
            time.sleep(1)


def _run(screen: Screen, keep: bool) -> int:
    screen.step("etcd and kube-apiserver start, on loopback")
    with ControlPlane() as cluster, Rig(lambda: cluster) as rig:
        version = cluster.kube.request("GET", "/version")["gitVersion"]
        screen.passed(f"Kubernetes {version} answers at {cluster.url}")
        story = Story(cluster, rig, screen)
        try:
            story.tell()
        except (AssertionError, ExitedError, OSError) as error:
            for process in rig.processes:
                screen.finish(f"The log of {process.name} ends:")
                screen.output(process.tail(30))
            screen.finish(f"This step failed: {error}", failed=True)
            return 1
        screen.finish(f"Every step passed, in {screen.elapsed:.1f} s.")
        if keep:
            _keep_running(cluster, story, screen)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--keep", action="store_true", help="leave it all running until Ctrl-C")
    keep = parser.parse_args().keep
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _run(Screen(), keep)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
