#include "test/plugins/aws/load_balancers/fixtures.h"

#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hawser::aws::lb {

pb::Service MakeService(const StringMap& annotations, const std::vector<int>& ports) {
  pb::Service service;
  service.set_namespace_("kube-system");
  service.set_name("ingress-nginx");
  service.set_uid("11111111-2222-3333-4444-555555555555");
  for (const auto& [key, value] : annotations) {
    const char* prefix =
        absl::StrContains(key, '/') ? "" : "service.beta.kubernetes.io/aws-load-balancer-";
    (*service.mutable_annotations())[prefix + key] = value;
  }
  for (const int number : ports) {
    pb::ServicePort& port = *service.add_ports();
    port.set_name(absl::StrCat("p", number));
    port.set_protocol("TCP");
    port.set_port(number);
    port.set_node_port(30000 + number);
    port.set_target_port(absl::StrCat(8000 + number));
  }
  return service;
}

pb::Service WithClass(pb::Service service, const std::string& name) {
  service.set_load_balancer_class(name);
  return service;
}

pb::Service WithLocalPolicy(pb::Service service) {
  service.set_external_traffic_policy("Local");
  service.set_health_check_node_port(32000);
  return service;
}

Settings TestSettings() {
  return {.cluster_id = "c1",
          .cluster_tags = {{"kubernetes.io/cluster/c1", "owned"}},
          .vpc_id = "vpc-1"};
}

Surroundings TestSurroundings() {
  const SecurityGroup nodes{.id = "sg-nodes",
                            .name = "nodes",
                            .in_cluster = true,
                            .rules = {{AllTraffic("sg-nodes"), ""}}};
  const std::vector<Subnet> subnets = {{"subnet-a", "a", "10.0.0.0/24"},
                                       {"subnet-b", "b", "10.0.1.0/24"},
                                       {"subnet-a2", "a", "10.0.2.0/24"}};
  return {.vpc_id = "vpc-1",
          .groups = std::make_shared<SecurityGroups>(SecurityGroups{{nodes.id, nodes}}),
          .subnets = std::make_shared<std::vector<Subnet>>(subnets),
          .chosen_subnets = std::vector<std::string>{"subnet-a", "subnet-b"},
          .backends = {.instances = {"i-1", "i-2"}, .groups = {nodes.id}}};
}

std::vector<std::string> Summary(const Plan& plan) {
  std::vector<std::string> lines;
  for (const Step& step : plan.steps) {
    const pb::ChangeAction action = step.change.action();
    const char* verb = action == pb::CHANGE_ACTION_CREATE   ? "create "
                       : action == pb::CHANGE_ACTION_UPDATE ? "update "
                                                            : "delete ";
    lines.push_back(verb + step.change.kind());
  }
  return lines;
}

std::vector<std::string> Reasons(const Notices& notices) {
  std::vector<std::string> reasons;
  for (const Notice& notice : notices) reasons.push_back(notice.reason);
  return reasons;
}

}  // namespace hawser::aws::lb
