package bridge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

// What joins the zones of a replicated disk in one label.
const zoneSeparator = "__"

type volumes struct{ *sessions }

func (v volumes) GetVolumeLabels(ctx context.Context, req *pb.GetVolumeLabelsRequest) (zones []string, region string, err error) {
	notTheirs := hawser.ImplementedElsewhere(fmt.Sprintf("the provider does not label volumes of the source %q", req.Volume.GetSource()))
	volume := toVolume(req.Volume)
	if volume == nil {
		return nil, "", notTheirs
	}
	var labels map[string]string
	err = v.read(ctx, func(cloud cloudprovider.Interface) (err error) {
		labeler, ok := cloud.(cloudprovider.PVLabeler)
		if !ok {
			return unsupported("volumes")
		}
		labels, err = labeler.GetLabelsForVolume(ctx, volume)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	if labels == nil {
		return nil, "", notTheirs
	}
	if joined := cmp.Or(labels[v1.LabelTopologyZone], labels[v1.LabelFailureDomainBetaZone]); joined != "" {
		zones = mapped(strings.Split(joined, zoneSeparator), strings.TrimSpace)
		if slices.Contains(zones, "") {
			return nil, "", fmt.Errorf("the provider's list of zones, %q, has an empty entry", joined)
		}
	}
	slices.Sort(zones)
	return slices.Compact(zones), cmp.Or(labels[v1.LabelTopologyRegion], labels[v1.LabelFailureDomainBetaRegion]), nil
}

// toVolume returns nil for a source that is no cloud's disk.
func toVolume(from *pb.Volume) *v1.PersistentVolume {
	var source v1.PersistentVolumeSource
	switch id := from.GetId(); from.GetSource() {
	case "csi":
		source.CSI = &v1.CSIPersistentVolumeSource{Driver: from.CsiDriver, VolumeHandle: id}
	case "awsElasticBlockStore":
		source.AWSElasticBlockStore = &v1.AWSElasticBlockStoreVolumeSource{VolumeID: id}
	case "azureDisk":
		source.AzureDisk = &v1.AzureDiskVolumeSource{DiskName: path.Base(id), DataDiskURI: id}
	case "cinder":
		source.Cinder = &v1.CinderPersistentVolumeSource{VolumeID: id}
	case "gcePersistentDisk":
		source.GCEPersistentDisk = &v1.GCEPersistentDiskVolumeSource{PDName: id}
	case "vsphereVolume":
		source.VsphereVolume = &v1.VsphereVirtualDiskVolumeSource{VolumePath: id}
	default:
		return nil
	}
	return &v1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: from.Name, Labels: maps.Clone(from.Labels)},
		Spec:       v1.PersistentVolumeSpec{PersistentVolumeSource: source},
	}
}
