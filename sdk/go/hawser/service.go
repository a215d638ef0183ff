package hawser

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"hawser/sdk/go/pb"
)

const sourceRangesAnnotation = "service.beta.kubernetes.io/load-balancer-source-ranges"

// To Kubernetes, an IPv4 octet with leading zeros is decimal. netip refuses one.
var leadingZeros = regexp.MustCompile(`(^|\.)0+(\d)`)

// ServiceName returns "namespace/name".
func ServiceName(service *pb.Service) string {
	return service.GetNamespace() + "/" + service.GetName()
}

// DefaultLoadBalancerName returns the name that Kubernetes' providers customarily derive from the UID.
func DefaultLoadBalancerName(service *pb.Service) string {
	name := "a" + strings.ReplaceAll(service.GetUid(), "-", "")
	return name[:min(len(name), 32)]
}

// SourceRanges returns the clients that a Service admits, sorted: those of its spec, else those of
// its annotation, else all. An error is invalid input.
func SourceRanges(service *pb.Service) ([]netip.Prefix, error) {
	entries, where := service.GetLoadBalancerSourceRanges(), "spec.loadBalancerSourceRanges"
	if text := service.GetAnnotations()[sourceRangesAnnotation]; len(entries) == 0 && strings.TrimSpace(text) != "" {
		entries, where = strings.Split(text, ","), "annotation "+sourceRangesAnnotation
	}
	if len(entries) == 0 {
		entries = []string{"0.0.0.0/0"}
		if slices.Contains(service.GetIpFamilies(), "IPv6") {
			entries = append(entries, "::/0")
		}
	}
	var ranges []netip.Prefix
	for _, entry := range entries {
		prefix, err := netip.ParsePrefix(leadingZeros.ReplaceAllString(strings.TrimSpace(entry), "${1}${2}"))
		if err != nil {
			return nil, InvalidInput(fmt.Errorf("%s: %.100q is not a range such as 10.0.0.0/24", where, entry))
		}
		ranges = append(ranges, prefix.Masked())
	}
	slices.SortFunc(ranges, netip.Prefix.Compare)
	return slices.Compact(ranges), nil
}
