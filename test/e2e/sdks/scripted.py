"""A plugin that does what the name of each Node, Service or route tells it to.

A name that starts with "hold" waits for the file GATES/NAME. One that starts with "deaf" does so
even when it is cancelled.
"""

import logging
import sys
import threading
import time
from pathlib import Path

import hawser_sdk as sdk
from hawser_sdk import pb

SECRET = "hunter2-hunter2"
FAILURES = {
    "invalid": lambda: sdk.InvalidInputError("bad annotation"),
    "denied": lambda: sdk.DeniedError("no access"),
    "throttled": lambda: sdk.ThrottledError("slow down", retry_after=1.5),
    "transient": lambda: sdk.TransientError("try again"),
    "pending": lambda: sdk.Pending("booting", retry_after=2, ingress=[pb.Ingress(ip="192.0.2.2")]),
    "elsewhere": lambda: sdk.ImplementedElsewhere("not mine"),
    "missing": lambda: FileNotFoundError("404"),
    "index": lambda: IndexError("no first item"),
    "exit": lambda: SystemExit(3),
    "leak": lambda: RuntimeError(f"token {SECRET}\n\udcff" + "é" * 9000),
}
log = logging.getLogger(__name__)


class Scripted(sdk.Plugin):
    def __init__(self, options):
        sdk.register_secret(SECRET)
        self.flags = options.flags
        self.sixteen = threading.Barrier(16)

    def effective_settings(self):
        return f"token: {SECRET}"

    def start(self):
        if self.flags.fault == "start":
            raise sdk.TransientError("no room")
        log.info("Started")

    def close(self):
        log.info("Closed")

    def get_metrics(self):
        return "scripted_total 1\n"

    def act(self, context, name):
        log.info("Entered %s.", name)
        try:
            while name.startswith(("hold", "deaf")) and not (self.flags.gates / name).exists():
                (context.sleep if name.startswith("hold") else time.sleep)(0.01)
            if name == "together":
                self.sixteen.wait(60)
            if name.endswith("write"):
                context.check_may_write()
            if name == "busy":
                context.add_event("Noted", f"with {SECRET}", warning=True)
                context.set_pod_condition("pod", pb.Condition(type="a/b", message=SECRET))
                field = pb.FieldChange(field="key", to=SECRET)
                change = pb.Change(action="CHANGE_ACTION_CREATE", kind="Pool", name="p")
                change.fields.append(field)
                context.apply(change, lambda: log.info("Wrote"))
                raise sdk.DeniedError("only half")
            if name in FAILURES:
                raise FAILURES[name]()
        finally:
            log.info("Left %s.", name)

    def describe(self, request):
        can = pb.Capabilities(instances=True, load_balancers=True, routes=True, volumes=True)
        return pb.DescribeResponse(capabilities=can)

    def get_instance(self, context, request, node):
        self.act(context, node.name)
        return None if node.name == "forgot" else pb.Instance(state=pb.INSTANCE_STATE_RUNNING)

    def get_instances(self, context, request):
        self.act(context, request.cluster_name)
        return super().get_instances(context, request)

    def ensure_load_balancer(self, context, request, spec):
        self.act(context, spec.service.name)
        return None if spec.service.name == "forgot" else [pb.Ingress(ip="192.0.2.1")]

    def get_load_balancer(self, context, request):
        self.act(context, request.service.name)
        return None if request.service.name == "forgot" else pb.GetLoadBalancerResponse(exists=True)

    def delete_load_balancer(self, context, request):
        self.act(context, request.service.name)

    def list_routes(self, context, request):
        if request.cluster_name == "forgot":
            return None
        return self.pages(context, request.cluster_name)

    def pages(self, context, name):
        yield pb.Route(name="first")
        self.act(context, name)

    def create_route(self, context, request, route):
        self.act(context, route.name)

    def delete_route(self, context, request, route):
        self.act(context, route.name)

    def get_volume_labels(self, context, request):
        self.act(context, request.volume.name)
        return pb.GetVolumeLabelsResponse(zones=["a"])


def add_flags(parser):
    parser.add_argument("--gates", type=Path, default=Path())
    parser.add_argument("--fault")


async def delete_later(self, context, request):
    pass


if __name__ == "__main__":
    if "--fault=async" in sys.argv:
        Scripted.delete_load_balancer = delete_later
    if "--fault=lacks" in sys.argv:
        del Scripted.delete_route
    sdk.main("scripted", Scripted, version="1.2.3", add_flags=add_flags)
