#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hawser/base/ip.h"

namespace hawser::host {

// A range cut into blocks of one size, numbered from zero.
class Blocks {
 public:
  // REQUIRES: `mask_size` fits the family, and is 0 to 32 more than the range's prefix length.
  Blocks(const Cidr& range, int mask_size);

  [[nodiscard]] const Cidr& range() const { return range_; }
  [[nodiscard]] int mask_size() const { return mask_size_; }
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] Cidr At(uint64_t index) const;
  [[nodiscard]] bool IsBlock(const Cidr& cidr) const;

  struct Run {
    uint64_t begin = 0;
    uint64_t end = 0;  // One past the last.
    auto operator<=>(const Run&) const = default;
  };
  // The blocks that `cidr` overlaps, if any.
  [[nodiscard]] std::optional<Run> Under(const Cidr& cidr) const;
  // How many blocks overlap at least one of `cidrs`.
  [[nodiscard]] uint64_t CountUnder(const std::vector<Cidr>& cidrs) const;

 private:
  [[nodiscard]] uint64_t IndexOf(const IpAddress& address) const;

  Cidr range_;
  int mask_size_;
};

}  // namespace hawser::host
