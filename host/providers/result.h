// Reading a plugin's result for one object.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "host/kube/model/api.h"
#include "host/providers/plugin.h"

namespace hawser::host {

// The failed result that a bare status stands for.
pb::Result FailedResult(const absl::Status& status);
// A failed result for an answer that breaks the protocol.
pb::Result Nonsense(absl::string_view what);

// Makes a plugin's result safe to use: its outcome is one that this host knows, a failure has a
// message, text is of bounded length, and Events are few and have valid reasons.
void Sanitize(pb::Result& result);

inline bool IsDone(const pb::Result& result) { return result.outcome() == pb::OUTCOME_DONE; }
inline bool IsPending(const pb::Result& result) { return result.outcome() == pb::OUTCOME_PENDING; }
inline bool IsFailed(const pb::Result& result) { return result.outcome() == pb::OUTCOME_FAILED; }

// How long the plugin asks the host to wait, within the protocol's bounds. Zero for a failure that
// names no delay.
absl::Duration RetryAfter(const pb::Result& result);

void RecordEvents(const pb::Result& result, const kube::ObjectRef& object,
                  kube::EventRecorder& events);

// Such as "created Listener 80, deleted Rule r-1 and 3 more".
std::string SummarizeChanges(const pb::Result& result);

}  // namespace hawser::host
