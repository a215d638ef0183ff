"""The simulated account's instances as Nodes, and Services with Tencent's annotations."""

from functools import partial

from clouds.annotations import with_prefix
from clouds.core import objects
from harness.stubs import pb

PREFIX = "service.beta.kubernetes.io/tencentcloud-loadbalancer-"
spelled_out = partial(with_prefix, PREFIX)
TKE_SUBNET = "service.kubernetes.io/qcloud-loadbalancer-internal-subnetid"
TKE_EXISTING = "service.kubernetes.io/tke-existed-lbid"
TKE_OWNED = "service.kubernetes.io/loadbalance-id"


def service(annotations=(), *, name="web", at=(), **fields):
    """`at` are the addresses in its status."""
    ingress = [pb.Ingress(ip=address) for address in at]
    annotations = spelled_out(dict(annotations))
    return objects.service(name, annotations=annotations, ingress=ingress, **fields)


def nodes_of(instances, **fields):
    """Named by address, as upstream required."""
    return [objects.node(each.address, each.provider_id, **fields) for each in instances]


def targets(instances, node_port=30080):
    return {(each.id, node_port) for each in instances}


def remember(item, answer):
    """Writes an answer to its Service, as the host would."""
    item.annotations.update(answer.result.update.set_annotations)
    if answer.result.update.set_conditions:
        del item.conditions[:]
        item.conditions.extend(answer.result.update.set_conditions)
    if answer.done:
        del item.ingress[:]
        item.ingress.extend(pb.Ingress(ip=address) for address in answer.ingress)
    return answer


def reasons(answer):
    return {event.reason for event in answer.events if event.warning}
