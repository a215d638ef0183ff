#include <algorithm>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/ip.h"
#include "hawser/base/text.h"
#include "hawser/cloud/text.h"
#include "hawser/server/service.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/spec.h"

namespace hawser::azure {
namespace {

using cloud::AnnotationReader;

std::string FrontendStem(const Spec& spec) {
  std::string stem = spec.subnet.empty() ? spec.prefix : spec.prefix + "-" + spec.subnet;
  if (stem.size() <= kMaxStem) return stem;
  stem.resize(kMaxStem);
  if (!absl::ascii_isalpha(stem.back())) stem.back() = '_';
  return stem;
}

bool CanBePublic(const IpAddress& address) {
  return absl::c_none_of(
      std::array{"0.0.0.0/32", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16/32",
                 "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/4", "::/127",
                 "fc00::/7", "fe80::/10", "ff00::/8"},
      [&](const char* range) { return Cidr::Parse(range)->Contains(address); });
}

std::string RequestedAddress(const pb::Service& service, AnnotationReader& reader, bool v6,
                             bool internal) {
  const char* key = v6 ? "load-balancer-ipv6" : "load-balancer-ipv4";
  const std::string annotated = ReadText(reader, key);
  const std::string text = annotated.empty() ? service.load_balancer_ip() : annotated;
  if (text.empty()) return "";
  const auto reject = [&](absl::string_view cause) {
    if (annotated.empty()) {
      reader.Fail(absl::StrCat("spec.loadBalancerIP: ", QuotedExcerpt(text), " ", cause));
    } else {
      reader.Reject(key, cause);
    }
    return "";
  };
  const absl::StatusOr<IpAddress> address = IpAddress::Parse(text);
  if (!address.ok()) return reject("is not an IP address");
  if (address->is_v4() == v6) return annotated.empty() ? "" : reject("is of the other IP family");
  if (!internal && !CanBePublic(*address)) {
    return reject("cannot be a public address; for a private one, set " +
                  Annotations().Key("load-balancer-internal") + " to true");
  }
  return address->ToString();
}

void ParseFamily(const pb::Service& service, AnnotationReader& reader, const std::string& cluster,
                 const Spec& spec, Family& family) {
  const std::string suffix = FamilySuffix(spec, family);
  family.frontend_name = FrontendStem(spec) + suffix;
  family.pool_name = family.v6 ? cluster + "-IPv6" : cluster;
  family.requested_address = RequestedAddress(service, reader, family.v6, spec.internal);
  if (spec.internal) return;
  const auto key_for = [&](const std::string& plain) {
    const bool own = family.v6 && (!suffix.empty() || !ReadText(reader, plain + "-ipv6").empty());
    return own ? plain + "-ipv6" : plain;
  };
  family.public_ip_name = ReadName(reader, key_for("pip-name"));
  family.public_ip_prefix = ReadText(reader, key_for("pip-prefix-id"));
  std::string stem = cluster + "-" + spec.prefix;
  if (!family.public_ip_prefix.empty()) {
    const std::optional<ResourceId> id = ResourceId::Parse(family.public_ip_prefix);
    if (!id.has_value() || !Same(id->type, "Microsoft.Network/publicIPPrefixes")) {
      reader.Reject(key_for("pip-prefix-id"), "is not the id of a public IP prefix");
    }
    absl::StrAppend(&stem, "-", LastSegment(family.public_ip_prefix));
  }
  family.own_public_ip_name = stem.substr(0, kMaxStem) + suffix;
}

Tags ReadTagList(AnnotationReader& reader, const char* key, sdk::CallContext& context) {
  std::vector<std::string> dropped;
  Tags tags = ParseTags(reader.Text(key), dropped);
  if (!dropped.empty()) {
    context.AddWarning("AnnotationIgnored",
                       absl::StrCat("annotation ", Annotations().Key(key), ": ",
                                    QuotedExcerpt(dropped.front()), " is not KEY=VALUE"));
  }
  return tags;
}

void ParsePublicIp(AnnotationReader& reader, sdk::CallContext& context, Spec& spec) {
  reader.Ignore("load-balancer-internal-subnet", "the Service is not internal");
  reader.Ignore("load-balancer-enable-high-availability-ports", "the Service is not internal");
  spec.public_ip_tags = ReadTagList(reader, "pip-tags", context);
  if (reader.Has("pip-ip-tags")) {
    const Tags tags = ReadTagList(reader, "pip-ip-tags", context);
    spec.ip_tags.emplace(tags.begin(), tags.end());
  }
  if (!reader.Has("dns-label-name")) return;
  spec.dns_label = ReadText(reader, "dns-label-name");
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-'; };
  if (spec.dns_label->size() > 63 || !absl::c_all_of(*spec.dns_label, allowed)) {
    reader.Reject("dns-label-name", "must be at most 63 letters, digits and dashes");
  }
}

void ParsePlacement(const Config& config, AnnotationReader& reader, Spec& spec) {
  if (!Same(ReadText(reader, "load-balancer-sku"), config.sku())) {
    reader.Ignore("load-balancer-sku",
                  absl::StrCat("Services share their load balancers, whose SKU is the config's "
                               "loadBalancerSku, ",
                               config.sku()));
  }
  reader.Ignore("load-balancer-configurations",
                "several Standard load balancers are not supported");
  reader.Ignore("shared-securityrule", "equal security rules are always shared");
  if (config.standard_sku) {
    return reader.Ignore("load-balancer-mode", "a Standard load balancer serves every VM set");
  }
  const std::string mode = ReadName(reader, "load-balancer-mode");
  spec.any_vm_set = Same(mode, "auto") || Same(mode, "__auto__");
  if (!spec.any_vm_set) spec.vm_set = mode;
}

void ParsePrivateLink(const Config& config, AnnotationReader& reader, Spec& spec) {
  PrivateLink& link = spec.private_link;
  link.group = ReadName(reader, "pls-resource-group");
  if (link.group.empty()) link.group = config.private_link_group;
  link.create = ReadFlag(reader, "pls-create");
  if (!link.create) return;
  if (!spec.internal && spec.access.floating) {
    reader.Reject("pls-create", "needs an internal Service, or floating IP disabled");
  }
  if (absl::c_all_of(spec.families, [](const Family& family) { return family.v6; })) {
    reader.Reject("pls-create", "needs the IPv4 family");
  }
  const auto words = [&](const char* key) -> std::vector<std::string> {
    return absl::StrSplit(reader.Text(key), absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  };
  link.name = ReadName(reader, "pls-name");
  link.subnet = ReadName(reader, "pls-ip-configuration-subnet");
  if (link.subnet.empty()) link.subnet = spec.subnet.empty() ? config.subnet : spec.subnet;
  link.proxy_protocol = ReadFlag(reader, "pls-proxy-protocol");
  link.address_count = reader.Integer("pls-ip-configuration-ip-address-count").value_or(1);
  link.static_addresses = words("pls-ip-configuration-ip-address");
  const auto is_v4 = [](const std::string& text) { return !cloud::AsIpv4(text).empty(); };
  if (std::ssize(link.static_addresses) > link.address_count ||
      !absl::c_all_of(link.static_addresses, is_v4)) {
    reader.Reject(
        "pls-ip-configuration-ip-address",
        absl::StrCat("must be IPv4 addresses, and no more than the count of ", link.address_count));
  }
  for (const std::string& word : words("pls-fqdns")) link.fqdns.insert(word);
  for (const std::string& word : words("pls-visibility")) link.visibility.insert(word);
  for (const std::string& word : words("pls-auto-approval")) link.auto_approval.insert(word);
}

}  // namespace

Spec ParseSpec(const Config& config, const pb::Service& service, AnnotationReader& reader,
               sdk::CallContext& context) {
  Spec spec = {.name = sdk::ServiceName(service),
               .prefix = sdk::DefaultLoadBalancerName(service),
               .internal = reader.Text("load-balancer-internal") == "true"};
  if (ReadFlag(reader, "load-balancer-internal") && !spec.internal) {
    reader.Ignore(
        "load-balancer-internal",
        "the Service has a public address, since only exactly \"true\" makes it internal");
  }
  spec.public_ip_group = ReadName(reader, "load-balancer-resource-group");
  if (spec.public_ip_group.empty()) spec.public_ip_group = config.resource_group;
  if (spec.internal) {
    spec.subnet = ReadName(reader, "load-balancer-internal-subnet");
    for (const char* key : {"dns-label-name", "pip-name", "pip-name-ipv6", "pip-prefix-id",
                            "pip-prefix-id-ipv6", "pip-tags", "pip-ip-tags"}) {
      reader.Ignore(key, "an internal Service has no public IP");
    }
  } else {
    ParsePublicIp(reader, context, spec);
  }
  const auto& families = service.ip_families();
  const bool v6 = absl::c_linear_search(families, "IPv6");
  if (!v6 || absl::c_linear_search(families, "IPv4")) spec.families.push_back({.v6 = false});
  if (v6) spec.families.push_back({.v6 = true});
  for (Family& family : spec.families) {
    ParseFamily(service, reader, context.cluster_name(), spec, family);
  }
  spec.access = ParseAccess(service, reader, context);
  ParsePlacement(config, reader, spec);
  ParsePrivateLink(config, reader, spec);
  ParseRules(config, service, reader, context, spec);
  reader.CheckNames();
  return spec;
}

}  // namespace hawser::azure
