// Bounds the memory that the pages of one listing take together. ForEachPage() opens a budget and
// ParseJson() spends from it, so a plugin needs this only to read another format, or to run
// listings side by side.
#pragma once

#include <atomic>
#include <cstddef>

#include "absl/status/status.h"

namespace hawser::cloud {

// While one lives, it is its thread's.
class ListingBudget {
 public:
  // Shares that of the thread, if it has one.
  ListingBudget();
  // Shares that of another thread, which must outlive it.
  explicit ListingBudget(ListingBudget* shared);
  ListingBudget(const ListingBudget&) = delete;
  ListingBudget& operator=(const ListingBudget&) = delete;
  ~ListingBudget();

  // Call it before a reply is turned into this many bytes. OK outside a listing.
  static absl::Status Spend(size_t bytes);

  // Unavailable once it is overspent.
  [[nodiscard]] absl::Status status() const;

 private:
  ListingBudget* outer_;
  std::atomic<size_t> own_ = 0;
  std::atomic<size_t>& spent_;
};

}  // namespace hawser::cloud
