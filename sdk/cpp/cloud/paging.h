// Listings that take several requests.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace hawser::cloud {

inline constexpr size_t kMaxPages = 2'000;

// Calls `read_page` with an empty token, and then with each that it returns, until that is empty.
// On an error, drop what was gathered: part of a list would pass for proof of absence. A token that
// comes twice is an error, and so are more than kMaxPages.
absl::Status ForEachPage(
    absl::FunctionRef<absl::StatusOr<std::string>(const std::string& token)> read_page);

// `items` in order, in groups of at most `size`: for APIs that limit the ids in a request.
template <typename Container>
std::vector<std::vector<typename Container::value_type>> Chunks(const Container& items,
                                                                size_t size) {
  std::vector<std::vector<typename Container::value_type>> chunks;
  for (const auto& item : items) {
    if (chunks.empty() || chunks.back().size() == size) chunks.emplace_back();
    chunks.back().push_back(item);
  }
  return chunks;
}

}  // namespace hawser::cloud
