#include "plugins/openstack/load_balancers/state.h"

#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/server/result.h"
#include "plugins/openstack/api/names.h"

namespace hawser::openstack::lb {
namespace {

constexpr absl::Duration kLongestPoll = absl::Seconds(10);
constexpr absl::Duration kStuckAfter = absl::Minutes(10);

// Octavia's times are in UTC, and do not say so.
absl::Time LastChange(const Item& item, absl::Time fallback) {
  for (const char* field : {"updated_at", "created_at"}) {
    absl::Time time;
    if (absl::ParseTime("%Y-%m-%dT%H:%M:%E*S", item[field].Text(), &time, nullptr)) return time;
  }
  return fallback;
}

}  // namespace

Features Features::Of(int minor, bool ovn) {
  if (ovn) return {.tags = minor >= 5};
  return {.timeouts = minor >= 1,
          .tags = minor >= 5,
          .flavors = minor >= 6,
          .source_ranges = minor >= 12,
          .zones = minor >= 14,
          .http_monitor = true,
          .http_monitor_on_udp = minor >= 16,
          .proxy_v2 = minor >= 22};
}

Balancer Balancer::Of(Item item, const Names& names) {
  const std::string name = item.name();
  const std::vector<std::string> tags = item["tags"].Texts();
  const bool created_here = absl::c_linear_search(tags, names.uid_tag);
  const bool created_elsewhere = !created_here && absl::c_any_of(tags, [](const std::string& tag) {
    return absl::StartsWith(tag, kUidTagPrefix);
  });
  // Namespaces and Services have no "_" in their names, so only the cluster's part can differ. A
  // cluster that is renamed keeps its UIDs; a manifest that is copied to another one does not.
  const bool of_this_service = !created_elsewhere && absl::StartsWith(name, kServicePrefix) &&
                               absl::EndsWith(name, names.suffix);
  Balancer balancer = {.owner = of_this_service || name == names.balancer || name == names.legacy,
                       .created_here = created_here,
                       .created_elsewhere = created_elsewhere,
                       .own_tags = {names.balancer}};
  if (of_this_service) balancer.own_tags.insert(name);
  balancer.item = std::move(item);
  return balancer;
}

bool Balancer::Tagged(const Item& part) const {
  return absl::c_any_of(part["tags"].Texts(),
                        [&](const std::string& tag) { return own_tags.contains(tag); });
}

bool Balancer::Owns(const Item& listener) const {
  return Tagged(listener) || (owner && listener["tags"].Texts().empty());
}

cloud::StringSet Balancer::others() const {
  cloud::StringSet tags;
  for (const std::string& tag : item["tags"].Texts()) {
    if (absl::StartsWith(tag, kServicePrefix) && !own_tags.contains(tag)) tags.insert(tag);
  }
  return tags;
}

bool HasAddress(const Item& port, const std::string& address, const std::string& subnet_id) {
  return absl::c_any_of(port["fixed_ips"].Items(), [&](JsonView ip) {
    return Canonical(ip["ip_address"].Text()) == address &&
           (subnet_id.empty() || ip["subnet_id"].Text() == subnet_id);
  });
}

absl::Status WaitForOctavia(absl::Duration delay) {
  return sdk::Pending("Octavia is working on the load balancer", delay);
}

absl::Status CheckActive(const Balancer& balancer, absl::Time now) {
  const std::string status = balancer.status();
  if (status == "ACTIVE") return absl::OkStatus();
  const std::string subject = absl::StrCat("load balancer ", balancer.id());
  if (!absl::StartsWith(status, "PENDING_")) {
    return absl::FailedPreconditionError(
        absl::StrCat(subject, " is in the state ", status,
                     " and takes no change. It is left as it is; the cloud's operator can repair "
                     "it with a failover"));
  }
  const absl::Duration age = now - LastChange(balancer.item, now);
  if (age < kStuckAfter) return WaitForOctavia(std::clamp(age / 5, kShortestPoll, kLongestPoll));
  return absl::FailedPreconditionError(absl::StrCat(
      subject, " has been ", status, " for over ", absl::FormatDuration(kStuckAfter),
      " and takes no change. It is left as it is; only the cloud's operator can reset it"));
}

}  // namespace hawser::openstack::lb
