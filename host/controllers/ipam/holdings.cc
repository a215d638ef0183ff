#include "host/controllers/ipam/holdings.h"

#include <utility>

#include "absl/algorithm/container.h"

namespace hawser::host {

void Holdings::Set(const std::string& holder, std::vector<Cidr> cidrs) {
  std::vector<Cidr>& held = by_holder_[holder];
  for (const Cidr& cidr : held) {
    auto& same_size = by_size_[cidr.prefix_length()];
    auto entry = same_size.lower_bound(cidr.first());
    while (entry->second.holder != holder) ++entry;
    same_size.erase(entry);
    if (!absl::c_linear_search(cidrs, cidr)) ++releases_;
  }
  for (const Cidr& cidr : cidrs) {
    by_size_[cidr.prefix_length()].emplace(cidr.first(), Holding{cidr, holder});
  }
  held = std::move(cidrs);
  if (held.empty()) by_holder_.erase(holder);
}

const Holdings::Holding* Holdings::Overlapping(const Cidr& cidr, absl::string_view except) const {
  const IpAddress last = cidr.last();
  for (const auto& [length, same_size] : by_size_) {
    // CIDRs of one size are equal or apart, so those that overlap come just before this point.
    for (auto entry = same_size.upper_bound(last); entry != same_size.begin();) {
      const Holding& holding = (--entry)->second;
      if (!holding.cidr.Overlaps(cidr)) break;
      if (holding.holder != except) return &holding;
    }
  }
  return nullptr;
}

std::vector<Cidr> Holdings::All() const {
  std::vector<Cidr> all;
  for (const auto& [holder, cidrs] : by_holder_) all.insert(all.end(), cidrs.begin(), cidrs.end());
  return all;
}

}  // namespace hawser::host
