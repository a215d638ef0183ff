#include <string>
#include <vector>

#include "absl/algorithm/container.h"

#include "plugins/alibaba/load_balancers/diff.h"

namespace hawser::alibaba::lb {
namespace {

bool EndsWithAny(const std::string& text, std::initializer_list<const char*> endings) {
  return absl::c_any_of(endings, [&](const char* ending) { return text.ends_with(ending); });
}

bool SameMeaning(const std::string& field, const Fields& a, const Fields& b) {
  if (EndsWithAny(field, {"[]", "AclId", "HttpCode"})) {
    const std::vector<std::string> first = a.List(field);
    const std::vector<std::string> second = b.List(field);
    return StringSet(first.begin(), first.end()) == StringSet(second.begin(), second.end());
  }
  if (field.ends_with("Enabled")) return a.Is(field, "true") == b.Is(field, "true");
  if (EndsWithAny(field, {"Name", "Description", "Cookie", "URI", "Url", "Path"})) {
    return a.Text(field) == b.Text(field);
  }
  return a.Is(field, b.Text(field));
}

// Fields that start with `dependent` mean nothing while `feature` is `off`.
struct Dependency {
  const char* feature;
  const char* off;
  const char* dependent;
};

constexpr Dependency kDependencies[] = {
    {"AclStatus", "off", "Acl"},
    {"StickySession", "off", "StickySessionType"},
    {"StickySession", "off", "Cookie"},
    {"StickySessionType", "server", "CookieTimeout"},
    {"ConnectionDrain", "off", "ConnectionDrainTimeout"},
    {"ConnectionDrainEnabled", "false", "ConnectionDrainTimeout"},
    {"AlpnEnabled", "false", "AlpnPolicy"},
    {"CaEnabled", "false", "CaCertificateIds"},
    {"StickySessionConfig.StickySessionEnabled", "false", "StickySessionConfig."},
    {"HealthCheckConfig.HealthCheckEnabled", "false", "HealthCheckConfig."},
};

}  // namespace

Fields Changed(const Fields& wanted, const Fields& actual) {
  Fields changed;
  for (const auto& [field, value] : wanted) {
    if (!SameMeaning(field, wanted, actual)) changed[field] = value;
  }
  return changed;
}

Fields WithoutDormant(Fields wanted, const Fields& actual) {
  const Fields result = actual.With(wanted);
  const auto drop = [&](const std::string& prefix, const std::string& feature) {
    std::erase_if(wanted, [&](const auto& entry) {
      return entry.first != feature && entry.first.starts_with(prefix);
    });
  };
  for (const Dependency& each : kDependencies) {
    if (result.Is(each.feature, each.off)) drop(each.dependent, each.feature);
  }
  if (result.Is("StickySessionType", "insert")) wanted.erase("Cookie");
  // A CLB's tcp and udp listeners have the first switch, and the others the second.
  const std::string check =
      result.contains("HealthCheckSwitch") ? "HealthCheckSwitch" : "HealthCheck";
  if (result.Is(check, "off")) {
    drop("Health", check);
    wanted.erase("UnhealthyThreshold");
  }
  return wanted;
}

}  // namespace hawser::alibaba::lb
