#include "plugins/openstack/config/keys.h"

namespace hawser::openstack {
namespace {

using enum cloud::ConfigType;
using Keys = std::vector<cloud::ConfigKey>;

Keys GlobalKeys() {
  return {
      {"auth-url", kText, "required", "Keystone. Unless it ends in `/v3`, v3 is looked up there."},
      {"user-id", kText, "", "The user."},
      {"username", kText, "", "The user by name, which needs a domain."},
      {"password", kSecret, "", "Wins over a token and an application credential."},
      {"tenant-id", kText, "the user's default", "The project."},
      {"tenant-name", kText, "", "The project by name, which needs a domain."},
      {"domain-id", kText, "", "The domain of both the user and the project."},
      {"domain-name", kText, "", "The same, by name."},
      {"tenant-domain-id", kText, "", "The project's domain."},
      {"tenant-domain-name", kText, "", "The same, by name."},
      {"user-domain-id", kText, "", "The user's domain."},
      {"user-domain-name", kText, "", "The same, by name."},
      {"trust-id", kText, "", "A trust, which takes the project's place."},
      {"trustee-id", kText, "", "With a trust, replaces the user."},
      {"trustee-password", kSecret, "", "With a trust, replaces the password."},
      {"application-credential-id", kText, "", "An application credential."},
      {"application-credential-name", kText, "", "The same by name, which needs the user."},
      {"application-credential-secret", kSecret, "", "Its secret."},
      {"token", kSecret, "", "Wins over an application credential. It cannot be renewed."},
      {"region", kText, "any", "Picks the endpoints, and is the region label."},
      {"os-endpoint-type", kText, "`public`", "Or `internal` or `admin`."},
      {"ca-file", kText, "the system's", "The only authorities to trust."},
      {"cert-file", kText, "", "A client certificate."},
      {"key-file", kText, "", "Its key."},
      {"tls-insecure", kText, "false", "Exactly `true` turns off the check of certificates."},
      {"use-clouds", kBool, "false", "Fill the keys that are left empty from `clouds.yaml`."},
      {"clouds-file", kText, "`OS_CLIENT_CONFIG_FILE`, else the usual places", "That file."},
      {"cloud", kText, "`OS_CLOUD`, else the only one", "The entry to read."},
  };
}

Keys PlacementKeys() {
  return {
      {"subnet-id", kText, "", "The subnet of the load balancer's own address, the VIP."},
      {"network-id", kText, "", "The VIP's network. With neither, the first backend's subnet."},
      {"member-subnet-id", kText, "`subnet-id`", "The subnet on which Nodes are reached."},
      {"floating-network-id", kText, "the first external one", "The floating IP's network."},
      {"floating-subnet-id", kText, "", "Its subnet. Wins over the two patterns."},
      {"floating-subnet", kText, "", "A pattern for that subnet's name."},
      {"floating-subnet-tags", kText, "", "A pattern for that subnet's tags."},
  };
}

Keys BalancerKeys() {
  Keys keys = {
      {"enabled", kBool, "true", "Whether to serve Services."},
      {"lb-version", kText, "`v2`", "Nothing else is accepted."},
      {"lb-provider", kText, "`amphora`", "Octavia's provider, such as `ovn`."},
      {"lb-method", kText, "`ROUND_ROBIN`",
       "The annotation's default. OVN needs `SOURCE_IP_PORT`."},
      {"internal-lb", kBool, "false", "Makes every Service internal, whatever its annotation."},
      {"create-monitor", kBool, "false", "The default of `enable-health-monitor`."},
      {"monitor-delay", kDuration, "`5s`", "The default of `health-monitor-delay`."},
      {"monitor-timeout", kDuration, "`3s`", "The default of `health-monitor-timeout`."},
      {"monitor-max-retries", kInteger, "1", "The default of `health-monitor-max-retries`."},
      {"monitor-max-retries-down", kInteger, "3",
       "The default of `health-monitor-max-retries-down`."},
      {"manage-security-groups", kBool, "false", "Open each Service's node ports on its Nodes."},
      {"cascade-delete", kBool, "true", "Delete a load balancer and its parts in one request."},
      {"max-shared-lb", kInteger, "2", "How many Services may share a load balancer."},
      {"node-selector", kText, "", "The annotation's default."},
      {"flavor-id", kText, "", "The annotation's default."},
      {"availability-zone", kText, "", "The annotation's default."},
      {"default-tls-container-ref", kText, "", "The annotation's default."},
      {"container-store", kText, "`barbican`", "`external` skips the check of that reference."},
      {"enable-ingress-hostname", kBool, "false",
       "With the PROXY protocol, publish `ADDRESS.SUFFIX` in place of the address."},
      {"ingress-hostname-suffix", kText, "`nip.io`", "That suffix."},
      {"provider-requires-serial-api-calls", kBool, "false",
       "Create each listener, pool and member in a request of its own."},
  };
  const Keys placement = PlacementKeys();
  keys.insert(keys.end(), placement.begin(), placement.end());
  return keys;
}

}  // namespace

const cloud::ConfigTable& ConfigKeys() {
  static const auto* const kTable = new cloud::ConfigTable({
      {.name = "Global", .keys = GlobalKeys()},
      {.name = "Networking",
       .keys = {{"ipv6-support-disabled", kBool, "false", "Give Nodes no IPv6 address."},
                {"public-network-name", kList, "", "Addresses on these networks are external."},
                {"internal-network-name", kList, "all", "Only these give internal addresses."},
                {"address-sort-order", kText, "",
                 "Ranges, with commas. Addresses in an earlier one come first."}}},
      {.name = "LoadBalancer", .keys = BalancerKeys()},
      {.name = "LoadBalancerClass", .repeated = true, .keys = PlacementKeys()},
      {.name = "Route",
       .keys = {{"router-id", kText, "", "The router for Pod routes. Without it there are none."}}},
      {.name = "Metadata",
       .keys = {{"request-timeout", kDuration, "`60s`", "The timeout of every request."},
                {"search-order", kText, "", "Checked, and has no effect."}}},
      {.name = "BlockStorage",
       .keys = {{"ignore-volume-az", kBool, "false", "Give volumes no zone label."},
                {"*", kList, "", "The CSI driver's other keys are ignored."}}},
  });
  return *kTable;
}

std::vector<std::string> BalancingMethods() {
  return {"ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"};
}

}  // namespace hawser::openstack
