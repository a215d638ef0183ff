#include "plugins/aws/config/keys.h"

#include <vector>

#include "hawser/cloud/markdown.h"

namespace hawser::aws {
namespace {

using enum cloud::ConfigType;

std::vector<cloud::ConfigKey> GlobalKeys() {
  return {
      {"Region", kText, "the instance's, else `AWS_REGION`", "The region of every call."},
      {"Zone", kText, "", "Only names the region, and wins over `Region`."},
      {"VPC", kText, "the instance's", "The cluster's VPC. Read only in detached mode."},
      {"SubnetID", kText, "the instance's",
       "A load balancer's subnet when discovery finds none. Read only in detached mode."},
      {"KubernetesClusterID", kText, "the instance's tag",
       "The ID in the tag `kubernetes.io/cluster/ID`."},
      {"KubernetesClusterTag", kText, "",
       "The same, and new resources also get the tag `KubernetesCluster=ID`. Written as "
       "`kubernetes.io/cluster/ID`, it only names the cluster."},
      {"RoleARN", kText, "", "A role to assume for all EC2 and load balancer calls."},
      {"SourceARN", kText, "", "Sent as `x-amz-source-arn` when that role is assumed."},
      {"NodeIPFamilies", kList, "`ipv4`",
       "`ipv4` or `ipv6`, one on each line, in the order that a Node's addresses get."},
      {"SupportedTopologyInstanceTypePattern", kText, cloud::MarkdownCode(kDefaultTopologyPattern),
       "Nodes of these instance types wait while their topology cannot be read."},
      {"RouteTableID", kText, "the one with the cluster's tag", "The table for Pod routes."},
      {"ManageAllRouteTables", kBool, "false",
       "Put Pod routes in every table of the VPC that has the cluster's tag."},
      {"DisableSecurityGroupIngress", kBool, "false",
       "Never edit the rules of the Nodes' security groups."},
      {"ElbSecurityGroup", kText, "",
       "One security group for all Classic load balancers. It is never edited or deleted."},
      {"NLBSecurityGroupMode", kText, "", "`Managed` gives each new NLB a security group."},
      {"ClusterServiceLoadBalancerHealthProbeMode", kText, "`ServiceNodePort`",
       "`Shared` probes kube-proxy, for Services with the traffic policy Cluster."},
      {"ClusterServiceSharedLoadBalancerHealthProbePort", kInteger, "10256", "That probe's port."},
      {"ClusterServiceSharedLoadBalancerHealthProbePath", kText, "`/healthz`",
       "That probe's path."},
      {"ServeExternalLoadBalancers", kBool, "false",
       "Also serve the types `external` and `nlb-ip`, in a cluster that does not run the AWS Load "
       "Balancer Controller."},
  };
}

std::vector<cloud::ConfigKey> OverrideKeys() {
  return {
      {"Service", kText, "required",
       "`EC2`, `Elastic Load Balancing`, `Elastic Load Balancing v2`, `elasticloadbalancing` (both "
       "of those), `STS` or `ec2imds`, in any letter case."},
      {"Region", kText, "required",
       "The section applies only in this region; for `ec2imds`, in any."},
      {"URL", kText, "required", "The endpoint."},
      {"SigningRegion", kText, "required", "The region in signatures."},
      {"SigningName", kText, "the service's own", "The service in signatures."},
      {"SigningMethod", kText, "", "Has no effect."},
  };
}

}  // namespace

const cloud::ConfigTable& ConfigKeys() {
  static const auto* const kTable = new cloud::ConfigTable({
      {.name = "Global", .keys = GlobalKeys()},
      {.name = "ServiceOverride", .repeated = true, .keys = OverrideKeys()},
  });
  return *kTable;
}

}  // namespace hawser::aws
