#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "absl/time/time.h"

namespace hawser::host::simulation {

// All chance in one run, so that its seed replays it.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  size_t Below(size_t count) { return random_() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  bool Fault(size_t one_in) { return faults && OneIn(one_in); }
  absl::Duration UpTo(absl::Duration limit) {
    return limit * (static_cast<int>(Below(1000)) + 1) / 1000;
  }
  // Mostly short, and under faults now and then long.
  absl::Duration Delay(absl::Duration usual) { return UpTo(Fault(25) ? absl::Seconds(8) : usual); }

  bool faults = true;

 private:
  std::mt19937_64 random_;
};

}  // namespace hawser::host::simulation
