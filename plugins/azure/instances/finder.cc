#include "plugins/azure/instances/finder.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/text.h"

namespace hawser::azure {
namespace {

constexpr int kFewNodes = 10;
// A Uniform instance's host name is its set's prefix and this many digits of base 36.
constexpr size_t kInstanceDigits = 6;

http::Query WithInstanceView() { return {{"$expand", "instanceView"}}; }

bool MayBeInUniformSet(JsonView set, const std::string& host) {
  std::string prefix =
      Property(set, "virtualMachineProfile")["osProfile"]["computerNamePrefix"].Text();
  if (prefix.empty()) prefix = NameOf(set);
  return host.size() == prefix.size() + kInstanceDigits && absl::StartsWithIgnoreCase(host, prefix);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Listings::Listing>> Listings::Get(
    const sdk::CallContext& context, const std::string& collection, const http::Query& query,
    absl::Time not_before, absl::Time call_began) {
  const std::string key = absl::AsciiStrToLower(collection + "?" + http::EncodeQuery(query));
  HAWSER_ASSIGN_OR_RETURN(const cloud::KeyedMutex::Guard turn, loading_.Lock(context, key));
  {
    const absl::MutexLock lock(&mutex_);
    if (const auto found = kept_.find(key); found != kept_.end()) {
      const Listing& kept = *found->second;
      if (kept.status.ok() && kept.began >= not_before) return found->second;
      if (!kept.status.ok() && kept.began >= call_began) return kept.status;
    }
  }
  auto listing = std::make_shared<Listing>();
  listing->began = MonotonicNow();
  absl::StatusOr<std::vector<Json>> items = arm_.List(context, collection, query);
  // That this caller ran out of time says nothing to the others.
  HAWSER_RETURN_IF_ERROR(context.CheckActive());
  listing->status = items.status();
  for (Json& item : std::move(items).value_or(std::vector<Json>())) {
    const auto& kept = listing->in_order.emplace_back(std::make_shared<Json>(std::move(item)));
    const JsonView view(*kept);
    listing->items[absl::AsciiStrToLower(IdOf(view))] = kept;
    // A VM that is on its way out may share its host name with its replacement.
    const std::string host = Property(view, "osProfile")["computerName"].Text();
    if (!host.empty() && !InState(view, "Deleting")) {
      listing->items[absl::AsciiStrToLower(host)] = kept;
    }
  }
  const absl::MutexLock lock(&mutex_);
  const absl::Time stale = listing->began - arm_.config().listing_lifetime - absl::Minutes(2);
  std::erase_if(kept_, [&](const auto& entry) { return entry.second->began < stale; });
  kept_[key] = listing;
  HAWSER_RETURN_IF_ERROR(listing->status);
  return listing;
}

Finder::Finder(Listings& listings, const sdk::CallContext& context, int node_count, bool current)
    : listings_(listings),
      arm_(listings.arm()),
      context_(context),
      began_(MonotonicNow()),
      few_(node_count <= kFewNodes),
      current_(current) {}

absl::StatusOr<std::shared_ptr<const Listings::Listing>> Finder::List(const std::string& collection,
                                                                      const http::Query& query,
                                                                      bool fresh) {
  const absl::Time oldest = fresh || current_ ? began_ : began_ - arm_.config().listing_lifetime;
  return listings_.Get(context_, collection, query, oldest, began_);
}

absl::StatusOr<Json> Finder::InList(const std::string& collection, const http::Query& query,
                                    const std::string& key, bool fresh) {
  HAWSER_ASSIGN_OR_RETURN(const auto listing, List(collection, query, fresh));
  const auto found = listing->items.find(absl::AsciiStrToLower(key));
  // What was being deleted then may have been made again since.
  if (found == listing->items.end() || InState(JsonView(*found->second), "Deleting")) return Json();
  return *found->second;
}

// `key` is a host name, or the id of a VM that may be in a Flexible set.
absl::StatusOr<Json> Finder::InScaleSets(const std::string& subscription, const std::string& group,
                                         const std::string& key, bool fresh) {
  if (!arm_.config().scale_sets) return Json();
  HAWSER_ASSIGN_OR_RETURN(
      const auto sets, List(ComputeId(subscription, group, "virtualMachineScaleSets"), {}, fresh));
  absl::Status failure;
  for (const auto& item : sets->in_order) {
    const JsonView set(*item);
    const bool flexible = Same(Property(set, "orchestrationMode").Text(), "Flexible");
    if (!flexible && !MayBeInUniformSet(set, key)) continue;
    http::Query query = WithInstanceView();
    std::string collection = IdOf(set) + "/virtualMachines";
    if (flexible) {
      collection = ComputeId(subscription, group, "virtualMachines");
      query.emplace_back("$filter", "'virtualMachineScaleSet/id' eq '" + IdOf(set) + "'");
    }
    absl::StatusOr<Json> found = InList(collection, query, key, fresh);
    if (found.ok() && !found->is_null()) return found;
    failure.Update(found.status());
  }
  HAWSER_RETURN_IF_ERROR(failure);
  return Json();
}

absl::StatusOr<Json> Finder::ById(const MachineId& id) {
  // Another plugin in the host may serve it. Asking would earn a lasting denial, and no answer.
  if (!Same(id.subscription, arm_.config().subscription)) return Json();
  const std::string text = id.ToString();
  const auto listed = [&](bool fresh) {
    return id.scale_set.empty() ? InScaleSets(id.subscription, id.group, text, fresh)
                                : InList(WithoutSegments(text, 1), WithInstanceView(), text, fresh);
  };
  if (!(few_ && current_)) {
    absl::StatusOr<Json> found = listed(false);
    if (found.ok() && found->is_null() && !few_) found = listed(true);
    if (!found.ok() || !found->is_null()) return found;
  }
  // Lists lag behind, so only this can say that it is gone.
  return arm_.Get(context_, text, WithInstanceView());
}

absl::StatusOr<Json> Finder::ByName(const pb::Node& node) {
  const Config& config = arm_.config();
  const std::string group = GroupOf(config, node);
  if (!IsName(group)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "label kubernetes.azure.com/resource-group: ", QuotedExcerpt(group), " ", kNotAName));
  }
  if (!IsName(node.name())) return Json();
  for (const bool fresh : {false, true}) {
    HAWSER_ASSIGN_OR_RETURN(Json found,
                            InScaleSets(config.subscription, group, node.name(), fresh));
    if (!found.is_null()) return found;
  }
  if (!config.plain_machines) return Json();
  const MachineId plain = {config.subscription, group, "", node.name()};
  return arm_.Get(context_, plain.ToString(), WithInstanceView());
}

absl::StatusOr<Json> Finder::Machine(const pb::Node& node) {
  if (node.provider_id().empty()) return ByName(node);
  const std::optional<MachineId> id = MachineId::FromProviderId(node.provider_id());
  if (id.has_value()) return ById(*id);
  return absl::InvalidArgumentError(
      absl::StrCat("providerID ", QuotedExcerpt(node.provider_id()), " is not the id of a VM"));
}

// An interface or a public IP, of a VM or of a Uniform set's instance.
absl::StatusOr<Json> Finder::Attached(const std::string& id) {
  const std::optional<ResourceId> parsed = ResourceId::Parse(id);
  if (!parsed.has_value()) return Json();
  const auto depth = static_cast<int>(parsed->names.size());
  if (depth == 1 && few_) return arm_.Get(context_, id);
  const std::string collection =
      depth == 1 ? WithoutSegments(id, 1)
                 : WithoutSegments(id, 2 * (depth - 1)) + "/" + LastSegment(parsed->type);
  HAWSER_ASSIGN_OR_RETURN(Json found, InList(collection, {}, id, false));
  if (found.is_null()) return InList(collection, {}, id, true);
  return found;
}

absl::StatusOr<Json> Finder::Interface(JsonView machine) {
  const JsonView primary = PrimaryOf(Property(machine, "networkProfile")["networkInterfaces"]);
  HAWSER_ASSIGN_OR_RETURN(Json found, Attached(IdOf(primary)));
  if (!found.is_null()) return found;
  return absl::UnavailableError(
      absl::StrCat("the VM ", NameOf(machine), " has no primary network interface yet"));
}

absl::StatusOr<std::string> Finder::PublicAddress(JsonView ip_configuration) {
  HAWSER_ASSIGN_OR_RETURN(const Json found,
                          Attached(IdOf(Property(ip_configuration, "publicIPAddress"))));
  return Property(JsonView(found), "ipAddress").Text();
}

}  // namespace hawser::azure
