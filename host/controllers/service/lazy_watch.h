#pragma once

#include <functional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include "host/kube/model/store.h"

namespace hawser::host {

// Is given the key of a Service whose inputs may have changed.
using ServiceChanged = std::function<void(const std::string& service)>;

// A watch that starts when a Service first needs it, so a cluster with no such Service needs no
// permission for it. For the executor's thread only.
template <typename T>
class LazyWatch {
 public:
  // `start` may be called more than once.
  LazyWatch(kube::Store<T>& store, const char* plural, std::function<void()> start,
            ServiceChanged changed)
      : store_(store),
        plural_(plural),
        start_(std::move(start)),
        subscription_(store.OnSync([this, changed = std::move(changed)] {
          failed_ = !store_.health().ok();
          for (const std::string& service : std::exchange(waiting_, {})) changed(service);
        })) {}

  // Fails unless all the objects have been read: that is never the same as "there are none". The
  // Service is then reported as changed once they are.
  absl::Status Require(const std::string& service) {
    if (store_.synced() && !store_.has_gaps()) return absl::OkStatus();
    started_ = true;
    start_();
    waiting_.insert(service);
    return absl::UnavailableError(
        absl::StrCat("its ", plural_, " cannot be read: ", store_.health().message()));
  }

  // Whether the first list is under way and has not failed.
  [[nodiscard]] bool loading() const { return started_ && !store_.synced() && !failed_; }

 private:
  kube::Store<T>& store_;
  const char* plural_;
  const std::function<void()> start_;
  std::set<std::string> waiting_;
  bool started_ = false;
  bool failed_ = false;
  Subscription subscription_;
};

}  // namespace hawser::host
