#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/ip.h"
#include "hawser/base/text.h"
#include "hawser/cloud/crypto.h"
#include "hawser/server/service.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/spec.h"

namespace hawser::azure {
namespace {

struct Sources {
  std::set<Cidr> ranges;
  StringSet tags;
  bool deny_others = false;
};

// The fewest ranges that cover the same addresses. A rule's name depends on the result.
std::vector<Cidr> Aggregate(const std::set<Cidr>& ranges) {
  std::vector<Cidr> kept;
  for (const Cidr& range : ranges) {
    if (!kept.empty() && kept.back().Contains(range)) continue;
    kept.push_back(range);
    while (kept.size() > 1) {
      const Cidr& first = kept[kept.size() - 2];
      const int length = first.prefix_length();
      if (length == 0 || length != kept.back().prefix_length()) break;
      const Cidr parent = *Cidr::Parse(absl::StrCat(first.first().ToString(), "/", length - 1));
      if (!parent.Contains(kept.back())) break;
      kept.pop_back();
      kept.back() = parent;
    }
  }
  return kept;
}

// A bad entry lets nobody in, and shuts out all that the good ones do not name. Refusing the
// Service instead would leave it as open as it was.
template <typename Entries>
void AddRanges(const Entries& entries, const std::string& where, const char* reason,
               sdk::CallContext& context, Sources& sources) {
  StringSet bad;
  for (const absl::string_view entry : entries) {
    const absl::string_view text = absl::StripAsciiWhitespace(entry);
    const absl::StatusOr<Cidr> range = Cidr::Parse(text);
    const absl::StatusOr<IpAddress> start = IpAddress::Parse(text.substr(0, text.find('/')));
    if (range.ok() && start.ok() && *start == range->first()) {
      sources.ranges.insert(*range);
    } else {
      bad.insert(QuotedExcerpt(text));
    }
  }
  if (bad.empty()) return;
  sources.deny_others = true;
  context.AddWarning(reason, absl::StrCat(where, ": ", cloud::FirstFew(bad),
                                          " is not a range such as 10.0.0.0/24, with no host bits "
                                          "set; only the valid sources are let in"));
}

Sources ParseSources(const pb::Service& service, cloud::AnnotationReader& reader,
                     sdk::CallContext& context) {
  Sources sources;
  for (const absl::string_view key :
       {absl::string_view("allowed-ip-ranges"), sdk::kSourceRangesAnnotation}) {
    if (!reader.Has(key)) continue;
    const size_t before = sources.ranges.size();
    const std::vector<std::string> entries = absl::StrSplit(reader.Text(key), ',');
    AddRanges(entries, "annotation " + Annotations().Key(key), "InvalidAllowedIPRanges", context,
              sources);
    if (sources.ranges.size() > before && !service.load_balancer_source_ranges().empty()) {
      reader.Reject(key, "cannot be used with spec.loadBalancerSourceRanges");
    }
  }
  AddRanges(service.load_balancer_source_ranges(), "spec.loadBalancerSourceRanges",
            "InvalidSourceRanges", context, sources);
  for (const std::string& tag : reader.List("allowed-service-tags")) {
    if (!IsName(tag)) reader.Reject("allowed-service-tags", "must be a list of service tags");
    sources.tags.insert(tag);
  }
  if (!sources.tags.empty() && !service.load_balancer_source_ranges().empty()) {
    context.AddWarning("ConflictConfiguration",
                       "kube-proxy enforces spec.loadBalancerSourceRanges, and so drops what the "
                       "service tags let in; put the ranges in the annotation " +
                           Annotations().Key("allowed-ip-ranges"));
  }
  // In any letter case: such a Service gets a public address, but was not meant to be open.
  const bool internal = Same(ReadText(reader, "load-balancer-internal"), "true");
  if (!internal && sources.ranges.empty() && sources.tags.empty() && !sources.deny_others) {
    sources.tags.insert("Internet");
  }
  sources.deny_others |=
      ReadFlag(reader, "deny-all-except-load-balancer-source-ranges") && !sources.ranges.empty();
  return sources;
}

void AddSecurityRules(const Sources& sources, const std::map<std::string, StringSet>& ports,
                      bool v6, std::vector<SecurityRule>& rules) {
  const char* family = v6 ? "IPv6" : "IPv4";
  std::vector<StringSet> groups;
  for (const std::string& tag : sources.tags) groups.push_back({tag});
  StringSet ranges;
  for (const Cidr& range : Aggregate(sources.ranges)) {
    if (range.is_v4() != v6) ranges.insert(range.ToString());
  }
  if (!ranges.empty()) groups.push_back(std::move(ranges));
  for (const auto& [protocol, numbers] : ports) {
    for (const StringSet& group : groups) {
      const std::string hash = cloud::Hex(cloud::Md5(absl::StrCat(
          protocol, "_", absl::StrJoin(group, ","), "_", absl::StrJoin(numbers, ","))));
      rules.push_back({absl::StrCat("k8s-azure-lb_allow_", family, "_", hash), v6, false, protocol,
                       group, numbers});
    }
  }
  if (sources.deny_others) {
    rules.push_back({absl::StrCat("k8s-azure-lb_deny-all_", family), v6, true, "*", {"*"}, {"*"}});
  }
}

}  // namespace

std::string PortKey(absl::string_view protocol, absl::string_view port) {
  const bool named = Same(protocol, "tcp") || Same(protocol, "udp");
  return absl::StrCat(named ? absl::AsciiStrToLower(protocol) : "*", "/", port);
}

Access ParseAccess(const pb::Service& service, cloud::AnnotationReader& reader,
                   sdk::CallContext& context) {
  Access access = {.floating = !ReadFlag(reader, "disable-load-balancer-floating-ip")};
  for (const std::string& text : reader.List("additional-public-ips")) {
    if (const absl::StatusOr<IpAddress> address = IpAddress::Parse(text); address.ok()) {
      access.additional_addresses.insert(address->ToString());
    } else {
      reader.Reject("additional-public-ips", "must be a list of IP addresses");
    }
  }
  std::map<std::string, StringSet> ports;
  for (const pb::ServicePort& port : service.ports()) {
    const char* protocol = port.protocol() == "UDP"    ? "Udp"
                           : port.protocol() == "SCTP" ? "*"
                                                       : "Tcp";
    const std::string number = absl::StrCat(access.floating ? port.port() : port.node_port());
    ports[protocol].insert(number);
    access.ports.insert(PortKey(protocol, number));
    access.node_ports.insert(PortKey(protocol, absl::StrCat(port.node_port())));
  }
  const Sources sources = ParseSources(service, reader, context);
  if (ReadFlag(reader, "disable-load-balancer-nsg-rule")) return access;
  for (const bool v6 : {false, true}) AddSecurityRules(sources, ports, v6, access.rules);
  return access;
}

}  // namespace hawser::azure
