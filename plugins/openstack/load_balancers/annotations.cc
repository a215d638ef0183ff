#include "plugins/openstack/load_balancers/annotations.h"

#include <limits>
#include <string>

#include "hawser/server/service.h"
#include "plugins/openstack/config/keys.h"

namespace hawser::openstack::lb {

const cloud::AnnotationTable& Annotations() {
  static const auto* const kTable = [] {
    using Type = cloud::AnnotationType;
    constexpr int kAny = std::numeric_limits<int>::max();
    const Type flag = Type::Bool();
    const Type id = Type::Other("id");
    const Type name = Type::Other("name");
    const Type pattern = Type::Other("pattern");
    const Type time = Type::Integer(0, kAny);
    const char* config = "the config's";
    return new cloud::AnnotationTable(
        "loadbalancer.openstack.org/",
        {
            {kInternal, flag, "false", "No floating IP: publish the VIP."},
            {std::string(sdk::kSourceRangesAnnotation), Type::Other("list of CIDRs"), "all",
             "The clients that may connect, unless the Service's spec names them."},
            {"class", name, "", "A `[LoadBalancerClass]` of the config."},
            {"floating-network-id", id, config, "The network of a new floating IP."},
            {"floating-subnet-id", id, config, "Its subnet. Wins over the two patterns."},
            {"floating-subnet", pattern, config,
             "That subnet's name: a glob, or a regular expression after `~`. `!` negates."},
            {"floating-subnet-tags", pattern, config,
             "That subnet has any of the tags `a,b`, or all of `&a,b`. `!` negates."},
            {"keep-floatingip", flag, "false", "Never delete the floating IP."},
            {"subnet-id", id, config, "The VIP's subnet. Only at creation."},
            {"network-id", id, config, "The VIP's network. Only at creation."},
            {"port-id", id, "", "A port of yours to use as the VIP. Only at creation."},
            {"member-subnet-id", id, config, "The subnet on which Nodes are reached."},
            {"flavor-id", id, config, "Octavia's flavor. Only at creation."},
            {"availability-zone", name, config, "Octavia's zone. Only at creation."},
            {"lb-method", Type::OneOf(BalancingMethods()), config, "The pools' algorithm."},
            {"connection-limit", Type::Integer(-1, kAny), "-1", "For each listener; -1 is none."},
            {"timeout-client-data", time, "50000", "An idle client, in milliseconds."},
            {"timeout-member-data", time, "50000", "An idle Node, in milliseconds."},
            {"timeout-member-connect", time, "5000", "Connecting to a Node, in milliseconds."},
            {"timeout-tcp-inspect", time, "0", "The wait for content to inspect, in milliseconds."},
            {"x-forwarded-for", flag, "false",
             "Listen for HTTP on every port, and add that header."},
            {"proxy-protocol", Type::OneOf({"true", "v1", "v2", "false"}), "false",
             "Speak the PROXY protocol to the Nodes. Not with `x-forwarded-for`."},
            {"default-tls-container-ref", Type::Other("URL"), config,
             "End TLS on every port, with this Barbican container or secret."},
            {kEnableMonitor, flag, "`create-monitor`", "Check the Nodes' health."},
            {"health-monitor-delay", Type::Integer(1, kAny), config, "Seconds between checks."},
            {"health-monitor-timeout", Type::Integer(1, kAny), config, "Seconds for one check."},
            {"health-monitor-max-retries", Type::Integer(1, 10), config,
             "Successes before a Node is up."},
            {"health-monitor-max-retries-down", Type::Integer(1, 10), config,
             "Failures before a Node is down."},
            {"node-selector", Type::Other("`key=value,key`"), config,
             "Only Nodes with all these labels are members."},
            {"hostname", name, "", "Publish this in place of the address."},
            {kBalancerId, id, "written by the plugin",
             "The load balancer. Set it to share one that exists."},
            {kAddress, Type::Other("address"), "written by the plugin",
             "The floating IP, or else the VIP."},
        });
  }();
  return *kTable;
}

}  // namespace hawser::openstack::lb
