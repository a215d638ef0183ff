#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "hawser/base/log.h"
#include "hawser/base/trace.h"
#include "hawser/server/result.h"

namespace hawser::sdk {

// The defaults describe a call that may write and never ends, which suits a unit test:
//
//   CallContext context({.cluster_name = "kubernetes", .dry_run = true});
struct CallOptions {
  std::string cluster_name;
  std::string request_id;
  TraceContext trace;
  // On the clock of MonotonicNow().
  absl::Time deadline = absl::InfiniteFuture();
  bool dry_run = false;
  // A call of a kind that never writes.
  bool read_only = false;
  // Stopped when the call is cancelled.
  std::stop_token stop_token;
  // Whether leadership time is left. Null means always.
  std::function<bool()> is_leader;
  LogFields log_fields;
};

// What a plugin knows about the call that it serves, or about one item of a batch, and where it
// puts what goes back with the result. It is valid until the method that received it returns.
// Thread-safe.
class CallContext {
 public:
  explicit CallContext(CallOptions options = {});
  CallContext(const CallContext&) = delete;
  CallContext& operator=(const CallContext&) = delete;

  [[nodiscard]] const std::string& cluster_name() const { return options_.cluster_name; }
  [[nodiscard]] const std::string& request_id() const { return options_.request_id; }
  // The parent for the spans of cloud requests.
  [[nodiscard]] const TraceContext& trace() const { return options_.trace; }
  [[nodiscard]] bool dry_run() const { return options_.dry_run; }
  // The SDK adds these to the calling thread's log lines. Other threads need a ScopedLogFields.
  [[nodiscard]] const LogFields& log_fields() const { return options_.log_fields; }

  // On the clock of MonotonicNow().
  [[nodiscard]] absl::Time deadline() const { return options_.deadline; }
  // Never negative.
  [[nodiscard]] absl::Duration TimeLeft() const;
  // Stopped when the host gives up, the process exits, or a writing call loses leadership. Attach a
  // std::stop_callback to interrupt a wait of your own.
  [[nodiscard]] const std::stop_token& stop_token() const { return options_.stop_token; }

  // OK while the work should go on; else DeadlineExceeded or Cancelled.
  [[nodiscard]] absl::Status CheckActive() const;
  // Ask before each write to the cloud. It fails as CheckActive() does, and with FailedPrecondition
  // in a dry run, in a call that only reads, and when no leadership time is left.
  [[nodiscard]] absl::Status CheckMayWrite() const;
  // Waits for `duration`, or fails as CheckActive() does as soon as the call ends.
  [[nodiscard]] absl::Status Sleep(absl::Duration duration) const;

  // These go back with the result, whatever its outcome.

  // `reason` is CamelCase. A repeat of an Event is dropped.
  void AddEvent(absl::string_view reason, absl::string_view message);
  void AddWarning(absl::string_view reason, absl::string_view message);
  // Merges `update` into those before it. The later word on a key wins.
  void UpdateObject(const pb::ObjectUpdate& update);
  // Call it once a write has succeeded, and in a dry run in place of the write. Outside a dry run
  // it logs the audit line.
  void RecordChange(pb::Change change);

  // What was collected so far, with the outcome that `status` stands for.
  [[nodiscard]] pb::Result ToResult(const absl::Status& status) const;

  // For methods that serve a whole batch, where each item has a result of its own.

  // The options for a context that ends with this one, and collects for one item.
  [[nodiscard]] CallOptions ItemOptions(const LogField& item) const;
  // Runs `work` with such a context. An exception fails only this item.
  //
  //   *response.add_create_results() = call.RunItem({"route", cidr}, [&](CallContext& item) {...});
  [[nodiscard]] pb::Result RunItem(const LogField& item,
                                   absl::FunctionRef<absl::Status(CallContext&)> work) const;

 private:
  void Add(bool warning, absl::string_view reason, absl::string_view message);

  const CallOptions options_;
  mutable absl::Mutex mutex_;
  pb::Result collected_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::sdk
