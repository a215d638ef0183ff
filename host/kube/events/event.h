#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "host/kube/client/request.h"
#include "host/kube/events/correlator.h"
#include "host/kube/model/api.h"

namespace hawser::kube {

inline constexpr size_t kMaxEventMessageBytes = 2048;

// Redacts `message`, and cuts a long one between two characters.
std::string FitEventMessage(absl::string_view message);

// An Event that waits to be written, packed into one allocation.
class PendingEvent {
 public:
  PendingEvent(const ObjectRef& object, EventType type, absl::string_view reason,
               absl::string_view message, const Correlator::Verdict& verdict, absl::Time wall);

  [[nodiscard]] Request CreateRequest(absl::string_view component) const;
  [[nodiscard]] Request PatchRequest() const;

  [[nodiscard]] int64_t stamp() const { return stamp_; }
  [[nodiscard]] bool repeat() const { return count_ > 1; }
  [[nodiscard]] size_t text_size() const { return text_.size(); }

 private:
  struct Parts;
  [[nodiscard]] Parts Unpack() const;

  std::string text_;  // Namespace, name, UID, reason and message, with NULs between them.
  int64_t stamp_;
  int64_t last_seconds_;
  int32_t count_;
  Kind kind_;
  EventType type_;
};

}  // namespace hawser::kube
