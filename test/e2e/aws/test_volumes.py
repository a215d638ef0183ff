"""Where EBS volumes live."""

from clouds.aws.backend import REGION
from harness.stubs import pb

IN_TREE = "awsElasticBlockStore"


def test_a_volume_is_where_ec2_says(aws, plugin):
    zone = f"{REGION}b"
    volume = aws.ec2.create_volume(AvailabilityZone=zone, Size=1)["VolumeId"]
    forms = [
        pb.Volume(source=IN_TREE, id=volume),
        pb.Volume(source=IN_TREE, id=f"aws:///{volume}"),
        pb.Volume(source=IN_TREE, id=f"aws://{REGION}c/{volume}"),
        pb.Volume(source="csi", csi_driver="ebs.csi.aws.com", id=volume),
    ]
    for form in forms:
        response = plugin.get_volume_labels(form)
        assert (list(response.zones), response.region) == ([zone], REGION), form


def test_what_gets_no_labels(aws, plugin):
    def ask(**fields):
        response = plugin.get_volume_labels(pb.Volume(**fields))
        assert not response.zones
        return response.result

    elsewhere = ask(source="csi", csi_driver="efs.csi.aws.com", id="fs-1")
    assert elsewhere.outcome == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    assert ask(source=IN_TREE, id="placeholder-for-provisioning").outcome == pb.OUTCOME_DONE
    assert ask(source=IN_TREE, id="disk-1").failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    assert aws.calls == []

    missing = ask(source=IN_TREE, id="vol-0123456789abcdef0")
    assert missing.outcome == pb.OUTCOME_FAILED
    assert "vol-0123456789abcdef0" in missing.message
