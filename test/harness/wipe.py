"""Empties a cluster that has no controllers to do it."""

import contextlib
from collections.abc import Collection, Iterator

from harness.kube import RESOURCES, ApiError, Kube, path_of
from harness.objects import Object

_METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}


def _everything(kube: Kube) -> Iterator[tuple[str, Object]]:
    # Namespaces come last, when they are empty.
    for resource in sorted(RESOURCES, key=lambda name: name == "namespaces"):
        for item in kube.request("GET", path_of(resource), None, _METADATA_ONLY)["items"] or []:
            yield resource, item["metadata"]


def snapshot(kube: Kube) -> set[str]:
    """Returns the UID of every object."""
    return {metadata["uid"] for _, metadata in _everything(kube)}


def wipe(kube: Kube, keep: Collection[str]) -> None:
    """Deletes all objects but the API server's own and those whose UID is in `keep`."""
    for resource, metadata in _everything(kube):
        managers = {entry["manager"] for entry in metadata.get("managedFields", [])}
        if metadata["uid"] not in keep and "kube-apiserver" not in managers:
            with _unless_gone():
                _delete(kube, resource, metadata)


@contextlib.contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise


def _delete(kube: Kube, resource: str, metadata: Object) -> None:
    name, namespace = metadata["name"], metadata.get("namespace", "")
    if metadata.get("finalizers"):
        kube.patch(resource, name, {"metadata": {"finalizers": None}}, namespace)
    options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
    kube.raw("DELETE", path_of(resource, name, namespace), options)
    if resource == "namespaces":
        kube.replace({**kube.get(resource, name), "spec": {"finalizers": []}}, "finalize")
