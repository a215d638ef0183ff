#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "hawser/server/file_stamp.h"
#include "plugins/local/state.h"

namespace hawser::local {

// The state file, which other replicas and people may change too. Thread-safe.
class StateStore {
 public:
  // `on_change` gets each new state, whoever made it, before the call that found or made it
  // returns. It must not use the store.
  StateStore(std::string path, std::function<void(const State&)> on_change);

  // What the file holds now. A missing file is an empty state, and a corrupt one an error.
  absl::StatusOr<std::shared_ptr<const State>> Read();

  // Runs `edit` on the file's state under the file's lock, and saves the outcome if it differs.
  // Edits that queue up meanwhile share one write, so `edit` may run on another caller's thread.
  // After an error nothing was saved.
  absl::Status Update(absl::FunctionRef<void(State&)> edit);

  // Picks up the changes of others, and logs a fault once. Cheap when there are none.
  void Poll();

 private:
  struct Edit {
    absl::FunctionRef<void(State&)> run;
    std::optional<absl::Status> outcome;  // Guarded by queue_mutex_.
    std::condition_variable wake;
  };

  absl::Status Refresh() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status Commit(const std::vector<Edit*>& edits) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Adopt(State state, std::optional<size_t> text_hash) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string path_;
  const std::function<void(const State&)> on_change_;

  absl::Mutex mutex_;
  std::shared_ptr<const State> state_ ABSL_GUARDED_BY(mutex_) = std::make_shared<State>();
  // Of the text behind state_. Empty for a missing file.
  std::optional<size_t> text_hash_ ABSL_GUARDED_BY(mutex_);
  sdk::FileStamp stamp_ ABSL_GUARDED_BY(mutex_);
  absl::Status logged_ ABSL_GUARDED_BY(mutex_);

  // Apart from mutex_, so that a caller whose edit is saved does not wait for the next write.
  std::mutex queue_mutex_;
  std::vector<Edit*> queue_;  // Guarded by queue_mutex_.
  bool committing_ = false;   // Guarded by queue_mutex_.
};

}  // namespace hawser::local
