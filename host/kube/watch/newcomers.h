#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

#include "host/kube/client/page_trail.h"
#include "host/kube/model/store.h"

namespace hawser::kube {

// The objects that lists have added to a Store since the last whole list. A list with no end must
// not fill the memory, in one try or over many.
template <typename T>
class Newcomers {
 public:
  explicit Newcomers(Store<T>& store) : store_(store) {}

  // These two call the store's.
  void BeginList() {
    listing_ = true;
    store_.BeginList();
  }
  void EndList() {
    listing_ = false;
    Forget();
    store_.EndList();
  }

  // Call it before the object is put in the store.
  absl::Status Admit(const T& object) {
    if (!listing_ || store_.Find(object.key()) != nullptr) return absl::OkStatus();
    bytes_ += Footprint(object) + 4 * keys_.emplace_back(object.key()).size();
    return PageTrail::CheckMemory(bytes_);
  }

  // Leaves the store with the objects that it had before.
  void Evict() {
    for (const std::string& key : keys_) store_.Evict(key);
    Forget();
  }

 private:
  void Forget() {
    keys_ = std::vector<std::string>();
    bytes_ = 0;
  }

  static size_t TextIn(const StringMap& map) {
    size_t bytes = 0;
    for (const auto& [key, value] : map) bytes += key.size() + value.size() + 2;
    return bytes;
  }

  // An estimate, from the parts that can be large.
  static size_t Footprint(const T& object) {
    constexpr size_t kBookkeeping = 384;
    constexpr size_t kPerEntry = 160;
    size_t bytes = sizeof(T) + kBookkeeping;
    if constexpr (requires { object.labels; }) bytes += TextIn(object.labels);
    if constexpr (requires { object.annotations; }) bytes += TextIn(object.annotations);
    if constexpr (requires { object.json; }) bytes += object.json.size();
    if constexpr (requires { object.taints; }) bytes += kPerEntry * object.taints.size();
    if constexpr (requires { object.addresses; }) bytes += kPerEntry * object.addresses.size();
    if constexpr (requires { object.spec.ports; }) bytes += kPerEntry * object.spec.ports.size();
    if constexpr (requires { object.endpoints; }) bytes += kPerEntry * object.endpoints.size();
    return bytes;
  }

  Store<T>& store_;
  bool listing_ = false;
  std::vector<std::string> keys_;
  size_t bytes_ = 0;
};

}  // namespace hawser::kube
