#include "host/kube/model/string_map.h"

#include <algorithm>
#include <cstdint>

namespace hawser::kube {
namespace {

constexpr size_t kMoreBytes = 0x80;

void AppendPiece(absl::string_view piece, std::string& packed) {
  size_t size = piece.size();
  for (; size >= kMoreBytes; size >>= 7) packed.push_back(static_cast<char>(size | kMoreBytes));
  packed.push_back(static_cast<char>(size));
  packed.append(piece.data(), piece.size());
}

absl::string_view TakePiece(absl::string_view& packed) {
  size_t size = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(packed.front());
    packed.remove_prefix(1);
    size |= (byte & (kMoreBytes - 1)) << shift;
    if (byte < kMoreBytes) break;
  }
  const absl::string_view piece = packed.substr(0, size);
  packed.remove_prefix(size);
  return piece;
}

}  // namespace

StringMap::Entry StringMap::Iterator::operator*() const {
  absl::string_view rest = rest_;
  const absl::string_view key = TakePiece(rest);
  return {key, TakePiece(rest)};
}

StringMap::Iterator& StringMap::Iterator::operator++() {
  TakePiece(rest_);
  TakePiece(rest_);
  return *this;
}

StringMap::StringMap(std::vector<Entry> entries) {
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.first < b.first; });
  size_t size = 0;
  for (const auto& [key, value] : entries) size += key.size() + value.size() + 2;
  packed_.reserve(size);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (i + 1 < entries.size() && entries[i + 1].first == entries[i].first) continue;
    AppendPiece(entries[i].first, packed_);
    AppendPiece(entries[i].second, packed_);
  }
}

std::optional<absl::string_view> StringMap::Find(absl::string_view key) const {
  for (absl::string_view rest = packed_; !rest.empty();) {
    const absl::string_view candidate = TakePiece(rest);
    const absl::string_view value = TakePiece(rest);
    if (candidate == key) return value;
  }
  return std::nullopt;
}

}  // namespace hawser::kube
