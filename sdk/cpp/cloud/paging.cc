#include "hawser/cloud/paging.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/listing_budget.h"

namespace hawser::cloud {

absl::Status ForEachPage(
    absl::FunctionRef<absl::StatusOr<std::string>(const std::string& token)> read_page) {
  // Digests, since a token may be as large as a reply.
  absl::flat_hash_set<std::string> seen;
  const ListingBudget budget;
  std::string token;
  for (size_t page = 0; page < kMaxPages; ++page) {
    absl::StatusOr<std::string> next = read_page(token);
    // First, since `read_page` may have taken it for a reply that cannot be read.
    HAWSER_RETURN_IF_ERROR(budget.status());
    HAWSER_ASSIGN_OR_RETURN(token, std::move(next));
    if (token.empty()) return absl::OkStatus();
    if (!seen.insert(Sha256(token)).second) {
      return absl::UnavailableError("the listing never ends: a page token came twice");
    }
  }
  return absl::UnavailableError(absl::StrCat("the listing has more than ", kMaxPages, " pages"));
}

}  // namespace hawser::cloud
