#include "plugins/tencent/load_balancers/ownership.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::tencent::lb {
namespace {

constexpr const char* kCondition = "TencentCloudLoadBalancer";

bool IsTkes(const Balancer& balancer) {
  return balancer.tags.contains("tke-clusterId") || balancer.tags.contains("tke-createdBy-flag") ||
         balancer.tags.contains("tke-lb-serviceuuid");
}

// OK unless its tags give it another owner.
absl::Status CheckTags(const Balancer& balancer, const pb::Service& service,
                       const std::string& cluster_id) {
  if (IsTkes(balancer)) {
    return sdk::ImplementedElsewhere(absl::StrCat("load balancer ", balancer.id, " is TKE's"));
  }
  for (const auto& [key, ours] :
       cloud::StringMap{{kServiceTag, service.uid()}, {kClusterTag, cluster_id}}) {
    if (balancer.tags.contains(key) && balancer.tags.at(key) != ours) {
      return absl::FailedPreconditionError(
          absl::StrCat("load balancer ", balancer.id, " has another owner: its tag ", key, " is ",
                       QuotedExcerpt(balancer.tags.at(key)), ", not ", QuotedExcerpt(ours)));
    }
  }
  return absl::OkStatus();
}

absl::Status Ambiguous(const std::vector<Balancer>& matches, absl::string_view what) {
  cloud::StringSet ids;
  for (const Balancer& match : matches) ids.insert(match.id);
  return absl::FailedPreconditionError(absl::StrCat("several load balancers have ", what, ": ",
                                                    cloud::FirstFew(ids), "; keep one of them"));
}

Search Refusal(absl::string_view why) { return {.obstacle = absl::FailedPreconditionError(why)}; }

class Finder {
 public:
  Finder(const Cluster& cluster, const sdk::CallContext& context, const pb::Service& service)
      : cluster_(cluster), context_(context), service_(service) {}

  // The cloud's filters are checked again, since a wrong match would be changed or deleted.

  [[nodiscard]] absl::StatusOr<std::optional<Balancer>> ByTag() const {
    const Json filter = Filter(absl::StrCat("tag:", kServiceTag), {service_.uid()});
    HAWSER_ASSIGN_OR_RETURN(
        auto matches, QueryBalancers(cluster_, context_, {{"Filters", Json::array({filter})}}));
    std::erase_if(matches, [&](const Balancer& match) {
      return match.adopted() || match.tags.at(kServiceTag) != service_.uid();
    });
    if (matches.empty()) return std::nullopt;
    if (matches.size() > 1) return Ambiguous(matches, "this Service's tag");
    return matches.front();
  }

  [[nodiscard]] absl::StatusOr<std::optional<Balancer>> ByAddress() const {
    std::vector<std::string> addresses;
    for (const pb::Ingress& entry : service_.ingress()) {
      if (!entry.ip().empty()) addresses.push_back(entry.ip());
    }
    if (addresses.empty()) return std::nullopt;
    const std::string& vpc_id = cluster_.config.vpc_id;
    HAWSER_ASSIGN_OR_RETURN(
        auto matches,
        QueryBalancers(cluster_, context_, {{"LoadBalancerVips", addresses}, {"VpcId", vpc_id}}));
    std::erase_if(matches, [&](const Balancer& match) {
      return match.vpc_id != vpc_id ||
             absl::c_find_first_of(match.addresses, addresses) == match.addresses.end();
    });
    if (matches.empty()) return std::nullopt;
    if (matches.size() > 1) return Ambiguous(matches, "an address of this Service's status");
    return matches.front();
  }

  [[nodiscard]] absl::StatusOr<std::optional<Balancer>> ById(const std::string& id) const {
    if (!IsResourceId(id, "lb-")) return std::nullopt;
    return BalancerById(cluster_, context_, id);
  }

  // Anyone who can edit the Service can set the annotation, so the targets must bear it out.
  [[nodiscard]] absl::StatusOr<Search> ByHint(const std::set<std::string>& instance_ids) const {
    HAWSER_ASSIGN_OR_RETURN(const auto balancer, ById(AnnotationOf(service_, kAdoptedId)));
    if (!balancer.has_value()) return Search();
    HAWSER_ASSIGN_OR_RETURN(const Observed observed, Observe(cluster_, context_, *balancer));
    std::vector<Target> targets;
    for (const auto& [port, listener] : observed.listeners) {
      targets.insert(targets.end(), listener.targets.begin(), listener.targets.end());
      for (const Target& target : observed.classic_targets) {
        targets.push_back({.instance_id = target.instance_id, .port = listener.instance_port});
      }
    }
    std::set<int> node_ports;
    for (const pb::ServicePort& port : service_.ports()) node_ports.insert(port.node_port());
    const auto is_ours = [&](const Target& target) {
      return instance_ids.contains(target.instance_id) && node_ports.contains(target.port);
    };
    if (!targets.empty() && absl::c_all_of(targets, is_ours) && Claim(*balancer).obstacle.ok()) {
      return Search{balancer};
    }
    return Refusal(absl::StrCat("annotation ", Annotations().Key(kAdoptedId), " names ",
                                balancer->id,
                                ", which cannot be shown to serve this Service's node ports; "
                                "remove the annotation to get a new load balancer"));
  }

  [[nodiscard]] Search Claim(const Balancer& balancer) const {
    const absl::Status status = CheckTags(balancer, service_, cluster_.id(context_));
    return status.ok() ? Search{balancer} : Search{.obstacle = status};
  }

 private:
  const Cluster& cluster_;
  const sdk::CallContext& context_;
  const pb::Service& service_;
};

void SetCondition(pb::ObjectUpdate& update, pb::ConditionStatus status, const char* reason,
                  const std::string& message) {
  pb::Condition& condition = *update.add_set_conditions();
  condition.set_type(kCondition);
  condition.set_status(status);
  condition.set_reason(reason);
  condition.set_message(message);
}

}  // namespace

absl::StatusOr<Search> FindBalancer(const Cluster& cluster, const sdk::CallContext& context,
                                    const pb::Service& service,
                                    const std::set<std::string>& instance_ids) {
  const Finder finder(cluster, context, service);
  HAWSER_ASSIGN_OR_RETURN(std::optional<Balancer> found, finder.ByTag());
  if (found.has_value()) {
    // Under a mistyped cluster id, a delete must keep the finalizer and not leak it.
    Search search = finder.Claim(*found);
    if (!sdk::IsImplementedElsewhere(search.obstacle)) HAWSER_RETURN_IF_ERROR(search.obstacle);
    return search;
  }
  const std::string record = RecordOf(service);
  HAWSER_ASSIGN_OR_RETURN(found, finder.ById(record));
  if (found.has_value()) return finder.Claim(*found);
  // The address of such a Service is that of a load balancer which its owner made.
  if (!AnnotationOf(service, kTkeExisting).empty() || !AnnotationOf(service, kTkeOwned).empty()) {
    return Search();
  }

  HAWSER_ASSIGN_OR_RETURN(found, finder.ByAddress());
  if (!record.empty()) {
    if (!found.has_value()) return Search();
    return Refusal(absl::StrCat("the Service's load balancer is gone, and ", found->id,
                                " now has the address in its status; remove the condition ",
                                kCondition,
                                " to adopt that, or status.loadBalancer for a new one"));
  }
  if (found.has_value()) return finder.Claim(*found);
  if (!service.ingress().empty()) {
    return Refusal(absl::StrCat("no load balancer in ", cluster.config.vpc_id,
                                " has the address in the Service's status; check the region and "
                                "the VPC, or clear status.loadBalancer to get a new one"));
  }
  return finder.ByHint(instance_ids);
}

std::string RecordOf(const pb::Service& service) {
  for (const pb::Condition& condition : service.conditions()) {
    if (condition.type() == kCondition) return condition.message();
  }
  return "";
}

void RecordBalancer(sdk::CallContext& context, const pb::Service& service, const std::string& id,
                    bool adopted) {
  pb::ObjectUpdate update;
  if (RecordOf(service) != id) {
    SetCondition(update, pb::CONDITION_STATUS_TRUE, adopted ? "Adopted" : "Created", id);
    if (adopted) context.AddEvent("AdoptedLoadBalancer", "Adopted load balancer " + id);
  }
  const std::string hint = AnnotationOf(service, kAdoptedId);
  if (adopted && hint != id)
    (*update.mutable_set_annotations())[Annotations().Key(kAdoptedId)] = id;
  if (!adopted && !hint.empty()) update.add_remove_annotations(Annotations().Key(kAdoptedId));
  if (update.ByteSizeLong() > 0) context.UpdateObject(update);
}

void RecordFailedOrder(sdk::CallContext& context, const std::string& order) {
  pb::ObjectUpdate update;
  SetCondition(update, pb::CONDITION_STATUS_FALSE, "OrderFailed", "Order " + order);
  context.UpdateObject(update);
}

void EraseRecord(sdk::CallContext& context, const pb::Service& service) {
  pb::ObjectUpdate update;
  if (!RecordOf(service).empty()) update.add_remove_conditions(kCondition);
  if (!AnnotationOf(service, kAdoptedId).empty()) {
    update.add_remove_annotations(Annotations().Key(kAdoptedId));
  }
  if (update.ByteSizeLong() > 0) context.UpdateObject(update);
}

}  // namespace hawser::tencent::lb
