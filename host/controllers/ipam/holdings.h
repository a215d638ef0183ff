#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

#include "hawser/base/ip.h"

namespace hawser::host {

// Who holds which addresses. CIDRs may be of any size and may overlap, since others write them too.
class Holdings {
 public:
  struct Holding {
    Cidr cidr;
    std::string holder;
  };

  // Replaces all that `holder` has.
  void Set(const std::string& holder, std::vector<Cidr> cidrs);
  // One that overlaps `cidr` and is not held by `except`, or null. Valid until the next Set().
  [[nodiscard]] const Holding* Overlapping(const Cidr& cidr, absl::string_view except = "") const;
  [[nodiscard]] std::vector<Cidr> All() const;
  // Grows whenever a holder lets a CIDR go.
  [[nodiscard]] uint64_t releases() const { return releases_; }

 private:
  absl::flat_hash_map<std::string, std::vector<Cidr>> by_holder_;
  // By prefix length, then by first address.
  std::map<int, std::multimap<IpAddress, Holding>> by_size_;
  uint64_t releases_ = 0;
};

}  // namespace hawser::host
