#include "plugins/gcp/endpoint_groups/endpoint_groups.h"

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/cloud/compare.h"
#include "hawser/cloud/load_balancer.h"
#include "hawser/cloud/paging.h"
#include "plugins/gcp/api/errors.h"
#include "plugins/gcp/api/writes.h"
#include "plugins/gcp/config/syntax.h"
#include "plugins/gcp/endpoint_groups/spec.h"

namespace hawser::gcp::neg {
namespace {

using cloud::StringSet;
using Plan = cloud::Plan<Write>;

constexpr char kCollection[] = "networkEndpointGroups";
constexpr size_t kMaxEndpointsInCall = 500;

struct Endpoint {
  std::string instance;
  std::string address;
  int64_t port = 0;
  auto operator<=>(const Endpoint&) const = default;
};

struct Group {
  std::string subnet;
  std::set<Endpoint> endpoints;
};

struct Observed {
  std::map<Link, Group> own;
  std::set<Link> others;
};

// The description of a group, less its port.
Json Owner(const std::string& cluster_id, const pb::Service& service) {
  return {{"cluster-uid", cluster_id},
          {"namespace", service.namespace_()},
          {"service-name", service.name()}};
}

absl::StatusOr<std::set<Endpoint>> ListEndpoints(const Cluster& cluster,
                                                 const sdk::CallContext& context,
                                                 const Link& group) {
  HAWSER_ASSIGN_OR_RETURN(const std::vector<Json> items,
                          cluster.compute.ListMembers(context, group, "listNetworkEndpoints",
                                                      {{"healthStatus", "SKIP"}}));
  std::set<Endpoint> endpoints;
  for (const Json& item : items) {
    const JsonView each = JsonView(item)["networkEndpoint"];
    endpoints.insert({NameOf(each["instance"].Text()), each["ipAddress"].Text(),
                      each["port"].Integer().value_or(0)});
  }
  return endpoints;
}

absl::StatusOr<Observed> Observe(const Cluster& cluster, const sdk::CallContext& context,
                                 const Json& owner) {
  Observed seen;
  HAWSER_ASSIGN_OR_RETURN(const std::vector<std::string> zones, cluster.RegionZones(context));
  for (const std::string& zone : zones) {
    Link link = cluster.Zonal(zone, kCollection);
    HAWSER_ASSIGN_OR_RETURN(
        const std::vector<Json> items,
        cluster.compute.List(context, link, {.fields = "name,description,subnetwork"}));
    for (const Json& json : items) {
      const JsonView item(json);
      link.name = item["name"].Text();
      Json description = cloud::ParseJson(item["description"].Text()).value_or(Json());
      if (description.is_object()) description.erase("port");
      if (description != owner) {
        seen.others.insert(link);
        continue;
      }
      seen.own[link].subnet = NameOf(item["subnetwork"].Text());
      HAWSER_ASSIGN_OR_RETURN(seen.own[link].endpoints, ListEndpoints(cluster, context, link));
    }
  }
  return seen;
}

// The API takes no address that the instance merely has a route for.
bool Owns(const Instance& instance, const IpAddress& address) {
  const JsonView interface = instance.first_interface();
  return interface["networkIP"].Text() == address.ToString() ||
         absl::c_any_of(interface["aliasIpRanges"].Items(), [&](JsonView alias) {
           const absl::StatusOr<Cidr> range = Cidr::Parse(alias["ipCidrRange"].Text());
           return range.ok() && range->Contains(address);
         });
}

class Differ {
 public:
  Differ(const Cluster& cluster, const pb::Service& service, const Instances& instances,
         const HomeSubnet& home, const Observed& seen)
      : cluster_(cluster), service_(service), instances_(instances), seen_(seen) {
    for (const auto& [node, found] : instances) {
      if (!found.ok() || !found->has_value()) continue;
      const Instance& instance = **found;
      if (RegionOf(instance.link.Place()) != cluster.region) continue;
      subnets_.emplace(instance.link.Place(),
                       home.link.name.empty() ? instance.subnet() : home.link.name);
    }
  }

  // Fills `zones` with those that have the groups afterwards.
  Plan Run(const std::map<int, std::string>& names, const Json& owner, StringSet& zones) && {
    std::set<Link> wanted;
    for (const auto& [port, name] : names) {
      // A group stays, empty, in a zone that has lost its Nodes: backend services name it.
      cloud::StringMap subnets = subnets_;
      for (const auto& [link, group] : seen_.own) {
        if (link.name == name) subnets[link.Place()] = group.subnet;
      }
      for (const auto& [zone, subnet] : subnets) {
        const Link link = cluster_.Zonal(zone, kCollection, name);
        wanted.insert(link);
        zones.insert(zone);
        EnsureGroup(link, subnet, port, owner);
      }
    }
    for (const auto& [link, group] : seen_.own) {
      if (!wanted.contains(link)) AddWrite(plan_, "delete", link).InterruptsTraffic();
    }
    if (!left_out_.empty()) {
      plan_.notices.push_back(
          {"EndpointsLeftOut",
           "An endpoint group takes only addresses in its subnet that are an instance's own or in "
           "its alias ranges, which Pods behind routes are not: " +
               cloud::FirstFew(left_out_)});
    }
    return std::move(plan_);
  }

 private:
  void EnsureGroup(const Link& link, const std::string& subnet, int port, Json description) {
    if (seen_.others.contains(link)) {
      plan_.problem.Update(absl::FailedPreconditionError(absl::StrCat(
          "the endpoint group ", link.name, " in ", link.Place(), " is not this Service's")));
      return;
    }
    plan_.default_lane = link.Key();
    std::set<Endpoint> present;
    if (seen_.own.contains(link)) {
      present = seen_.own.at(link).endpoints;
    } else {
      description["port"] = absl::StrCat(port);
      Json body = {{"description", cloud::DumpJson(description)},
                   {"networkEndpointType", "GCE_VM_IP_PORT"},
                   {"network", cluster_.network.Reference()}};
      if (!subnet.empty()) body["subnetwork"] = cluster_.Subnet(subnet).Reference();
      AddWrite(plan_, "insert", link, std::move(body));
    }
    const std::set<Endpoint> wanted = WantedEndpoints(link.Place(), subnet, port);
    Change(link, "attachNetworkEndpoints", cloud::Minus(wanted, present));
    Change(link, "detachNetworkEndpoints", cloud::Minus(present, wanted));
    plan_.default_lane.clear();
  }

  std::set<Endpoint> WantedEndpoints(const std::string& zone, const std::string& subnet, int port) {
    StringSet port_names;
    for (const pb::ServicePort& each : service_.ports()) {
      if (each.port() == port) port_names.insert(each.name());
    }
    std::set<Endpoint> wanted;
    for (const pb::Endpoint& each : service_.endpoints().items()) {
      const absl::StatusOr<IpAddress> address = IpAddress::Parse(each.address());
      const auto found = instances_.find(each.node_name());
      if (!each.ready() || !port_names.contains(each.port_name()) || !address.ok() ||
          !address->is_v4() || found == instances_.end() || !found->second.ok() ||
          !found->second->has_value() || (*found->second)->link.Place() != zone) {
        continue;
      }
      const Instance& instance = **found->second;
      if (instance.subnet() == subnet && Owns(instance, *address)) {
        wanted.insert({instance.link.name, address->ToString(), each.port()});
      } else {
        left_out_.insert(each.address());
      }
    }
    return wanted;
  }

  void Change(const Link& link, const std::string& method, const std::set<Endpoint>& endpoints) {
    for (const std::vector<Endpoint>& chunk : cloud::Chunks(endpoints, kMaxEndpointsInCall)) {
      Json entries = Json::array();
      StringSet names;
      for (const Endpoint& each : chunk) {
        entries.push_back(
            {{"instance", each.instance}, {"ipAddress", each.address}, {"port", each.port}});
        names.insert(absl::StrCat(each.address, ":", each.port));
      }
      const bool attaches = method == "attachNetworkEndpoints";
      const std::string listed = cloud::FirstFew(names);
      AddWrite(plan_, method, link, {{"networkEndpoints", std::move(entries)}})
          .Field("endpoints", attaches ? "" : listed, attaches ? listed : "");
    }
  }

  const Cluster& cluster_;
  const pb::Service& service_;
  const Instances& instances_;
  const Observed& seen_;
  // For a new group, by each zone that has Nodes.
  cloud::StringMap subnets_;
  StringSet left_out_;
  Plan plan_;
};

// Returns the names of the groups that could not be deleted, since something uses them.
absl::StatusOr<StringSet> Apply(const Cluster& cluster, sdk::CallContext& context,
                                const Plan& plan) {
  StringSet in_use;
  HAWSER_RETURN_IF_ERROR(cloud::RunPlan(context, plan, [&](const Plan::Step& step) {
    absl::Status status = cloud::MakeChange(
        context, step.change, [&] { return cluster.compute.Perform(context, step.operation); });
    if (step.operation.method != "delete" || !IsInUse(status)) return status;
    in_use.insert(step.operation.target.name);
    return absl::OkStatus();
  }));
  if (!in_use.empty()) {
    context.AddWarning("EndpointGroupInUse",
                       "These endpoint groups stay until no backend service "
                       "uses them: " +
                           cloud::FirstFew(in_use));
  }
  return in_use;
}

void Publish(const pb::Service& service, const std::map<int, std::string>& names,
             const StringSet& zones, sdk::CallContext& context) {
  pb::ObjectUpdate update;
  Json status = {{"zones", zones}};
  for (const auto& [port, name] : names)
    status["network_endpoint_groups"][absl::StrCat(port)] = name;
  if (!names.empty()) {
    (*update.mutable_set_annotations())[kStatusAnnotation] = cloud::DumpJson(status);
  } else if (service.annotations().contains(kStatusAnnotation)) {
    update.add_remove_annotations(kStatusAnnotation);
  } else {
    return;
  }
  context.UpdateObject(update);
}

}  // namespace

void Describe(pb::DescribeResponse& response) {
  response.mutable_inputs()->add_service_annotations(kAnnotation);
  response.mutable_inputs()->add_endpoints()->set_annotation(kAnnotation);
}

absl::Status Ensure(const Cluster& cluster, const std::string& cluster_id,
                    sdk::CallContext& context, const pb::Service& service,
                    const Instances& instances) {
  const absl::StatusOr<std::map<int, std::string>> names = ParseGroups(service, cluster_id);
  if (!names.ok()) {
    context.AddWarning("InvalidAnnotation", names.status().message());
    return absl::OkStatus();
  }
  HomeSubnet home;
  if (!names->empty()) {
    HAWSER_ASSIGN_OR_RETURN(home, cluster.Home(context));
    StringSet missing;
    for (const auto& [node, found] : instances) {
      if (!found.ok() && !absl::IsInvalidArgument(found.status())) return found.status();
      if (!found.ok() || !found->has_value()) missing.insert(node);
    }
    HAWSER_RETURN_IF_ERROR(
        cloud::CheckBackendsRemain(instances.size() - missing.size(), missing,
                                   "no Node has an instance in project " + cluster.project));
  }
  const Json owner = Owner(cluster_id, service);
  HAWSER_ASSIGN_OR_RETURN(const Observed seen, Observe(cluster, context, owner));
  // A status with no group of ours behind it is ingress-gce's.
  if (names->empty() && seen.own.empty() && service.annotations().contains(kAnnotation)) {
    return absl::OkStatus();
  }
  StringSet zones;
  const Plan plan = Differ(cluster, service, instances, home, seen).Run(*names, owner, zones);
  HAWSER_RETURN_IF_ERROR(Apply(cluster, context, plan).status());
  Publish(service, *names, zones, context);
  return absl::OkStatus();
}

absl::Status Delete(const Cluster& cluster, const std::string& cluster_id,
                    sdk::CallContext& context, const pb::Service& service) {
  HAWSER_ASSIGN_OR_RETURN(const Observed seen,
                          Observe(cluster, context, Owner(cluster_id, service)));
  Plan plan;
  for (const auto& [link, group] : seen.own) AddWrite(plan, "delete", link).InterruptsTraffic();
  HAWSER_ASSIGN_OR_RETURN(const StringSet in_use, Apply(cluster, context, plan));
  if (!in_use.empty()) return sdk::Pending("endpoint groups are still in use", absl::Seconds(30));
  Publish(service, {}, {}, context);
  return absl::OkStatus();
}

}  // namespace hawser::gcp::neg
