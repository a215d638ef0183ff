package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"

	"hawser/sdk/go/pb"
)

var errCloud = errors.New("timeout")

func stateOf(instance *pb.Instance) string {
	return strings.TrimPrefix(instance.State.String(), "INSTANCE_STATE_")
}

func outcomeOf(result *pb.Result) string {
	return strings.TrimPrefix(result.Outcome.String(), "OUTCOME_")
}

func TestInstanceStates(t *testing.T) {
	const check, join, id = pb.Purpose_PURPOSE_CHECK, pb.Purpose_PURPOSE_INITIALIZE, "fake://1"
	type errs = map[string]error
	notFound := fmt.Errorf("wrapped: %w", cloudprovider.InstanceNotFound)
	known := &cloudprovider.InstanceMetadata{ProviderID: id}
	for name, c := range map[string]struct {
		cloud      *fake
		purpose    pb.Purpose
		providerID string
		want       string
	}{
		"running":                     {&fake{exists: true}, check, id, "RUNNING"},
		"stopped":                     {&fake{exists: true, stopped: true}, check, id, "STOPPED"},
		"gone":                        {&fake{}, check, id, "NOT_FOUND"},
		"false with an error":         {&fake{errors: errs{"Exists": errCloud}}, check, id, "UNSPECIFIED"},
		"not found, as an error":      {&fake{errors: errs{"Exists": notFound}}, check, id, "UNSPECIFIED"},
		"not found by name":           {&fake{errors: errs{"Exists": notFound}}, check, "", "NOT_FOUND"},
		"power unknown":               {&fake{exists: true, errors: errs{"Shutdown": errCloud}}, check, id, "UNSPECIFIED"},
		"power not implemented":       {&fake{exists: true, errors: errs{"Shutdown": cloudprovider.NotImplemented}}, check, id, "RUNNING"},
		"joins with power unknown":    {&fake{metadata: known, errors: errs{"Shutdown": errCloud}}, join, "", "RUNNING"},
		"no metadata":                 {&fake{}, join, "", "NOT_MANAGED"},
		"metadata of a gone instance": {&fake{errors: errs{"Metadata": errCloud}}, join, id, "NOT_FOUND"},
		"not found, yet it exists":    {&fake{exists: true, errors: errs{"Metadata": notFound}}, join, id, "UNSPECIFIED"},
		"an outage":                   {&fake{errors: errs{"Metadata": errCloud, "Exists": errCloud}}, join, id, "UNSPECIFIED"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, stateOf(serveLeading(t, c.cloud).lookUp(c.purpose, c.providerID)), c.want)
		})
	}
}

// olderCloud is a provider of Instances and Zones, in which every name is that of the instance
// "new". Nothing can be read by providerID.
type olderCloud struct {
	cloudprovider.Instances
	cloudprovider.Zones
	byID, byName, instanceID, exists error // What each kind of look-up fails with.
	gone                             bool
}

func (o olderCloud) InstanceID(context.Context, types.NodeName) (string, error) {
	return "new", o.instanceID
}

func (o olderCloud) InstanceExistsByProviderID(context.Context, string) (bool, error) {
	return !o.gone && o.exists == nil, o.exists
}

func (olderCloud) InstanceShutdownByProviderID(context.Context, string) (bool, error) {
	return false, cloudprovider.NotImplemented
}

func (o olderCloud) NodeAddressesByProviderID(context.Context, string) ([]v1.NodeAddress, error) {
	return nil, o.byID
}

func (o olderCloud) NodeAddresses(context.Context, types.NodeName) ([]v1.NodeAddress, error) {
	return []v1.NodeAddress{{Type: v1.NodeExternalIP, Address: "192.0.2.1"}}, o.byName
}

func (o olderCloud) InstanceTypeByProviderID(context.Context, string) (string, error) {
	return "", o.byID
}

func (o olderCloud) InstanceType(context.Context, types.NodeName) (string, error) {
	return "big", o.byName
}

func (o olderCloud) GetZoneByProviderID(context.Context, string) (cloudprovider.Zone, error) {
	return cloudprovider.Zone{}, o.byID
}

func (o olderCloud) GetZoneByNodeName(context.Context, types.NodeName) (cloudprovider.Zone, error) {
	return cloudprovider.Zone{FailureDomain: "z"}, o.byName
}

func TestOlderInstancesFallBackOnlyOnTheInstancesOwnName(t *testing.T) {
	const own, other, failed, answered = "fake://new", "fake://old", "UNSPECIFIED", "RUNNING 192.0.2.1 big z"
	missing, notFound := cloudprovider.NotImplemented, cloudprovider.InstanceNotFound
	for name, c := range map[string]struct {
		cloud      olderCloud
		providerID string
		want       string
	}{
		"no providerID yet":              {olderCloud{byID: missing}, "", answered},
		"its own name":                   {olderCloud{byID: errCloud, exists: errCloud}, own, answered},
		"a longer form of the id":        {olderCloud{byID: missing}, "fake://region/new", answered},
		"an id that only ends alike":     {olderCloud{byID: missing}, "fake://renew", failed},
		"a successor":                    {olderCloud{byID: missing, gone: true}, other, "NOT_FOUND"},
		"a successor, in an outage":      {olderCloud{byID: errCloud, exists: errCloud}, other, failed},
		"a successor, and no check":      {olderCloud{byID: missing, exists: missing}, other, failed},
		"a namesake":                     {olderCloud{byID: errCloud}, other, failed},
		"the name's owner is unknown":    {olderCloud{byID: missing, instanceID: errCloud}, own, failed},
		"not found by name":              {olderCloud{byID: errCloud, byName: notFound, instanceID: notFound}, own, failed},
		"not found by name in an outage": {olderCloud{byID: errCloud, exists: errCloud, byName: notFound, instanceID: notFound}, own, failed},
		"not found by providerID":        {olderCloud{byID: notFound}, own, failed},
		"only names":                     {olderCloud{byID: missing, instanceID: missing, exists: missing}, other, answered},
		"only names, and it exists":      {olderCloud{byID: missing, instanceID: missing}, other, answered},
		"only names, and it is gone":     {olderCloud{byID: missing, instanceID: missing, gone: true}, other, "NOT_FOUND"},
		"only names, in an outage":       {olderCloud{byID: missing, instanceID: missing, exists: errCloud}, other, failed},
		"no InstanceID, and a failure":   {olderCloud{byID: errCloud, instanceID: missing}, other, failed},
	} {
		t.Run(name, func(t *testing.T) {
			got := serveLeading(t, &fake{older: c.cloud}).lookUp(pb.Purpose_PURPOSE_INITIALIZE, c.providerID)
			addresses := strings.Join(mapped(got.Addresses, (*pb.NodeAddress).GetAddress), ",")
			equal(t, strings.TrimSpace(fmt.Sprintln(stateOf(got), addresses, got.InstanceType, got.Zone)), c.want)
			if c.want == answered {
				equal(t, got.ProviderId, cmp.Or(c.providerID, own))
			}
		})
	}
}

func statusAt(ip string) *v1.LoadBalancerStatus {
	return &v1.LoadBalancerStatus{Ingress: []v1.LoadBalancerIngress{{IP: ip}}}
}

func TestEnsure(t *testing.T) {
	const old, fresh = "192.0.2.1", "192.0.2.2"
	retry := fmt.Errorf("wrapped: %w", api.NewRetryError("provisioning", 7*time.Second))
	for name, c := range map[string]struct {
		cloud        *fake
		onlyBackends bool
		want         string
	}{
		"done":               {&fake{ensured: statusAt(fresh)}, false, "Ensure: DONE 0s " + fresh},
		"RetryError":         {&fake{errors: map[string]error{"Ensure": retry}}, false, "Ensure: PENDING 7s"},
		"elsewhere":          {&fake{errors: map[string]error{"Ensure": cloudprovider.ImplementedElsewhere}}, false, "Ensure: IMPLEMENTED_ELSEWHERE 0s"},
		"no status":          {&fake{}, false, "Ensure: FAILED 0s"},
		"no address":         {&fake{ensured: &v1.LoadBalancerStatus{}}, false, "Ensure: PENDING 0s"},
		"backends":           {&fake{found: statusAt(old)}, true, "Get Update: DONE 0s " + old},
		"backends, missing":  {&fake{ensured: statusAt(fresh)}, true, "Get Ensure: DONE 0s " + fresh},
		"backends, moved":    {&fake{found: statusAt(fresh), ensured: statusAt(fresh)}, true, "Get Ensure: DONE 0s " + fresh},
		"backends, an error": {&fake{found: statusAt(old), ensured: statusAt(old), errors: map[string]error{"Update": errCloud}}, true, "Get Update Ensure: DONE 0s " + old},
	} {
		t.Run(name, func(t *testing.T) {
			got := must(serveLeading(t, c.cloud).startEnsure(c.onlyBackends, &pb.Ingress{Ip: old}).Recv())
			calls, last := c.cloud.history()
			addresses := strings.Join(mapped(got.Ingress, (*pb.Ingress).GetIp), ",")
			summary := fmt.Sprintf("%s: %s %v %s", calls, outcomeOf(got.Result), got.Result.RetryAfter.AsDuration(), addresses)
			equal(t, strings.TrimSpace(summary), c.want)
			equal(t, last, []any{"c", []string{"backend"}})
		})
	}
}

func TestDeleteIsCalledWithoutAGet(t *testing.T) {
	for err, want := range map[error]string{
		nil:                                      "DONE",
		cloudprovider.ImplementedElsewhere:       "DONE",
		api.NewRetryError("deleting", time.Hour): "PENDING",
		errCloud:                                 "FAILED",
	} {
		cloud := &fake{errors: map[string]error{"Delete": err}}
		got := must(serveLeading(t, cloud).DeleteLoadBalancer(t.Context(), &pb.DeleteLoadBalancerRequest{Service: &pb.Service{Uid: "u"}}))
		calls, _ := cloud.history()
		equal(t, calls+" "+outcomeOf(got.Result), "Delete "+want)
	}
}

func TestRoutesGoBackAsTheProviderListedThem(t *testing.T) {
	addresses := []v1.NodeAddress{{Type: v1.NodeHostName, Address: "a"}, {Type: v1.NodeInternalIP, Address: "10.0.0.1"}}
	cloud := &fake{routes: []*cloudprovider.Route{
		{Name: "r0", DestinationCIDR: "10.1.0.0/24", TargetNode: "a", EnableNodeAddresses: true, TargetNodeAddresses: addresses},
		{Name: "r1", DestinationCIDR: "10.2.0.0/24", TargetNode: "departed", TargetNodeAddresses: addresses},
	}}
	b := serveLeading(t, cloud)
	nodes := []*pb.Node{{Name: "a", Addresses: mapped(addresses, fromAddress)}}
	listed := must(b.ListRoutes(t.Context(), &pb.ListRoutesRequest{Nodes: nodes})).Routes
	equal(t, mapped(listed, (*pb.Route).GetNodeName), []string{"a", ""})
	equal(t, mapped(listed, (*pb.Route).GetNextHopAddresses), [][]string{{"10.0.0.1"}, nil})

	same := []*pb.Route{{Name: "hint", DestinationCidr: "10.1.0.0/24", NodeName: "a"}}
	absent := &pb.Route{Name: "r9", DestinationCidr: "10.9.0.0/24"}
	must(b.ChangeRoutes(t.Context(), &pb.ChangeRoutesRequest{Nodes: nodes, Deletes: []*pb.Route{listed[1], absent}, Creates: same}))
	calls, last := cloud.history()
	equal(t, calls, "List List DeleteRoute")
	equal(t, last, []any{cloud.routes[1]})

	must(b.ChangeRoutes(t.Context(), &pb.ChangeRoutesRequest{Nodes: nodes, Deletes: listed[:1], Creates: same}))
	_, last = cloud.history()
	equal(t, last, []any{"hint", &cloudprovider.Route{DestinationCIDR: "10.1.0.0/24", TargetNode: "a", TargetNodeAddresses: addresses}})
}

func TestVolumeLabels(t *testing.T) {
	for _, c := range []struct {
		source string
		labels map[string]string
		want   string
	}{
		{"gcePersistentDisk", map[string]string{v1.LabelTopologyZone: "b__ a__b", v1.LabelTopologyRegion: "r"}, "DONE [a b] r"},
		{"cinder", map[string]string{v1.LabelFailureDomainBetaZone: "a", v1.LabelFailureDomainBetaRegion: "r"}, "DONE [a] r"},
		{"cinder", map[string]string{v1.LabelTopologyZone: "a__"}, "FAILED [] "},
		{"csi", nil, "IMPLEMENTED_ELSEWHERE [] "},
		{"nfs", map[string]string{v1.LabelTopologyZone: "a"}, "IMPLEMENTED_ELSEWHERE [] "},
	} {
		req := &pb.GetVolumeLabelsRequest{Volume: &pb.Volume{Source: c.source, Id: "disk"}}
		got := must(serveLeading(t, &fake{labels: c.labels}).GetVolumeLabels(t.Context(), req))
		equal(t, fmt.Sprintf("%s %v %s", outcomeOf(got.Result), got.Zones, got.Region), c.want)
	}
}

func TestTypedFieldsGoOverTheWholeObject(t *testing.T) {
	stale := v1.Service{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7", Annotations: map[string]string{"removed": "since"}},
		Spec:       v1.ServiceSpec{Selector: map[string]string{"app": "web"}, LoadBalancerIP: "192.0.2.9"},
	}
	got := toService(&pb.Service{
		Json:                          string(must(json.Marshal(stale))),
		Type:                          "LoadBalancer",
		Ports:                         []*pb.ServicePort{{Port: 80, TargetPort: "http"}, {Port: 81, TargetPort: "8081", NodePort: 30081}},
		ClusterIps:                    []string{"10.96.0.5"},
		SessionAffinityTimeoutSeconds: 60,
	})
	equal(t, got.ObjectMeta, metav1.ObjectMeta{ResourceVersion: "7"})
	equal(t, got.Spec, v1.ServiceSpec{
		Selector:                      stale.Spec.Selector,
		Type:                          v1.ServiceTypeLoadBalancer,
		Ports:                         []v1.ServicePort{{Port: 80, TargetPort: intstr.FromString("http")}, {Port: 81, TargetPort: intstr.FromInt32(8081), NodePort: 30081}},
		ClusterIP:                     "10.96.0.5",
		ClusterIPs:                    []string{"10.96.0.5"},
		SessionAffinityConfig:         &v1.SessionAffinityConfig{ClientIP: &v1.ClientIPConfig{TimeoutSeconds: new(int32(60))}},
		IPFamilyPolicy:                new(v1.IPFamilyPolicySingleStack),
		AllocateLoadBalancerNodePorts: new(false),
	})

	node := toNode(&pb.Node{
		Json:           `{"metadata": {"annotations": {"a": "b"}}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}`,
		Ready:          pb.ConditionStatus_CONDITION_STATUS_UNKNOWN,
		ProvidedNodeIp: "10.0.0.1",
	})
	equal(t, node.Annotations, map[string]string{"a": "b", api.AnnotationAlphaProvidedIPAddr: "10.0.0.1"})
	equal(t, node.Status.Conditions, []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionUnknown}})
}
