#include "hawser/cloud/listing_budget.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace hawser::cloud {
namespace {

constexpr size_t kMaxListingBytes = size_t{160} << 20;

thread_local ListingBudget* open_listing_budget = nullptr;

}  // namespace

ListingBudget::ListingBudget() : ListingBudget(open_listing_budget) {}

ListingBudget::ListingBudget(ListingBudget* shared)
    : outer_(std::exchange(open_listing_budget, this)),
      spent_(shared == nullptr ? own_ : shared->spent_) {}

ListingBudget::~ListingBudget() { open_listing_budget = outer_; }

absl::Status ListingBudget::Spend(size_t bytes) {
  if (open_listing_budget == nullptr) return absl::OkStatus();
  open_listing_budget->spent_ += bytes;
  return open_listing_budget->status();
}

absl::Status ListingBudget::status() const {
  if (spent_ <= kMaxListingBytes) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the listing takes more than ", kMaxListingBytes >> 20, " MiB of memory"));
}

}  // namespace hawser::cloud
