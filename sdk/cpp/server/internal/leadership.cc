#include "hawser/server/internal/leadership.h"

#include <algorithm>
#include <utility>

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"

namespace hawser::sdk::internal {

void Leadership::Grant(const void* stream, absl::Duration time_left) {
  std::unique_lock lock(mutex_);
  // A process that was paused may get here before its clock's thread: the gap still ends the term.
  EndTermIfOver(lock);
  expiry_[stream] = MonotonicNow() + time_left;
  if (!term_.has_value() && TimeLeft() > absl::ZeroDuration()) {
    term_.emplace();
    LogInfo("The host leads: writes are allowed");
  }
  if (!thread_.joinable()) {
    thread_ = std::jthread([this](const std::stop_token& stop) { WatchTheClock(stop); });
  }
  rescheduled_ = true;
  changed_.notify_one();
  EndTermIfOver(lock);
}

void Leadership::Release(const void* stream) {
  std::unique_lock lock(mutex_);
  expiry_.erase(stream);
  rescheduled_ = true;
  changed_.notify_one();
  EndTermIfOver(lock);
}

bool Leadership::held() const { return Term().has_value(); }

std::optional<std::stop_token> Leadership::Term() const {
  const std::lock_guard lock(mutex_);
  if (!term_.has_value() || TimeLeft() <= absl::ZeroDuration()) return std::nullopt;
  return term_->get_token();
}

absl::Duration Leadership::TimeLeft() const {
  absl::Time latest = absl::InfinitePast();
  for (const auto& [stream, expiry] : expiry_) latest = std::max(latest, expiry);
  return latest - MonotonicNow();
}

void Leadership::EndTermIfOver(std::unique_lock<std::mutex>& lock) {
  if (!term_.has_value() || TimeLeft() > absl::ZeroDuration()) return;
  const std::stop_source ended = *term_;
  term_.reset();
  // Stop callbacks are the plugin's code, and may ask whether it still leads.
  lock.unlock();
  LogInfo("No leadership time is left: writes have stopped");
  ended.request_stop();
  lock.lock();
}

void Leadership::WatchTheClock(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    EndTermIfOver(lock);
    const absl::Duration wait = term_.has_value()
                                    ? std::clamp(TimeLeft(), absl::ZeroDuration(), absl::Minutes(1))
                                    : absl::Hours(1);
    changed_.wait_for(lock, stop, absl::ToChronoNanoseconds(wait),
                      [this] { return std::exchange(rescheduled_, false); });
  }
}

}  // namespace hawser::sdk::internal
