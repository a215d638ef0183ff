#include "plugins/tencent/load_balancers/observe.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"

#include "hawser/base/status.h"

namespace hawser::tencent::lb {
namespace {

int Number(JsonView value) { return static_cast<int>(value.Integer().value_or(0)); }

absl::StatusOr<Balancer> ReadBalancer(JsonView item) {
  Balancer balancer = {
      .classic = item["Forward"].Integer() == 0,
      .internal = item["LoadBalancerType"].Text() == "INTERNAL",
      .creating = item["Status"].Integer() == 0,
      .isolated = item["Isolation"].Integer() == 1,
      .delete_protected = absl::c_linear_search(item["AttributeFlags"].Texts(), "DeleteProtect"),
      .vpc_id = item["VpcId"].Text(),
      .addresses = item["LoadBalancerVips"].Texts(),
      .domain = item["LoadBalancerDomain"].Text()};
  HAWSER_ASSIGN_OR_RETURN(balancer.id, item.RequiredText("LoadBalancerId"));
  std::erase(balancer.addresses, "");
  if (balancer.domain.empty()) balancer.domain = item["Domain"].Text();
  // The time has no zone, and is Beijing's.
  if (absl::Time time; absl::ParseTime("%Y-%m-%d %H:%M:%S", item["CreateTime"].Text(),
                                       absl::FixedTimeZone(8 * 3600), &time, nullptr)) {
    balancer.created = time;
  }
  for (const JsonView tag : item["Tags"].Items()) {
    balancer.tags[tag["TagKey"].Text()] = tag["TagValue"].Text();
  }
  return balancer;
}

absl::StatusOr<Listener> ReadListener(JsonView item) {
  Listener listener = {.name = item["ListenerName"].Text(),
                       .protocol = absl::AsciiStrToUpper(item["Protocol"].Text()),
                       .session_seconds = Number(item["SessionExpireTime"]),
                       .instance_port = Number(item["InstancePort"])};
  HAWSER_ASSIGN_OR_RETURN(listener.id, item.RequiredText("ListenerId"));
  const JsonView check = item["HealthCheck"];
  if (check["CheckType"].Text() == "HTTP" &&
      check["HttpCheckDomain"].Text() == kHealthCheckDomain) {
    listener.health_check_port = Number(check["CheckPort"]);
  }
  return listener;
}

std::set<Target> ReadTargets(JsonView list) {
  std::set<Target> targets;
  for (const JsonView item : list.Items()) {
    const std::string id = item["InstanceId"].Text();
    const std::vector<std::string> addresses = item["PrivateIpAddresses"].Texts();
    const std::string type = item["Type"].Text();
    if (type.empty() || type == "CVM" || addresses.empty()) {
      targets.insert({.instance_id = id, .port = Number(item["Port"])});
    } else {
      targets.insert({.address = addresses.front(), .port = Number(item["Port"])});
    }
  }
  return targets;
}

}  // namespace

absl::StatusOr<std::vector<Balancer>> QueryBalancers(const Cluster& cluster,
                                                     const sdk::CallContext& context, Json params) {
  // Each of our queries names one load balancer, so more than a page is an error.
  params["Limit"] = kPageSize;
  HAWSER_ASSIGN_OR_RETURN(
      const Page page,
      cluster.api.ReadPage(context, kClb, "DescribeLoadBalancers", params, "LoadBalancerSet"));
  std::vector<Balancer> balancers;
  for (const Json& item : page.items) {
    HAWSER_ASSIGN_OR_RETURN(balancers.emplace_back(), ReadBalancer(JsonView(item)));
  }
  return balancers;
}

absl::StatusOr<std::optional<Balancer>> BalancerById(const Cluster& cluster,
                                                     const sdk::CallContext& context,
                                                     const std::string& id) {
  const auto found = QueryBalancers(cluster, context, {{"LoadBalancerIds", Json::array({id})}});
  if (IsBalancerGone(found.status())) return std::nullopt;
  HAWSER_RETURN_IF_ERROR(found.status());
  for (const Balancer& balancer : *found) {
    if (balancer.id == id) return balancer;
  }
  return std::nullopt;
}

absl::StatusOr<Observed> Observe(const Cluster& cluster, const sdk::CallContext& context,
                                 const Balancer& balancer) {
  const auto read = [&](const char* action, const char* classic_action) {
    return cluster.api.Call(context, kClb, balancer.classic ? classic_action : action,
                            {{"LoadBalancerId", balancer.id}});
  };
  HAWSER_ASSIGN_OR_RETURN(const Json listeners,
                          read("DescribeListeners", "DescribeClassicalLBListeners"));
  HAWSER_ASSIGN_OR_RETURN(const Json targets,
                          read("DescribeTargets", "DescribeClassicalLBTargets"));
  std::map<std::string, JsonView> targets_of;
  for (const JsonView item : JsonView(targets)["Listeners"].Items()) {
    targets_of[item["ListenerId"].Text()] = item["Targets"];
  }
  Observed observed = {.classic_targets = ReadTargets(JsonView(targets)["Targets"])};
  for (const JsonView item : JsonView(listeners)["Listeners"].Items()) {
    HAWSER_ASSIGN_OR_RETURN(Listener listener, ReadListener(item));
    listener.targets = ReadTargets(targets_of[listener.id]);
    // HTTP, HTTPS and TCP_SSL take up the TCP port.
    const Port port = {listener.protocol == "UDP" || listener.protocol == "QUIC" ? "UDP" : "TCP",
                       Number(item[balancer.classic ? "ListenerPort" : "Port"])};
    observed.listeners[port] = std::move(listener);
  }
  return observed;
}

bool IsBalancerGone(const absl::Status& status) {
  return cloud::ErrorCode(status) == "InvalidParameter.LBIdNotFound";
}

}  // namespace hawser::tencent::lb
