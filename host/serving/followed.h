#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"

namespace hawser::serving {

// A value that is parsed from files, and again when their content changes. A change that does not
// parse, such as a new certificate whose key has yet to be written, leaves the last good value.
// get() is safe on any thread; the rest is for one thread at a time.
template <typename Value, typename Content>
class Followed {
 public:
  using Read = std::function<absl::StatusOr<Content>()>;
  using Parse = absl::StatusOr<std::shared_ptr<const Value>> (*)(const Content&);

  // `name` says, in errors and logs, which flag and files these are.
  static absl::StatusOr<std::unique_ptr<Followed>> Load(const std::string& name, Read read,
                                                        Parse parse) {
    std::unique_ptr<Followed> followed(new Followed(name, std::move(read), parse));
    HAWSER_RETURN_IF_ERROR(Annotate(followed->Update().status(), name));
    return followed;
  }

  void Reload() {
    const absl::StatusOr<bool> changed = Update();
    if (changed.value_or(false)) LogInfo("Reloaded certificates", {{"source", name_}});
    if (!changed.ok() && changed.status() != last_error_) {
      LogError("Cannot reload certificates; keeping the last good ones",
               {{"source", name_}, {"err", changed.status().message()}});
    }
    last_error_ = changed.status();
  }

  [[nodiscard]] std::shared_ptr<const Value> get() const {
    const absl::MutexLock lock(&mutex_);
    return value_;
  }

 private:
  Followed(std::string name, Read read, Parse parse)
      : name_(std::move(name)), read_(std::move(read)), parse_(parse) {}

  absl::StatusOr<bool> Update() {
    HAWSER_ASSIGN_OR_RETURN(Content content, read_());
    if (get() != nullptr && content == content_) return false;
    HAWSER_ASSIGN_OR_RETURN(std::shared_ptr<const Value> value, parse_(content));
    content_ = std::move(content);
    const absl::MutexLock lock(&mutex_);
    value_ = std::move(value);
    return true;
  }

  const std::string name_;
  const Read read_;
  const Parse parse_;
  Content content_;
  absl::Status last_error_;
  mutable absl::Mutex mutex_;
  std::shared_ptr<const Value> value_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser::serving
