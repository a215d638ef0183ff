"""Zone labels and node affinity on PersistentVolumes."""

import pytest

from e2e.steps import REGION, ZONE, versions, volume, wait_for_event, wait_for_warning
from harness import HOST_RULES, eventually, rule

VOLUMES = "--controllers=*,volume-label-controller"
VOLUME_RULE = rule("persistentvolumes", "list watch patch")
DRIVER = "disk.example.com"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"


def csi(handle, driver=DRIVER):
    return {"driver": driver, "volumeHandle": handle}


def affinity(*pairs):
    terms = [{"key": key, "operator": "In", "values": values} for key, values in pairs]
    return {"required": {"nodeSelectorTerms": [{"matchExpressions": terms}]}}


def wait_until_labelled(kube, name):
    wait_for_event(kube, name, "VolumeLabeled")
    item = kube.get("persistentvolumes", name)
    return item["metadata"]["labels"], item["spec"]["nodeAffinity"]


@pytest.fixture
def inventory(rig):
    disks = [
        {"id": "zonal", "region": "lab", "zones": ["lab-a"]},
        {"id": "replicated", "region": "lab", "zones": ["lab-c", "lab-b"]},
        {"id": "regional", "region": "lab"},
    ]
    return rig.inventory(volumes={"csiDriver": DRIVER, "disks": disks})


@pytest.fixture
def identity(cluster):
    return cluster.identity("labeller", [*HOST_RULES, VOLUME_RULE])


def test_volumes_get_labels_and_affinity_where_they_have_none(
    kube, inventory, identity, start_local
):
    kube.create(volume("another-driver", csi=csi("zonal", "other.example.com")))
    kube.create(volume("host-path", hostPath={"path": "/data"}))
    kube.create(volume("opted-out", {"hawser/provider": "none"}, csi=csi("zonal")))
    others = versions(kube, "persistentvolumes")
    kube.create(volume("zonal", {ZONE: "stale", BETA_ZONE: "stale", "a": "b"}, csi=csi("zonal")))
    start_local(inventory, VOLUMES, identity=identity)
    own = affinity(("example.com/rack", ["r1"]))
    kube.create(volume("pinned", csi=csi("zonal"), nodeAffinity=own))
    kube.create(volume("replicated", csi=csi("replicated")))
    kube.create(volume("regional", csi=csi("regional")))

    assert wait_until_labelled(kube, "zonal") == (
        {ZONE: "lab-a", BETA_ZONE: "lab-a", REGION: "lab", "a": "b"},
        affinity((ZONE, ["lab-a"]), (REGION, ["lab"])),
    )
    assert wait_until_labelled(kube, "pinned") == ({ZONE: "lab-a", REGION: "lab"}, own)
    assert wait_until_labelled(kube, "replicated") == (
        {ZONE: "lab-b__lab-c", REGION: "lab"},
        affinity((ZONE, ["lab-b", "lab-c"]), (REGION, ["lab"])),
    )
    assert wait_until_labelled(kube, "regional") == ({REGION: "lab"}, affinity((REGION, ["lab"])))
    assert versions(kube, "persistentvolumes", *others) == others


def test_a_missing_disk_is_reported_until_it_is_there(kube, inventory, identity, start_local):
    start_local(inventory, VOLUMES, identity=identity)
    kube.create(volume("late", csi=csi("late")))
    wait_for_warning(kube, "late", 'no disk "late"')

    inventory.settings["volumes"]["disks"].append({"id": "late", "zones": ["lab-d"]})
    inventory.save()

    assert wait_until_labelled(kube, "late") == ({ZONE: "lab-d"}, affinity((ZONE, ["lab-d"])))


def test_without_the_right_to_list_volumes_the_controller_waits(
    cluster, kube, inventory, start_local
):
    kube.create(volume("zonal", csi=csi("zonal")))
    identity = cluster.identity("no-volumes", HOST_RULES)
    host = start_local(inventory, VOLUMES, identity=identity)
    host.wait_for_log("resources: ['persistentvolumes']")

    cluster.grant(identity.user, [VOLUME_RULE])

    assert wait_until_labelled(kube, "zonal")[0][ZONE] == "lab-a"


def test_the_plugin_is_told_each_kind_of_disk(kube, scripted, identity, start_host):
    uri = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/d"
    sources = {
        "csi": (csi("handle"), "handle"),
        "awsElasticBlockStore": ({"volumeID": "vol-1"}, "vol-1"),
        "gcePersistentDisk": ({"pdName": "pd-1"}, "pd-1"),
        "azureDisk": ({"diskName": "d", "diskURI": uri, "kind": "Managed"}, uri),
        "cinder": ({"volumeID": "c-1"}, "c-1"),
        "vsphereVolume": ({"volumePath": "[store] v.vmdk"}, "[store] v.vmdk"),
    }
    for source, (fields, _) in sources.items():
        kube.create(volume(source.lower(), {"a": "b"}, **{source: fields}))
    sim = scripted(capabilities={"volumes": True})
    start_host(sim, VOLUMES, identity=identity)

    eventually(lambda: len(sim.calls("GetVolumeLabels")) >= len(sources))

    told = [call.request.volume for call in sim.calls("GetVolumeLabels")]
    assert {v.source: v.id for v in told} == {key: entry[1] for key, entry in sources.items()}
    assert {v.name: v.csi_driver for v in told if v.csi_driver} == {"csi": DRIVER}
    assert all(v.labels == {"a": "b"} for v in told)
