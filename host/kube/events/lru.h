#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace hawser::kube {

// Values by hash, of which the least recently used is forgotten. Not thread-safe.
template <typename T>
class Lru {
 public:
  explicit Lru(size_t capacity) : capacity_(capacity) {}

  // A new key gets a default value. The reference is good until the next call.
  T& operator[](uint64_t key) {
    if (const auto found = index_.find(key); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return entries_.front().second;
    }
    if (entries_.size() == capacity_) {
      index_.erase(entries_.back().first);
      entries_.pop_back();
    }
    entries_.emplace_front(key, T());
    index_[key] = entries_.begin();
    return entries_.front().second;
  }

 private:
  using Entries = std::list<std::pair<uint64_t, T>>;

  size_t capacity_;
  Entries entries_;
  absl::flat_hash_map<uint64_t, typename Entries::iterator> index_;
};

}  // namespace hawser::kube
