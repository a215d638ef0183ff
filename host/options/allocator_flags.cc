#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "host/options/command_line.h"

namespace hawser::host {
namespace {

// Upstream's limit. Keeping to it lets a cluster go back to upstream's allocator.
constexpr int kMostIpv6BlockBits = 16;

absl::StatusOr<int> MaskSizeFor(const Cidr& range, const AllocatorFlags& flags) {
  absl::string_view flag = "--node-cidr-mask-size";
  int size = flags.mask_size;
  if (size == 0) {
    flag = range.is_v4() ? "--node-cidr-mask-size-ipv4" : "--node-cidr-mask-size-ipv6";
    size = range.is_v4() ? flags.mask_size_ipv4 : flags.mask_size_ipv6;
  }
  if (size == 0) size = range.is_v4() ? 24 : 64;
  const int least = range.prefix_length();
  const int most = range.is_v4() ? 32 : std::min(128, least + kMostIpv6BlockBits);
  if (size >= least && size <= most) return size;
  return absl::InvalidArgumentError(absl::StrCat(flag, " is ", size, ", and must be from ", least,
                                                 " to ", most, " for the --cluster-cidr ",
                                                 range.ToString()));
}

void ReadMaskSizes(const AllocatorFlags& flags, ControllerOptions& options,
                   std::vector<std::string>& mistakes) {
  const std::vector<Cidr>& ranges = options.cluster_cidrs;
  if (ranges.empty()) mistakes.emplace_back("--cluster-cidr is needed to allocate pod CIDRs");
  if (flags.mask_size != 0 &&
      (ranges.size() > 1 || flags.mask_size_ipv4 != 0 || flags.mask_size_ipv6 != 0)) {
    mistakes.emplace_back(
        "--node-cidr-mask-size is for a single stack, and stands alone; otherwise give only "
        "--node-cidr-mask-size-ipv4 and --node-cidr-mask-size-ipv6");
    return;
  }
  for (const Cidr& range : ranges) {
    const absl::StatusOr<int> size = MaskSizeFor(range, flags);
    if (size.ok()) {
      options.allocator.mask_sizes.push_back(*size);
    } else {
      mistakes.emplace_back(size.status().message());
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Cidr>> ReadCidrPair(absl::string_view flag, absl::string_view text) {
  std::vector<Cidr> cidrs;
  if (absl::StripAsciiWhitespace(text).empty()) return cidrs;
  for (const absl::string_view entry : absl::StrSplit(text, ',')) {
    const absl::StatusOr<Cidr> cidr = Cidr::Parse(absl::StripAsciiWhitespace(entry));
    HAWSER_RETURN_IF_ERROR(Annotate(cidr.status(), flag));
    cidrs.push_back(*cidr);
  }
  if (cidrs.size() > 2 || (cidrs.size() == 2 && cidrs[0].is_v4() == cidrs[1].is_v4())) {
    return absl::InvalidArgumentError(
        absl::StrCat(flag, " must be one CIDR, or one for IPv4 and one for IPv6"));
  }
  return cidrs;
}

void ReadAllocatorFlags(const AllocatorFlags& flags, ControllerOptions& options) {
  AllocatorOptions& allocator = options.allocator;
  std::vector<std::string> mistakes;
  const absl::string_view type = absl::StripAsciiWhitespace(flags.type);
  allocator.from_cloud = absl::EqualsIgnoreCase(type, "CloudAllocator");
  if (absl::EqualsIgnoreCase(type, "RangeAllocator")) {
    ReadMaskSizes(flags, options, mistakes);
  } else if (!allocator.from_cloud) {
    mistakes.push_back(
        absl::StrCat("--cidr-allocator-type must be RangeAllocator or CloudAllocator, not ",
                     QuotedExcerpt(type)));
  }
  const auto services = ReadCidrPair("--service-cluster-ip-range", flags.service_range);
  if (services.ok()) {
    allocator.service_cidrs = *services;
  } else {
    mistakes.emplace_back(services.status().message());
  }
  allocator.mistakes = absl::StrJoin(mistakes, "; ");
}

}  // namespace hawser::host
