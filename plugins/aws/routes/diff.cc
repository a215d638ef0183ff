#include "plugins/aws/routes/diff.h"

#include <map>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::aws::routes {
namespace {

constexpr absl::string_view kRoute = "Route";

std::string RouteName(const Table& table, const Cidr& destination) {
  return absl::StrCat(table.id, "/", destination.ToString());
}

const Entry* FindEntry(const Table& table, const Cidr& destination) {
  const auto found = table.entries.find(destination);
  return found == table.entries.end() ? nullptr : &found->second;
}

Plan::Step& PlanRemoval(Plan& plan, const Table& table, const Cidr& destination,
                        const Entry& entry) {
  Plan::Step& step =
      plan.Delete(kRoute, RouteName(table, destination), RemoveRoute{table.id, destination});
  if (!entry.blackhole) step.InterruptsTraffic();
  return step.Field("target", entry.target, "");
}

void PlanAddition(Plan& plan, const Table& table, const Cidr& destination, const Target& target) {
  plan.Create(kRoute, RouteName(table, destination), PutRoute{table.id, destination, target})
      .Field("target", "", target.instance_id)
      .InLane(table.id);
}

void PlanReplacement(Plan& plan, const Table& table, const Cidr& destination, const Entry& entry,
                     const Target& target) {
  Plan two_steps;
  PlanRemoval(two_steps, table, destination, entry).InLane(table.id);
  PlanAddition(two_steps, table, destination, target);
  plan.Update(kRoute, RouteName(table, destination), PutRoute{table.id, destination, target, true})
      .Field("target", entry.target, target.instance_id)
      .InLane(table.id)
      .NeedsOptional("ec2:ReplaceRoute")
      .fallback.assign(two_steps.steps.begin(), two_steps.steps.end());
}

class Differ {
 public:
  Differ(const std::vector<Table>& tables, const Instances& instances,
         const pb::ChangeRoutesRequest& request)
      : tables_(tables), instances_(instances) {
    for (const pb::Node& node : request.nodes()) provider_ids_[node.name()] = node.provider_id();
    for (const pb::Route& route : request.deletes()) {
      if (const auto cidr = Cidr::Parse(route.destination_cidr()); cidr.ok()) doomed_.insert(*cidr);
    }
  }

  // If these fail, they have added no step.

  absl::Status Delete(const pb::Route& route, Plan& plan) const {
    HAWSER_ASSIGN_OR_RETURN(const Cidr destination, Cidr::Parse(route.destination_cidr()));
    for (const Table& table : tables_) {
      const Entry* entry = FindEntry(table, destination);
      if (entry != nullptr && entry->may_be_ours()) PlanRemoval(plan, table, destination, *entry);
    }
    return absl::OkStatus();
  }

  absl::Status Create(const pb::Route& route, Plan& plan) {
    HAWSER_ASSIGN_OR_RETURN(const Cidr destination, Cidr::Parse(route.destination_cidr()));
    HAWSER_ASSIGN_OR_RETURN(const Instance* instance, InstanceOf(route.node_name()));
    HAWSER_RETURN_IF_ERROR(CheckFree(destination, *instance));
    const bool several = instance->interfaces.size() > 1;
    const Target target = {instance->id, several ? instance->interfaces.front().id : ""};

    // First, since nothing looks at the check again once the route is listed.
    const bool checks =
        several ? instance->interfaces.front().source_dest_check : instance->source_dest_check;
    if (checks && forwarding_.insert(instance->id).second) {
      plan.Update(several ? "NetworkInterface" : "Instance",
                  several ? target.interface_id : target.instance_id, AllowForwarding{target})
          .Field("SourceDestCheck", "true", "false")
          .Essential();
    }
    for (const Table& table : tables_) {
      const Entry* entry = FindEntry(table, destination);
      if (entry == nullptr) {
        PlanAddition(plan, table, destination, target);
      } else if (entry->blackhole || entry->instance_id != instance->id) {
        PlanReplacement(plan, table, destination, *entry, target);
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<const Instance*> InstanceOf(const std::string& node) const {
    if (!provider_ids_.contains(node)) {
      return absl::InvalidArgumentError("the request lacks the Node " + QuotedExcerpt(node));
    }
    HAWSER_ASSIGN_OR_RETURN(const std::string id, InstanceIdOf(provider_ids_.at(node)));
    const auto found = instances_.find(id);
    if (found == instances_.end()) return absl::NotFoundError("EC2 has no instance " + id);
    if (found->second.state != "running") {
      return absl::FailedPreconditionError(
          absl::StrCat("the instance ", id, " is ", found->second.state, ", not running"));
    }
    return &found->second;
  }

  // A live route to something else is replaced only if the host has asked for its deletion.
  [[nodiscard]] absl::Status CheckFree(const Cidr& destination, const Instance& instance) const {
    for (const Table& table : tables_) {
      const Entry* entry = FindEntry(table, destination);
      if (entry == nullptr || entry->blackhole || entry->instance_id == instance.id) continue;
      if (entry->may_be_ours() && doomed_.contains(destination)) continue;
      return absl::FailedPreconditionError(
          absl::StrCat(table.id, " already routes ", destination.ToString(), " to ",
                       entry->target.empty() ? "something else" : entry->target));
    }
    return absl::OkStatus();
  }

  const std::vector<Table>& tables_;
  const Instances& instances_;
  std::map<std::string, std::string> provider_ids_;
  std::set<Cidr> doomed_;
  // Both routes of a dual-stack Node need the check off, and the first does it.
  std::set<std::string> forwarding_;
};

bool HasPodCidr(const pb::Node& node, const Cidr& cidr) {
  return absl::c_any_of(node.pod_cidrs(), [&](const std::string& text) {
    const absl::StatusOr<Cidr> own = Cidr::Parse(text);
    return own.ok() && *own == cidr;
  });
}

}  // namespace

Plans Diff(const std::vector<Table>& tables, const Instances& instances,
           const pb::ChangeRoutesRequest& request) {
  Differ differ(tables, instances, request);
  Plans plans;
  std::map<Cidr, int> created;
  for (int i = 0; i < request.creates_size(); ++i) {
    Plan& plan = plans.creates.emplace_back();
    plan.problem = differ.Create(request.creates(i), plan);
    if (plan.problem.ok()) created.emplace(*Cidr::Parse(request.creates(i).destination_cidr()), i);
  }
  for (const pb::Route& route : request.deletes()) {
    Plan& plan = plans.deletes.emplace_back();
    std::optional<int>& replacement = plans.replaced_by.emplace_back();
    const absl::StatusOr<Cidr> destination = Cidr::Parse(route.destination_cidr());
    if (destination.ok() && created.contains(*destination)) {
      replacement = created[*destination];
    } else {
      plan.problem = differ.Delete(route, plan);
    }
  }
  return plans;
}

std::vector<pb::Route> Listing(const std::vector<Table>& tables,
                               const pb::ListRoutesRequest& request) {
  // While a Node is renamed, two may have the same instance.
  std::multimap<std::string, const pb::Node*> nodes;
  for (const pb::Node& node : request.nodes()) {
    if (const auto id = InstanceIdOf(node.provider_id()); id.ok()) nodes.emplace(*id, &node);
  }
  std::map<Cidr, std::vector<const Entry*>> by_destination;
  for (const Table& table : tables) {
    for (const auto& [destination, entry] : table.entries) {
      if (entry.may_be_ours()) by_destination[destination].push_back(&entry);
    }
  }

  std::vector<pb::Route> routes;
  for (const auto& [destination, entries] : by_destination) {
    bool blackhole = false;
    bool agreed = true;
    for (const Entry* entry : entries) {
      blackhole |= entry->blackhole;
      agreed &= entry->instance_id == entries.front()->instance_id;
    }
    const pb::Node* node = nullptr;
    const auto [first, last] = nodes.equal_range(entries.front()->instance_id);
    for (auto each = first; agreed && !blackhole && each != last; ++each) {
      if (node == nullptr || HasPodCidr(*each->second, destination)) node = each->second;
    }
    // Unlisted, it is created in the tables that lack it. Any other is listed, to be deleted.
    if (entries.size() < tables.size() && node != nullptr && HasPodCidr(*node, destination)) {
      continue;
    }
    pb::Route& route = routes.emplace_back();
    route.set_name(absl::StrCat(request.cluster_name(), "-", destination.ToString()));
    route.set_destination_cidr(destination.ToString());
    route.set_blackhole(blackhole);
    if (node != nullptr) route.set_node_name(node->name());
  }
  return routes;
}

}  // namespace hawser::aws::routes
