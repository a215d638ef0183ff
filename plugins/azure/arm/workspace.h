// Read, modify, write: the one way in which the plugin changes a resource.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "plugins/azure/arm/client.h"

namespace hawser::azure {

// What one Service or route wants of a resource.
struct Edit {
  // Gets the change, if the edit makes one.
  sdk::CallContext* context = nullptr;
  // Gets the first failure. An edit whose status is not OK beforehand is left out.
  absl::Status* status = nullptr;
  // Changes the resource, which is null if there is none, and sets it to null to delete it. It may
  // run again on a newer version, on any thread. On an error, its changes are dropped.
  std::function<absl::Status(Json& resource)> apply;
  // Optional: marks the change that was made as disruptive, and so on.
  std::function<void(const Json& before, pb::Change& change)> mark;
};

// One request, for all its edits.
struct Write {
  std::string id;
  std::vector<Edit> edits;
  // Optional: the body for a resource that merges what it is sent.
  std::function<Json(const Json& resource)> body;
  // For reading it.
  http::Query query;
};

// The resources that one piece of work has read, as they are after its writes. In a dry run nothing
// is sent, and later reads see the edits as if it had been. Thread-safe.
class Workspace {
 public:
  using Resource = std::shared_ptr<const Json>;

  // Requests are made under `context`. Both must outlive the workspace.
  Workspace(Arm& arm, const sdk::CallContext& context) : arm_(arm), context_(context) {}

  [[nodiscard]] const Config& config() const { return arm_.config(); }
  [[nodiscard]] Arm& arm() const { return arm_; }
  [[nodiscard]] const sdk::CallContext& context() const { return context_; }

  // JSON's null if there is none.
  absl::StatusOr<Resource> Get(const std::string& id, const http::Query& query = {});
  // Reads a collection, unless that was done, so that Get() needs no request for its members.
  absl::Status Load(const std::string& collection);
  // The same, and returns them by id.
  absl::StatusOr<NameMap<Resource>> List(const std::string& collection);
  // Asks for it by name, whatever a listing has said or will say.
  absl::Status Reread(const std::string& id);
  // For a child that came with its parent.
  void Remember(const std::string& id, Json resource);
  // For a resource that a write to another has changed. A dry run keeps it.
  void Forget(const std::string& id);

  // Makes the writes, up to `concurrency` at once, and reports to each edit in the order given. A
  // write that lost a race is worked out again. When Azure refuses one with several edits, they are
  // tried in halves, so that only those at fault fail.
  void Commit(const std::vector<Write>& writes, size_t concurrency = 16);
  // The same, for edits by the id of their resource.
  void Commit(NameMap<std::vector<Edit>> edits);

 private:
  struct Outcome;

  void Settle(const Write& write, const std::vector<Outcome*>& outcomes);
  absl::Status Attempt(const Write& write, const std::vector<Outcome*>& outcomes);

  Arm& arm_;
  const sdk::CallContext& context_;
  absl::Mutex mutex_;
  // By id in lower case. A null pointer must be read again.
  std::map<std::string, Resource> resources_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> listed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::azure
