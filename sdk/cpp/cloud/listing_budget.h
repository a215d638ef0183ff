// Bounds the memory that the pages of one listing take together. ForEachPage() opens a budget and
// ParseJson() spends from it, so only a plugin that reads another format needs this.
#pragma once

#include <cstddef>

#include "absl/status/status.h"

namespace hawser::cloud {

// While one lives, it is its thread's.
class ListingBudget {
 public:
  ListingBudget();
  ListingBudget(const ListingBudget&) = delete;
  ListingBudget& operator=(const ListingBudget&) = delete;
  ~ListingBudget();

  // Call it before a reply is turned into this many bytes. OK outside a listing.
  static absl::Status Spend(size_t bytes);

  // Unavailable once it is overspent.
  [[nodiscard]] absl::Status status() const;

 private:
  ListingBudget* outer_;
  size_t spent_ = 0;
};

}  // namespace hawser::cloud
