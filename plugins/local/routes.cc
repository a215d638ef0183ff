#include "plugins/local/routes.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "plugins/local/edit.h"

namespace hawser::local {
namespace {

// The Nodes of a request, and the machines behind them.
class RouteTargets {
 public:
  RouteTargets(const Inventory& inventory,
               const google::protobuf::RepeatedPtrField<pb::Node>& nodes)
      : inventory_(inventory) {
    for (const pb::Node& node : nodes) provider_ids_[node.name()] = node.provider_id();
  }

  [[nodiscard]] bool WasSent(absl::string_view node) const { return provider_ids_.contains(node); }

  [[nodiscard]] bool Exists(absl::string_view node) const {
    const auto id = provider_ids_.find(node);
    const Machine* machine = inventory_.Find(node, id == provider_ids_.end() ? "" : id->second);
    return machine != nullptr && machine->state != pb::INSTANCE_STATE_TERMINATED;
  }

 private:
  const Inventory& inventory_;
  absl::flat_hash_map<absl::string_view, absl::string_view> provider_ids_;
};

// The change that was needed, if any.
using RouteOutcome = absl::StatusOr<std::optional<pb::Change>>;

RouteOutcome RouteChanged(pb::ChangeAction action, const Cidr& destination,
                          const std::string& node) {
  pb::Change change;
  change.set_action(action);
  change.set_kind("Route");
  change.set_name(destination.ToString());
  pb::FieldChange& field = *change.add_fields();
  field.set_field("node");
  *(action == pb::CHANGE_ACTION_DELETE ? field.mutable_from() : field.mutable_to()) = node;
  change.set_interrupts_traffic(action == pb::CHANGE_ACTION_DELETE);
  return std::optional(change);
}

RouteOutcome DeleteFromTable(const pb::Route& route, State& state) {
  HAWSER_ASSIGN_OR_RETURN(const Cidr destination, Cidr::Parse(route.destination_cidr()));
  const auto found = state.routes.find(destination);
  // With another target it is another route, made since the listing.
  if (found == state.routes.end() ||
      (!route.node_name().empty() && route.node_name() != found->second)) {
    return std::optional<pb::Change>();
  }
  return RouteChanged(pb::CHANGE_ACTION_DELETE, destination, state.routes.extract(found).mapped());
}

RouteOutcome CreateInTable(const pb::Route& route, const RouteTargets& targets, State& state) {
  HAWSER_ASSIGN_OR_RETURN(const Cidr destination, Cidr::Parse(route.destination_cidr()));
  if (!targets.Exists(route.node_name())) {
    return absl::FailedPreconditionError(absl::StrCat("the instance of the Node ",
                                                      QuotedExcerpt(route.node_name()),
                                                      " is terminated or not in the inventory"));
  }
  const auto [entry, is_new] = state.routes.emplace(destination, route.node_name());
  if (is_new) return RouteChanged(pb::CHANGE_ACTION_CREATE, destination, route.node_name());
  if (entry->second == route.node_name()) return std::optional<pb::Change>();
  return absl::AlreadyExistsError(absl::StrCat(
      destination.ToString(), " is already routed to the Node ", QuotedExcerpt(entry->second)));
}

pb::Result ReportRoute(const sdk::CallContext& call, const pb::Route& route,
                       const RouteOutcome& outcome) {
  // Not RunItem(), which skips a cancelled call: what was saved must be reported and logged.
  sdk::CallContext context(call.ItemOptions({"route", route.destination_cidr()}));
  if (const std::optional<pb::Change> change = outcome.value_or(std::nullopt)) {
    context.RecordChange(*change);
  }
  return context.ToResult(outcome.status());
}

}  // namespace

absl::Status ListRouteTable(StateStore& store, const Inventory& inventory,
                            const pb::ListRoutesRequest& request,
                            pb::ListRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const auto state, store.Read());
  const RouteTargets targets(inventory, request.nodes());
  for (const auto& [destination, node] : state->routes) {
    pb::Route& route = *response.add_routes();
    route.set_name(destination.ToString());
    route.set_destination_cidr(route.name());
    if (targets.WasSent(node)) route.set_node_name(node);
    route.set_blackhole(!targets.Exists(node));
  }
  return absl::OkStatus();
}

absl::Status ChangeRouteTable(StateStore& store, const Inventory& inventory,
                              const sdk::CallContext& context,
                              const pb::ChangeRoutesRequest& request,
                              pb::ChangeRoutesResponse& response) {
  const RouteTargets targets(inventory, request.nodes());
  std::vector<RouteOutcome> outcomes;
  HAWSER_RETURN_IF_ERROR(EditState(store, context, [&](State& state) {
    for (const pb::Route& route : request.deletes()) {
      outcomes.push_back(DeleteFromTable(route, state));
    }
    for (const pb::Route& route : request.creates()) {
      outcomes.push_back(CreateInTable(route, targets, state));
    }
  }));
  auto outcome = outcomes.begin();
  for (const pb::Route& route : request.deletes()) {
    *response.add_delete_results() = ReportRoute(context, route, *outcome++);
  }
  for (const pb::Route& route : request.creates()) {
    *response.add_create_results() = ReportRoute(context, route, *outcome++);
  }
  return absl::OkStatus();
}

}  // namespace hawser::local
