#include "plugins/aws/load_balancers/spec/names.h"

#include <cstddef>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#include "hawser/cloud/crypto.h"
#include "hawser/server/service.h"

namespace hawser::aws::lb {
namespace {

constexpr size_t kHashBytes = 5;

// The first ten hex digits.
std::string ShortHash(absl::string_view digest) { return cloud::Hex(digest.substr(0, kHashBytes)); }

std::string ShortWord(std::string text) {
  std::erase_if(text, [](unsigned char c) { return !absl::ascii_isalnum(c); });
  return text.substr(0, 8);
}

std::string KeyText(const TargetGroupKey& key) {
  return absl::StrCat(key.port, key.protocol, key.target_type, key.health_protocol,
                      key.health_interval);
}

}  // namespace

Names Names::Of(const pb::Service& service, const std::string& cluster_id,
                const std::string& cluster_name) {
  const std::string balancer = sdk::DefaultLoadBalancerName(service);
  const std::string prefix =
      absl::StrCat("k8s-", ShortWord(service.namespace_()), "-", ShortWord(service.name()), "-");
  const std::string group_seed =
      absl::StrCat(cluster_name, service.name(), service.namespace_(), service.uid());
  return {
      .service = sdk::ServiceName(service),
      .balancer = balancer,
      .classic_group = "k8s-elb-" + balancer,
      .v2_group = prefix + ShortHash(cloud::Sha256(group_seed)),
      .target_group_prefix = prefix,
      .target_group_seed = absl::StrCat(cluster_id, service.namespace_(), service.name()),
  };
}

std::string Names::TargetGroup(int service_port, const TargetGroupKey& key) const {
  return target_group_prefix +
         ShortHash(cloud::Sha1(absl::StrCat(target_group_seed, service_port, KeyText(key))));
}

bool Names::IsTargetGroupOfAnyPort(const std::string& name, const TargetGroupKey& key) const {
  if (!absl::StartsWith(name, target_group_prefix)) return false;
  const std::string hash = name.substr(target_group_prefix.size());
  const std::string key_text = KeyText(key);
  for (int port = 1; port <= 65535; ++port) {
    if (ShortHash(cloud::Sha1(absl::StrCat(target_group_seed, port, key_text))) == hash)
      return true;
  }
  return false;
}

}  // namespace hawser::aws::lb
