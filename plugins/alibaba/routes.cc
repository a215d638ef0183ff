#include "plugins/alibaba/routes.h"

#include <algorithm>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/error_text.h"
#include "hawser/cloud/paging.h"

namespace hawser::alibaba {
namespace {

struct Entry {
  std::string hop;
  bool settled = true;
};

// The custom IPv4 routes to one instance, by destination.
using Table = std::map<std::string, Entry>;

absl::StatusOr<std::vector<std::string>> TableIds(const Cluster& cluster,
                                                  const sdk::CallContext& context) {
  if (!cluster.config.route_table_ids.empty()) return cluster.config.route_table_ids;
  HAWSER_ASSIGN_OR_RETURN(
      const std::vector<Fields> tables,
      cluster.client.List(context, Product::kVpc, "DescribeRouteTableList",
                          {{"VpcId", cluster.config.vpc_id}, {"PageSize", "50"}},
                          "RouterTableList.RouterTableListType"));
  if (tables.size() == 1) return std::vector{tables[0].Text("RouteTableId")};
  return absl::FailedPreconditionError(
      absl::StrCat("VPC ", cluster.config.vpc_id, " has ", tables.size(),
                   " route tables; name the cluster's in the config's routeTableIDs"));
}

absl::StatusOr<Table> ReadTable(const Cluster& cluster, const sdk::CallContext& context,
                                const std::string& id) {
  const Fields filter = {{"RouteTableId", id},
                         {"RouteEntryType", "Custom"},
                         {"NextHopType", "Instance"},
                         {"MaxResult", "100"}};
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Fields> entries,
                          cluster.client.List(context, Product::kVpc, "DescribeRouteEntryList",
                                              filter, "RouteEntrys.RouteEntry"));
  Table table;
  for (const Fields& entry : entries) {
    const std::vector<Fields> hops = entry.Items("NextHops.NextHop");
    const absl::StatusOr<Cidr> cidr = Cidr::Parse(entry.Text("DestinationCidrBlock"));
    if (entry.Is("Type", "Custom") && hops.size() == 1 && hops[0].Is("NextHopType", "Instance") &&
        cidr.ok() && cidr->is_v4() && cidr->prefix_length() > 0) {
      table[cidr->ToString()] = {hops[0].Text("NextHopId"),
                                 !entry.Is("Status", "Pending") && !entry.Is("Status", "Deleting")};
    }
  }
  return table;
}

// One route of a request.
struct Job {
  explicit Job(const sdk::CallContext& call, const pb::Route& route, bool is_create)
      : context(call.ItemOptions({"route", route.destination_cidr()})), create(is_create) {}

  sdk::CallContext context;
  bool create;
  // Empty for IPv6, which needs no entry.
  std::string cidr;
  std::string hop;
  absl::Status status;

  [[nodiscard]] bool HeldBy(const Table& table) const {
    return table.contains(cidr) && table.at(cidr).hop == hop;
  }
};

// Brings one table in line with the jobs.
class TableWriter {
 public:
  TableWriter(const Cluster& cluster, const sdk::CallContext& context, std::string id)
      : cluster_(cluster), context_(context), id_(std::move(id)) {}

  absl::Status Run(std::deque<Job>& jobs) {
    HAWSER_RETURN_IF_ERROR(Refresh());
    for (const bool create : {false, true}) {
      std::vector<Job*> due;
      for (Job& job : jobs) {
        if (job.create != create || job.cidr.empty() || !job.status.ok()) continue;
        if (job.HeldBy(table_) == create) continue;
        if (create && table_.contains(job.cidr)) {
          job.status = absl::FailedPreconditionError(absl::StrCat(
              "table ", id_, " routes ", job.cidr, " to ", table_.at(job.cidr).hop, " already"));
        } else {
          due.push_back(&job);
        }
      }
      for (const std::vector<Job*>& batch : cloud::Chunks(due, cluster_.flags.routes_per_call)) {
        HAWSER_RETURN_IF_ERROR(Apply(batch));
      }
    }
    return absl::OkStatus();
  }

 private:
  // A table refuses writes while one of its entries is changing.
  absl::Status Refresh() {
    return Await(context_, "route table " + id_ + " to settle", [&]() -> absl::StatusOr<bool> {
      HAWSER_ASSIGN_OR_RETURN(table_, ReadTable(cluster_, context_, id_));
      return context_.dry_run() ||
             absl::c_all_of(table_, [](const auto& entry) { return entry.second.settled; });
    });
  }

  absl::Status Apply(const std::vector<Job*>& batch) {
    if (context_.dry_run()) {
      for (Job* job : batch) {
        if (!job->create) table_.erase(job->cidr);
        Record(*job);
      }
      return absl::OkStatus();
    }
    std::map<std::string, absl::Status> errors = Send(batch);
    // Neither answer is final: a "duplicate" may lead elsewhere, and a lost reply may have worked.
    HAWSER_RETURN_IF_ERROR(Refresh());
    for (Job* job : batch) {
      if (job->HeldBy(table_) == job->create) {
        Record(*job);
        continue;
      }
      job->status = errors[job->cidr];
      job->status.Update(absl::UnavailableError("table " + id_ + " does not show the change yet"));
    }
    return absl::OkStatus();
  }

  // Returns the errors, by destination.
  std::map<std::string, absl::Status> Send(const std::vector<Job*>& batch) {
    const bool create = batch[0]->create;
    const std::string verb = create ? "Create" : "Delete";
    Fields common = {{"RouteTableId", id_}};
    if (create) common["NextHopType"] = "Instance";
    std::vector<Fields> entries;
    for (const Job* job : batch) {
      entries.push_back(common.With({{"DstCidrBlock", job->cidr}, {"NextHop", job->hop}}));
    }
    const absl::StatusOr<Fields> reply =
        cluster_.client.Write(context_, Product::kVpc, verb + "RouteEntries",
                              Fields().WithItems("RouteEntries", entries));
    std::map<std::string, absl::Status> errors;
    for (const Job* job : batch) {
      errors[job->cidr] = reply.status();
      if (!absl::IsPermissionDenied(reply.status())) continue;
      // Older policies allow only the single form.
      const Fields one =
          common.With({{"DestinationCidrBlock", job->cidr}, {"NextHopId", job->hop}});
      errors[job->cidr] =
          cluster_.client.Write(context_, Product::kVpc, verb + "RouteEntry", one).status();
    }
    for (const Fields& failed : reply.value_or(Fields()).Items("FailedRouteEntries")) {
      errors[failed.Text("DstCidrBlock")] = absl::FailedPreconditionError(absl::StrCat(
          "vpc:", verb, "RouteEntries: table ", id_, ": ",
          cloud::ErrorText(failed.Text("FailedCode") + ": " + failed.Text("FailedMessage"))));
    }
    return errors;
  }

  void Record(Job& job) const {
    pb::Change change;
    change.set_action(job.create ? pb::CHANGE_ACTION_CREATE : pb::CHANGE_ACTION_DELETE);
    change.set_kind("RouteEntry");
    change.set_name(absl::StrCat(id_, "/", job.cidr));
    pb::FieldChange& field = *change.add_fields();
    field.set_field("NextHopId");
    *(job.create ? field.mutable_to() : field.mutable_from()) = job.hop;
    job.context.RecordChange(std::move(change));
  }

  const Cluster& cluster_;
  const sdk::CallContext& context_;
  const std::string id_;
  Table table_;
};

absl::Status Aim(Job& job, const pb::Route& route, const StringMap& instances) {
  HAWSER_ASSIGN_OR_RETURN(const Cidr cidr, Cidr::Parse(route.destination_cidr()));
  if (!cidr.is_v4()) return absl::OkStatus();
  job.cidr = cidr.ToString();
  job.hop = job.create || !route.name().starts_with("i-") ? ValueOf(instances, route.node_name())
                                                          : route.name();
  if (!job.hop.empty() || !job.create) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("Node ", QuotedExcerpt(route.node_name()), " has no ECS instance to route to"));
}

}  // namespace

absl::Status ListRoutes(const Cluster& cluster, const sdk::CallContext& context,
                        const pb::ListRoutesRequest& request, pb::ListRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> ids, TableIds(cluster, context));
  std::map<std::pair<std::string, std::string>, size_t> tables_holding;
  for (const std::string& id : ids) {
    HAWSER_ASSIGN_OR_RETURN(const Table table, ReadTable(cluster, context, id));
    for (const auto& [cidr, entry] : table) tables_holding[{cidr, entry.hop}] += entry.settled;
  }
  std::multimap<std::string, const pb::Node*> nodes;
  for (const pb::Node& node : request.nodes()) {
    nodes.emplace(ProviderId::Parse(node.provider_id()).instance, &node);
  }
  for (const auto& [entry, count] : tables_holding) {
    const auto& [cidr, hop] = entry;
    // An instance that joined again under a new name has two Nodes for a while.
    const pb::Node* node = nullptr;
    bool needed = false;
    for (auto [at, end] = nodes.equal_range(hop); at != end && !needed; ++at) {
      node = at->second;
      needed = absl::c_linear_search(node->pod_cidrs(), cidr);
    }
    if (count < ids.size() && needed) continue;
    pb::Route& route = *response.add_routes();
    route.set_name(hop);
    route.set_destination_cidr(cidr);
    if (node != nullptr) route.set_node_name(node->name());
  }
  // IPv6 gets no entries. Its ranges are listed as routed, so that the host does not wait for them.
  for (const pb::Node& node : request.nodes()) {
    for (const std::string& cidr : node.pod_cidrs()) {
      if (cidr.find(':') == std::string::npos) continue;
      pb::Route& route = *response.add_routes();
      route.set_destination_cidr(cidr);
      route.set_node_name(node.name());
    }
  }
  return absl::OkStatus();
}

absl::Status ChangeRoutes(const Cluster& cluster, const sdk::CallContext& context,
                          const pb::ChangeRoutesRequest& request,
                          pb::ChangeRoutesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> ids, TableIds(cluster, context));
  StringMap instances;
  for (const pb::Node& node : request.nodes()) {
    instances[node.name()] = ProviderId::Parse(node.provider_id()).instance;
  }
  std::deque<Job> jobs;
  for (const bool create : {false, true}) {
    for (const pb::Route& route : create ? request.creates() : request.deletes()) {
      Job& job = jobs.emplace_back(context, route, create);
      job.status = Aim(job, route, instances);
    }
  }
  // A table that cannot be read fails every route, but the other tables still get theirs.
  absl::Status tables;
  for (const std::string& id : ids) tables.Update(TableWriter(cluster, context, id).Run(jobs));
  for (Job& job : jobs) {
    job.status.Update(tables);
    *(job.create ? response.add_create_results() : response.add_delete_results()) =
        job.context.ToResult(job.status);
  }
  return absl::OkStatus();
}

}  // namespace hawser::alibaba
