#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "absl/time/time.h"

namespace hawser::sdk::internal {

// The time for which the host has let this plugin write. Streams overlap while a host reconnects:
// the plugin may write while any open one has time left. Thread-safe.
class Leadership {
 public:
  // Replaces the time of `stream`, which is any address that names it.
  void Grant(const void* stream, absl::Duration time_left);
  // The stream has closed, and its time is void.
  void Release(const void* stream);

  [[nodiscard]] bool held() const;
  // Stopped when the present, unbroken leadership ends. Empty if there is none.
  [[nodiscard]] std::optional<std::stop_token> Term() const;

 private:
  // These need mutex_.
  [[nodiscard]] absl::Duration TimeLeft() const;
  void EndTermIfOver(std::unique_lock<std::mutex>& lock);

  void WatchTheClock(const std::stop_token& stop);

  mutable std::mutex mutex_;  // Guards all below.
  std::condition_variable_any changed_;
  bool rescheduled_ = false;
  std::map<const void*, absl::Time> expiry_;
  std::optional<std::stop_source> term_;
  std::jthread thread_;
};

}  // namespace hawser::sdk::internal
