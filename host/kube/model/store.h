#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/base/future.h"
#include "hawser/base/observers.h"
#include "host/kube/model/objects.h"

namespace hawser::kube {

// The cached objects of one kind, by key, in order. An informer writes; controllers read. For the
// executor's thread only.
template <typename T>
class Store {
 public:
  using Ptr = std::shared_ptr<const T>;
  using Objects = std::map<std::string, Ptr, std::less<>>;

  // Null if there is none.
  [[nodiscard]] Ptr Find(const std::string& key) const {
    const auto found = objects_.find(key);
    return found == objects_.end() ? nullptr : found->second;
  }
  // Null if there is none, or if the one under this key is its successor.
  [[nodiscard]] Ptr Find(const std::string& key, absl::string_view uid) const {
    Ptr object = Find(key);
    return object != nullptr && object->uid == uid ? object : nullptr;
  }
  // Do not hold an iterator across a co_await.
  [[nodiscard]] const Objects& objects() const { return objects_; }

  // Whether a whole list has been read. Until then, absence means nothing.
  [[nodiscard]] bool synced() const { return synced_; }
  // Why the cache is not following the cluster at present; OK while it is.
  [[nodiscard]] const absl::Status& health() const { return health_; }
  // Whether objects have left it that may still exist. A cache that only lags shows all that its
  // readers have acted on; one with gaps does not. The next whole list closes them.
  [[nodiscard]] bool has_gaps() const { return has_gaps_; }

  // Calls `handler` after each change to a cached field. `before` is null for a new object and
  // `after` for a deleted one. An object made again under its name is a deletion, then an addition.
  Subscription OnChange(std::function<void(const Ptr& before, const Ptr& after)> handler) {
    return changes_.Add(std::move(handler));
  }
  // Calls `handler` after each complete list, and when health() or has_gaps() changes.
  Subscription OnSync(std::function<void()> handler) { return syncs_.Add(std::move(handler)); }

  // Ready once the cache holds `version` of the object or a later one, or the object is gone or was
  // listed again. A writer waits for this so that it never acts on the state before its own write.
  Future<Done> WhenAtLeast(const std::string& key, ResourceVersion version) {
    const Ptr object = Find(key);
    if (object == nullptr || object->version.value >= version.value) return Future<Done>(Done{});
    return waiters_[key].emplace_back(version.value, Promise<Done>()).second.future();
  }

  // The rest is for the informer.

  // Adds or replaces an object, from a watch or from a list that is under way.
  void Put(T object) {
    const std::string key = object.key();
    if (listing_) listed_.insert(key);
    if (const Ptr old = Find(key); old != nullptr && old->uid != object.uid) Erase(key);
    const Ptr after = std::make_shared<const T>(std::move(object));
    const Ptr before = std::exchange(objects_[key], after);
    if (before == nullptr || *before != *after) changes_.Notify(before, after);
    Wake(key, after->version.value);
  }

  void Erase(const std::string& key) {
    const auto erased = objects_.extract(key);
    if (erased.empty()) return;
    changes_.Notify(erased.mapped(), nullptr);
    Wake(erased.key(), UINT64_MAX);
  }

  // Erases an object that is not known to be deleted.
  void Evict(const std::string& key) {
    if (!std::exchange(has_gaps_, true)) syncs_.Notify();
    Erase(key);
  }

  // A list is BeginList(), a Put() for each item, then EndList(), which erases what was not listed.
  // A list that fails is just begun again: nothing is erased on the word of a partial one.
  void BeginList() {
    listing_ = true;
    listed_.clear();
  }

  void EndList() {
    std::vector<std::string> gone;
    for (const auto& [key, object] : objects_) {
      if (!listed_.contains(key)) gone.push_back(key);
    }
    listing_ = false;
    listed_ = {};
    for (const std::string& key : gone) Erase(key);
    synced_ = true;
    has_gaps_ = false;
    health_ = absl::OkStatus();
    // After a restore of etcd, the version that someone waits for may never come.
    for (const auto& [key, waiters] : std::exchange(waiters_, {})) {
      for (const auto& [version, promise] : waiters) promise.Set({});
    }
    syncs_.Notify();
  }

  void SetHealth(const absl::Status& health) {
    if (std::exchange(health_, health) != health) syncs_.Notify();
  }

 private:
  using Waiter = std::pair<uint64_t, Promise<Done>>;

  void Wake(const std::string& key, uint64_t version) {
    auto waiting = waiters_.extract(key);
    if (waiting.empty()) return;
    for (const Waiter& waiter : waiting.mapped()) {
      if (waiter.first > version) waiters_[key].push_back(waiter);
    }
    for (const Waiter& waiter : waiting.mapped()) {
      if (waiter.first <= version) waiter.second.Set({});
    }
  }

  Objects objects_;
  bool synced_ = false;
  bool has_gaps_ = false;
  absl::Status health_ = absl::UnavailableError("not listed yet");
  bool listing_ = false;
  absl::flat_hash_set<std::string> listed_;
  std::map<std::string, std::vector<Waiter>> waiters_;
  Observers<const Ptr&, const Ptr&> changes_;
  Observers<> syncs_;
};

}  // namespace hawser::kube
