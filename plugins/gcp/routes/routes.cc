#include "plugins/gcp/routes/routes.h"

#include <map>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/compare.h"
#include "hawser/cloud/crypto.h"
#include "hawser/server/parallel.h"
#include "plugins/gcp/api/writes.h"
#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/instances/lookup.h"

namespace hawser::gcp::routes {
namespace {

constexpr char kDescription[] = "k8s-node-route";
constexpr size_t kOperationsAtOnce = 32;

// What follows the cluster's prefix in a route's name. Demanding one of these keeps the cluster
// "prod" away from the routes of "prod-eu".
const LazyRE2 kUid = {"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"};
const LazyRE2 kSecondName = {"[0-9a-f]{32}-v[46]"};

struct Route {
  std::string destination;
  // Without a name if the next hop is no instance.
  Link hop;
  bool blackhole = false;
};

// The cluster's routes.
struct Table {
  [[nodiscard]] Link LinkTo(const std::string& name) const {
    return {network.project, "global", "routes", name};
  }

  Link network;
  std::string prefix;
  std::map<std::string, Route> by_name;
};

// The canonical text; empty for what is no range.
std::string Canonical(absl::string_view text) {
  const absl::StatusOr<Cidr> range = Cidr::Parse(text);
  return range.ok() ? range->ToString() : "";
}

absl::StatusOr<Table> Observe(const Cluster& cluster, const sdk::CallContext& context) {
  Table table = {cluster.network, context.cluster_name().substr(0, 26) + "-"};
  if (!IsName(table.prefix + "0")) {
    return absl::FailedPreconditionError(
        absl::StrCat("--cluster-name starts the name of each route, so it ", kNotAName));
  }
  const std::string filter =
      absl::StrCat("(name eq ", table.prefix, ".*) (description eq ", kDescription, ")");
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> items,
                          cluster.compute.List(context, table.LinkTo(""), {filter}));
  for (const Json& json : items) {
    const JsonView item(json);
    const std::string name = item["name"].Text();
    absl::string_view rest = name;
    if (!absl::ConsumePrefix(&rest, table.prefix) || item["description"].Text() != kDescription ||
        KeyOf(item["network"].Text()) != cluster.network.Key() ||
        !(RE2::FullMatch(std::string(rest), *kUid) ||
          RE2::FullMatch(std::string(rest), *kSecondName))) {
      continue;
    }
    table.by_name[name] = {
        .destination = Canonical(item["destRange"].Text()),
        .hop = Link::Parse(item["nextHopInstance"].Text()).value_or(Link()),
        .blackhole = absl::c_any_of(item["warnings"].Items(), [](JsonView warning) {
          return warning["code"].Text() == "NEXT_HOP_INSTANCE_NOT_FOUND";
        })};
  }
  return table;
}

// A Node's first range gets the name that cloud-provider-gcp gives to both.
std::string ChooseName(const Table& table, const pb::Node& node, const std::string& hint,
                       const Cidr& range) {
  std::vector<std::string> ranges;
  for (const std::string& each : node.pod_cidrs()) ranges.push_back(Canonical(each));
  const bool is_first = absl::c_linear_search(ranges, range.ToString())
                            ? ranges.front() == range.ToString()
                            : range.is_v4();
  const bool is_uid = RE2::FullMatch(hint, *kUid);
  const auto holder = table.by_name.find(table.prefix + hint);
  const bool taken_by_sibling = holder != table.by_name.end() &&
                                holder->second.destination != range.ToString() &&
                                absl::c_linear_search(ranges, holder->second.destination);
  if (is_uid && is_first && !taken_by_sibling) return table.prefix + hint;
  const std::string digits = is_uid ? absl::StrReplaceAll(hint, {{"-", ""}})
                                    : cloud::Hex(cloud::Sha256(hint + node.name())).substr(0, 32);
  return absl::StrCat(table.prefix, digits, range.is_v4() ? "-v4" : "-v6");
}

absl::Status Apply(const Cluster& cluster, sdk::CallContext& context,
                   const cloud::Plan<Write>& plan) {
  return cloud::RunPlan(context, plan, [&](const cloud::Step<Write>& step) {
    return cloud::MakeChange(context, step.change,
                             [&] { return cluster.compute.Perform(context, step.operation); });
  });
}

void PlanDelete(const Table& table, const std::string& name, cloud::Plan<Write>& plan) {
  AddWrite(plan, "delete", table.LinkTo(name))
      .Field("destRange", table.by_name.at(name).destination, "")
      .Essential();
}

absl::StatusOr<cloud::Plan<Write>> PlanCreate(const Table& table, const pb::Route& route,
                                              const pb::Node& node, const Instance& instance) {
  HAWSER_ASSIGN_OR_RETURN(const Cidr range, Cidr::Parse(route.destination_cidr()));
  cloud::Plan<Write> plan;
  if (!instance.view()["canIpForward"].Bool().value_or(false)) {
    plan.notices.push_back(
        {"CannotForwardIP", absl::StrCat("Instance ", instance.link.name,
                                         " lacks canIpForward, so it drops its Pods' traffic")});
  }
  const std::string destination = range.ToString();
  for (const auto& [name, present] : table.by_name) {
    if (present.destination == destination && present.hop.Key() == instance.link.Key()) return plan;
  }
  const std::string chosen = ChooseName(table, node, route.name(), range);
  // A route cannot be changed, and two for one range would split its traffic.
  for (const auto& [name, present] : table.by_name) {
    if (name == chosen || present.destination == destination) PlanDelete(table, name, plan);
  }
  AddWrite(plan, "insert", table.LinkTo(chosen),
           {{"destRange", destination},
            {"nextHopInstance", instance.link.Reference()},
            {"network", table.network.Reference()},
            {"priority", 1000},
            {"description", kDescription}})
      .Field("destRange", "", destination)
      .Field("nextHopInstance", "", instance.link.name);
  return plan;
}

std::vector<pb::Result> RunAll(
    const sdk::CallContext& call, const google::protobuf::RepeatedPtrField<pb::Route>& routes,
    absl::FunctionRef<absl::Status(sdk::CallContext&, const pb::Route&)> work) {
  std::vector<pb::Result> results(routes.size());
  sdk::ParallelFor(results.size(), kOperationsAtOnce, [&](size_t index) {
    const pb::Route& route = routes[static_cast<int>(index)];
    results[index] = call.RunItem({"route", route.destination_cidr()},
                                  [&](sdk::CallContext& item) { return work(item, route); });
  });
  return results;
}

}  // namespace

absl::Status List(const Cluster& cluster, const sdk::CallContext& context,
                  const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const Table table, Observe(cluster, context));
  // By the instance's key or, for a Node with no providerID, by its name.
  cloud::StringMap nodes;
  for (const pb::Node& node : request.nodes()) {
    const absl::StatusOr<Link> instance = ParseProviderId(node.provider_id());
    nodes[instance.ok() ? instance->Key() : InstanceName(node)] = node.name();
  }
  for (const auto& [name, present] : table.by_name) {
    pb::Route& route = *response.add_routes();
    route.set_name(name);
    route.set_destination_cidr(present.destination);
    route.set_blackhole(present.blackhole);
    const std::string key = present.hop.Key();
    route.set_node_name(cloud::ValueOf(nodes, nodes.contains(key) ? key : present.hop.name));
  }
  return absl::OkStatus();
}

absl::Status Change(const Cluster& cluster, const sdk::CallContext& context,
                    const pb::ChangeRoutesRequest& request, pb::ChangeRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(Table table, Observe(cluster, context));
  const auto is_listed = [&](const pb::Route& route) {
    const auto present = table.by_name.find(route.name());
    return present != table.by_name.end() &&
           present->second.destination == Canonical(route.destination_cidr());
  };
  const std::vector<pb::Result> deleted =
      RunAll(context, request.deletes(), [&](sdk::CallContext& item, const pb::Route& route) {
        cloud::Plan<Write> plan;
        if (is_listed(route)) PlanDelete(table, route.name(), plan);
        return Apply(cluster, item, plan);
      });
  cloud::StringSet blocked;
  for (int index = 0; index < request.deletes_size(); ++index) {
    const pb::Route& route = request.deletes(index);
    *response.add_delete_results() = deleted[index];
    if (deleted[index].outcome() != pb::OUTCOME_DONE) {
      blocked.insert(Canonical(route.destination_cidr()));
    } else if (is_listed(route)) {
      table.by_name.erase(route.name());
    }
  }
  if (request.creates().empty()) return absl::OkStatus();

  const Instances instances = FindInstances(cluster, context, request.nodes());
  const auto create = [&](sdk::CallContext& item, const pb::Route& route) -> absl::Status {
    if (blocked.contains(Canonical(route.destination_cidr()))) {
      return absl::UnavailableError("the old route to this range could not be deleted");
    }
    const auto node = absl::c_find_if(
        request.nodes(), [&](const pb::Node& each) { return each.name() == route.node_name(); });
    std::optional<Instance> instance;
    if (node != request.nodes().end()) {
      HAWSER_ASSIGN_OR_RETURN(instance, instances.at(route.node_name()));
    }
    if (!instance.has_value()) {
      return absl::NotFoundError(
          absl::StrCat("Node ", QuotedExcerpt(route.node_name()), " has no instance"));
    }
    HAWSER_ASSIGN_OR_RETURN(const auto plan, PlanCreate(table, route, *node, *instance));
    return Apply(cluster, item, plan);
  };
  for (const pb::Result& result : RunAll(context, request.creates(), create)) {
    *response.add_create_results() = result;
  }
  return absl::OkStatus();
}

}  // namespace hawser::gcp::routes
