#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include "absl/time/time.h"

namespace hawser {

// A delay that doubles from `first` to `limit`.
struct Backoff {
  absl::Duration first;
  absl::Duration limit;

  // The delay after `failures` failures in a row, counted from 1.
  [[nodiscard]] absl::Duration After(int failures) const {
    return std::min(limit, first * (int64_t{1} << std::clamp(failures - 1, 0, 40)));
  }
};

// Spreads delays, repeatably for one seed. Not thread-safe.
class Jitter {
 public:
  explicit Jitter(uint64_t seed) : random_(static_cast<uint32_t>(seed ^ (seed >> 32))) {}

  // A duration between `low` and `high`.
  absl::Duration Between(absl::Duration low, absl::Duration high) {
    return low + (high - low) * std::uniform_real_distribution<double>(0, 1)(random_);
  }

 private:
  std::minstd_rand random_;
};

}  // namespace hawser
