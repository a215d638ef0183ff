#include "hawser/server/service.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace hawser::sdk {
namespace {

absl::StatusOr<std::vector<Cidr>> ParseRanges(const std::vector<std::string>& entries,
                                              absl::string_view where) {
  std::set<Cidr> ranges;
  for (const std::string& entry : entries) {
    const absl::StatusOr<Cidr> range = Cidr::Parse(absl::StripAsciiWhitespace(entry));
    if (!range.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(where, ": ", range.status().message(),
                       "; each entry must be a range such as 10.0.0.0/24"));
    }
    ranges.insert(*range);
  }
  return std::vector(ranges.begin(), ranges.end());
}

}  // namespace

std::string ServiceName(const pb::Service& service) {
  return absl::StrCat(service.namespace_(), "/", service.name());
}

std::string DefaultLoadBalancerName(const pb::Service& service) {
  return absl::StrCat("a", absl::StrReplaceAll(service.uid(), {{"-", ""}})).substr(0, 32);
}

absl::StatusOr<std::vector<Cidr>> SourceRanges(const pb::Service& service) {
  if (const auto& field = service.load_balancer_source_ranges(); !field.empty()) {
    return ParseRanges({field.begin(), field.end()}, "spec.loadBalancerSourceRanges");
  }
  const auto annotation = service.annotations().find(std::string(kSourceRangesAnnotation));
  if (annotation != service.annotations().end() &&
      !absl::StripAsciiWhitespace(annotation->second).empty()) {
    return ParseRanges(absl::StrSplit(annotation->second, ','),
                       absl::StrCat("annotation ", kSourceRangesAnnotation));
  }
  std::vector<std::string> all = {"0.0.0.0/0"};
  const auto& families = service.ip_families();
  if (std::find(families.begin(), families.end(), "IPv6") != families.end()) {
    all.emplace_back("::/0");
  }
  return ParseRanges(all, "the default source ranges");
}

bool AllowsAllSources(const std::vector<Cidr>& ranges) {
  return std::any_of(ranges.begin(), ranges.end(),
                     [](const Cidr& range) { return range.is_v4() && range.prefix_length() == 0; });
}

}  // namespace hawser::sdk
