#include "plugins/openstack/instances/instances.h"

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloud/listing_budget.h"
#include "hawser/server/parallel.h"
#include "plugins/openstack/api/names.h"
#include "plugins/openstack/instances/addresses.h"

namespace hawser::openstack {
namespace {

// Listing a project's servers is slow, so a few Nodes are looked up one by one.
constexpr int kMostSingleLookups = 6;
constexpr size_t kLookupsAtOnce = 8;

bool IsLabelValue(const std::string& text) { return !text.empty() && ZoneLabel(text) == text; }

// Nova's filter for names is a regular expression.
std::string ExactPattern(const std::string& name) {
  std::string pattern = "^";
  for (const char letter : name) {
    if (absl::StrContains(R"(\.+*?()|[]{}^$)", letter)) pattern += '\\';
    pattern += letter;
  }
  return pattern + "$";
}

bool IsAnotherClouds(const pb::Node& node) {
  const std::string& id = node.provider_id();
  return !id.empty() && !absl::StartsWith(id, kScheme) && ServerOf(id).empty();
}

Lookup FindServer(Client& client, const sdk::CallContext& context, const pb::Node& node,
                  const ServerIndex* all) {
  if (node.provider_id().empty()) {
    if (all != nullptr) return all->Named(node.name());
    HAWSER_ASSIGN_OR_RETURN(
        Client::Items servers,
        client.List(context, ServerDetails(), {{"name", ExactPattern(node.name())}}));
    return ServerIndex(std::move(servers)).Named(node.name());
  }
  // The region is not compared. A server of another is simply not found, and the plugin may be
  // attached a second time to find it.
  const std::string id = ServerOf(node.provider_id());
  if (id.empty()) {
    return absl::InvalidArgumentError(absl::StrCat("providerID ", QuotedExcerpt(node.provider_id()),
                                                   " is not openstack://[REGION]/UUID"));
  }
  if (const Item* listed = all != nullptr ? all->WithId(id) : nullptr) {
    return std::optional(*listed);
  }
  // Absence from a listing proves nothing: Nova leaves out the servers of a cell that is down.
  return client.Find(context, Servers(), id);
}

// By the id of the server.
absl::StatusOr<std::map<std::string, Attachments>> ReadAttachments(
    Client& client, const sdk::CallContext& context, const cloud::StringSet& servers) {
  HAWSER_ASSIGN_OR_RETURN(const Client::Items ports,
                          client.ListBy(context, Ports(), "device_id", servers));
  cloud::StringSet subport_ids;
  for (const Item& port : ports) {
    for (const JsonView each : port["trunk_details"]["sub_ports"].Items()) {
      subport_ids.insert(each["port_id"].Text());
    }
  }
  HAWSER_ASSIGN_OR_RETURN(const Client::Items found,
                          client.ListBy(context, Ports(), "id", subport_ids));
  std::map<std::string, Item> subports;
  cloud::StringSet network_ids;
  for (const Item& subport : found) {
    subports[subport.id()] = subport;
    network_ids.insert(subport["network_id"].Text());
  }
  HAWSER_ASSIGN_OR_RETURN(const Client::Items networks,
                          client.ListBy(context, Networks(), "id", network_ids));
  cloud::StringMap network_names;
  for (const Item& network : networks) network_names[network.id()] = network.name();

  std::map<std::string, Attachments> all;
  for (const Item& port : ports) {
    Attachments& attachments = all[port["device_id"].Text()];
    attachments.ports.push_back(port);
    for (const JsonView each : port["trunk_details"]["sub_ports"].Items()) {
      const Item& subport = subports[each["port_id"].Text()];
      for (const JsonView ip : subport["fixed_ips"].Items()) {
        attachments.subport_addresses[network_names[subport["network_id"].Text()]].push_back(
            ip["ip_address"].Text());
      }
    }
  }
  return all;
}

pb::InstanceState StateOf(const std::optional<Item>& server) {
  if (!server.has_value()) return pb::INSTANCE_STATE_NOT_FOUND;
  return (*server)["status"].Text() == "SHUTOFF" ? pb::INSTANCE_STATE_STOPPED
                                                 : pb::INSTANCE_STATE_RUNNING;
}

void FailInstance(const absl::Status& status, pb::Instance& instance) {
  instance.clear_state();
  *instance.mutable_result() = sdk::ResultFromStatus(status);
}

}  // namespace

absl::Status Instances::Get(Client& client, const sdk::CallContext& context,
                            const pb::GetInstancesRequest& request,
                            pb::GetInstancesResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const auto all, ListServers(client, context, request));
  for (const pb::Node& node : request.nodes()) response.add_instances()->set_node_name(node.name());
  std::vector<std::optional<Item>> servers(request.nodes_size());
  {
    cloud::ListingBudget budget;
    sdk::ParallelFor(servers.size(), kLookupsAtOnce, [&](size_t index) {
      const cloud::ListingBudget share(&budget);
      const pb::Node& node = request.nodes(static_cast<int>(index));
      pb::Instance& instance = *response.mutable_instances(static_cast<int>(index));
      if (IsAnotherClouds(node)) return instance.set_state(pb::INSTANCE_STATE_NOT_MANAGED);
      Lookup server = FindServer(client, context, node, all.get());
      if (!server.ok()) return FailInstance(server.status(), instance);
      instance.set_state(StateOf(*server));
      servers[index] = *std::move(server);
    });
  }

  const Config& config = client.config();
  const bool details = request.purpose() != pb::PURPOSE_CHECK;
  cloud::StringSet ids;
  for (const std::optional<Item>& server : servers) {
    if (details && server.has_value()) ids.insert(server->id());
  }
  HAWSER_ASSIGN_OR_RETURN(auto attachments, ReadAttachments(client, context, ids));
  // So that a flavor that cannot be read costs one request, and not one for each Node.
  std::map<std::string, absl::StatusOr<std::string>> types;
  for (int index = 0; index < request.nodes_size(); ++index) {
    if (!servers[index].has_value()) continue;
    const Item& server = *servers[index];
    pb::Instance& instance = *response.mutable_instances(index);
    instance.set_provider_id(
        absl::StrCat(kScheme, config.regional_ids ? config.account.region : "", "/", server.id()));
    if (!details) continue;
    const auto [type, is_new] = types.try_emplace(cloud::DumpJson(server["flavor"].json()));
    if (is_new) type->second = InstanceType(client, context, server["flavor"]);
    if (!type->second.ok()) {
      FailInstance(type->second.status(), instance);
      continue;
    }
    instance.set_instance_type(*type->second);
    instance.set_region(config.account.region);
    instance.set_zone(ZoneLabel(server["OS-EXT-AZ:availability_zone"].Text()));
    for (pb::NodeAddress& address :
         NodeAddresses(server, attachments[server.id()], config.networking)) {
      *instance.add_addresses() = std::move(address);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const ServerIndex>> Instances::ListServers(
    Client& client, const sdk::CallContext& context, const pb::GetInstancesRequest& request) {
  if (request.nodes_size() <= kMostSingleLookups) return nullptr;
  bool fresh = false;
  const auto load = [&]() -> absl::StatusOr<ServerIndex> {
    fresh = true;
    HAWSER_ASSIGN_OR_RETURN(Client::Items servers, client.List(context, ServerDetails(), {}));
    return ServerIndex(std::move(servers));
  };
  // Another call's listing serves only to describe servers that it has, and never for a check.
  if (request.purpose() != pb::PURPOSE_CHECK) {
    HAWSER_ASSIGN_OR_RETURN(auto recent, recent_servers_.Get(context, load));
    const auto is_listed = [&](const pb::Node& node) {
      return node.provider_id().empty()
                 ? recent->Named(node.name()).value_or(std::nullopt).has_value()
                 : recent->WithId(ServerOf(node.provider_id())) != nullptr;
    };
    if (fresh || absl::c_all_of(request.nodes(), is_listed)) return recent;
  }
  HAWSER_ASSIGN_OR_RETURN(ServerIndex servers, load());
  return std::make_shared<const ServerIndex>(std::move(servers));
}

absl::StatusOr<std::string> Instances::InstanceType(Client& client, const sdk::CallContext& context,
                                                    JsonView flavor) {
  if (std::string name = flavor["original_name"].Text(); IsLabelValue(name)) return name;
  const std::string id = flavor["id"].Text();
  if (id.empty()) return "";
  const auto load = [&]() -> absl::StatusOr<std::string> {
    HAWSER_ASSIGN_OR_RETURN(const std::optional<Item> found, client.Find(context, Flavors(), id));
    return found.has_value() && IsLabelValue(found->name()) ? found->name() : id;
  };
  HAWSER_ASSIGN_OR_RETURN(const auto name, flavor_names_.Get(context, id, load));
  return *name;
}

}  // namespace hawser::openstack
