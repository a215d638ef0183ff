package bridge

import (
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/cloud-provider/api"

	"hawser/sdk/go/pb"
)

var addressTypes = map[pb.NodeAddressType]v1.NodeAddressType{
	pb.NodeAddressType_NODE_ADDRESS_TYPE_INTERNAL_IP:  v1.NodeInternalIP,
	pb.NodeAddressType_NODE_ADDRESS_TYPE_EXTERNAL_IP:  v1.NodeExternalIP,
	pb.NodeAddressType_NODE_ADDRESS_TYPE_HOSTNAME:     v1.NodeHostName,
	pb.NodeAddressType_NODE_ADDRESS_TYPE_INTERNAL_DNS: v1.NodeInternalDNS,
	pb.NodeAddressType_NODE_ADDRESS_TYPE_EXTERNAL_DNS: v1.NodeExternalDNS,
}

var conditionStatuses = map[pb.ConditionStatus]v1.ConditionStatus{
	pb.ConditionStatus_CONDITION_STATUS_TRUE:    v1.ConditionTrue,
	pb.ConditionStatus_CONDITION_STATUS_FALSE:   v1.ConditionFalse,
	pb.ConditionStatus_CONDITION_STATUS_UNKNOWN: v1.ConditionUnknown,
}

func mapped[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, entry := range list {
		converted = append(converted, convert(entry))
	}
	return converted
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

// decode returns the whole object, if the host sent it. It may lag, so the typed fields go over it.
func decode[T any](text string) *T {
	object := new(T)
	if text == "" {
		return object
	}
	if err := json.Unmarshal([]byte(text), object); err != nil {
		slog.Warn("Cannot read an object's JSON, so the provider gets only its main fields", "err", err)
		return new(T)
	}
	return object
}

func toNode(from *pb.Node) *v1.Node {
	node := decode[v1.Node](from.Json)
	node.Name, node.UID, node.Labels = from.Name, types.UID(from.Uid), maps.Clone(from.Labels)
	if from.CreatedAt != nil {
		node.CreationTimestamp = metav1.NewTime(from.CreatedAt.AsTime())
	}
	if from.ProvidedNodeIp != "" {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, api.AnnotationAlphaProvidedIPAddr, from.ProvidedNodeIp)
	}
	node.Spec.ProviderID = from.ProviderId
	node.Spec.Unschedulable = from.Unschedulable
	node.Spec.PodCIDR, node.Spec.PodCIDRs = first(from.PodCidrs), from.PodCidrs
	node.Spec.Taints = mapped(from.Taints, func(t *pb.Taint) v1.Taint {
		return v1.Taint{Key: t.Key, Value: t.Value, Effect: v1.TaintEffect(t.Effect)}
	})
	node.Status.Addresses = toAddresses(from.Addresses)
	if ready, ok := conditionStatuses[from.Ready]; ok {
		conditions := &node.Status.Conditions
		if i := slices.IndexFunc(*conditions, func(c v1.NodeCondition) bool { return c.Type == v1.NodeReady }); i >= 0 {
			(*conditions)[i].Status = ready
		} else {
			*conditions = append(*conditions, v1.NodeCondition{Type: v1.NodeReady, Status: ready})
		}
	}
	return node
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

func toAddresses(from []*pb.NodeAddress) []v1.NodeAddress {
	var addresses []v1.NodeAddress
	for _, address := range from {
		if kind, known := addressTypes[address.Type]; known {
			addresses = append(addresses, v1.NodeAddress{Type: kind, Address: address.Address})
		}
	}
	return addresses
}

// fromAddress leaves an unknown type unspecified, which the host reports.
func fromAddress(from v1.NodeAddress) *pb.NodeAddress {
	address := &pb.NodeAddress{Address: from.Address}
	for ours, theirs := range addressTypes {
		if theirs == from.Type {
			address.Type = ours
		}
	}
	return address
}

func toService(from *pb.Service) *v1.Service {
	service := decode[v1.Service](from.Json)
	service.Namespace, service.Name, service.UID = from.Namespace, from.Name, types.UID(from.Uid)
	service.Labels, service.Annotations = maps.Clone(from.Labels), maps.Clone(from.Annotations)
	service.Finalizers = from.Finalizers

	spec := &service.Spec
	spec.Type = v1.ServiceType(from.Type)
	spec.LoadBalancerClass = unlessZero(from.LoadBalancerClass)
	spec.Ports = mapped(from.Ports, toPort)
	spec.IPFamilies = mapped(from.IpFamilies, func(f string) v1.IPFamily { return v1.IPFamily(f) })
	spec.ExternalTrafficPolicy = v1.ServiceExternalTrafficPolicy(from.ExternalTrafficPolicy)
	spec.HealthCheckNodePort = from.HealthCheckNodePort
	spec.SessionAffinity, spec.SessionAffinityConfig = v1.ServiceAffinity(from.SessionAffinity), nil
	if seconds := from.SessionAffinityTimeoutSeconds; seconds != 0 {
		spec.SessionAffinityConfig = &v1.SessionAffinityConfig{ClientIP: &v1.ClientIPConfig{TimeoutSeconds: &seconds}}
	}
	spec.LoadBalancerIP = from.LoadBalancerIp
	spec.LoadBalancerSourceRanges = from.LoadBalancerSourceRanges
	spec.ExternalIPs = from.ExternalIps
	spec.ClusterIP, spec.ClusterIPs = first(from.ClusterIps), from.ClusterIps

	// The API server always sets these two, so providers follow the pointers without looking.
	if spec.IPFamilyPolicy == nil {
		spec.IPFamilyPolicy = new(v1.IPFamilyPolicySingleStack)
		if len(from.IpFamilies) > 1 {
			spec.IPFamilyPolicy = new(v1.IPFamilyPolicyPreferDualStack)
		}
	}
	if spec.AllocateLoadBalancerNodePorts == nil && spec.Type == v1.ServiceTypeLoadBalancer {
		spec.AllocateLoadBalancerNodePorts = new(!slices.ContainsFunc(from.Ports, func(p *pb.ServicePort) bool { return p.NodePort == 0 }))
	}

	service.Status.LoadBalancer.Ingress = mapped(from.Ingress, toIngress)
	if service.Status.Conditions == nil {
		service.Status.Conditions = mapped(from.Conditions, func(c *pb.Condition) metav1.Condition {
			status := metav1.ConditionStatus(conditionStatuses[c.Status])
			return metav1.Condition{Type: c.Type, Status: status, Reason: c.Reason, Message: c.Message}
		})
	}
	return service
}

func toPort(from *pb.ServicePort) v1.ServicePort {
	return v1.ServicePort{
		Name:        from.Name,
		Protocol:    v1.Protocol(from.Protocol),
		Port:        from.Port,
		NodePort:    from.NodePort,
		TargetPort:  intstr.Parse(from.TargetPort),
		AppProtocol: unlessZero(from.AppProtocol),
	}
}

func toIngress(from *pb.Ingress) v1.LoadBalancerIngress {
	return v1.LoadBalancerIngress{
		IP:       from.Ip,
		Hostname: from.Hostname,
		IPMode:   unlessZero(v1.LoadBalancerIPMode(from.IpMode)),
		Ports: mapped(from.Ports, func(p *pb.IngressPort) v1.PortStatus {
			return v1.PortStatus{Port: p.Port, Protocol: v1.Protocol(p.Protocol), Error: unlessZero(p.Error)}
		}),
	}
}

func fromStatus(status *v1.LoadBalancerStatus) []*pb.Ingress {
	return mapped(orZero(status).Ingress, func(from v1.LoadBalancerIngress) *pb.Ingress {
		return &pb.Ingress{
			Ip:       from.IP,
			Hostname: from.Hostname,
			IpMode:   string(orZero(from.IPMode)),
			Ports: mapped(from.Ports, func(p v1.PortStatus) *pb.IngressPort {
				return &pb.IngressPort{Port: p.Port, Protocol: string(p.Protocol), Error: orZero(p.Error)}
			}),
		}
	})
}
