#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/cloud/latest.h"
#include "hawser/server/config_watcher.h"

namespace hawser::cloud {

// Keeps a Session, all that a plugin builds from its config, in step with the config's file. A new
// version that fails any step changes nothing. Config is copyable, and has a list of `warnings`.
//
// Call Load(), then Start(), from one thread; Get() from any. The steps run on a thread that ends
// with the reloader, so declare it after all that they use.
template <typename Config, typename Session>
class ConfigReloader {
 public:
  // None may use the network.
  struct Steps {
    std::function<absl::StatusOr<Config>(absl::string_view text)> parse;
    // Refuses a change that needs a restart.
    std::function<absl::Status(const Config& running, const Config& next)> check_change;
    std::function<absl::StatusOr<std::shared_ptr<Session>>(const Config&)> open;
    // Logged with each of the config's warnings.
    std::string warning = "Part of the config has no effect";
  };

  explicit ConfigReloader(Steps steps) : steps_(std::move(steps)) {}

  // An empty `path` stands for an empty config that never changes.
  absl::Status Load(const std::string& path) {
    if (path.empty()) return Apply("");
    return watcher_.emplace(path, [this](absl::string_view text) { return Apply(text); }).Load();
  }

  void Start() {
    if (watcher_.has_value()) watcher_->Start();
  }

  // Null until Load() has succeeded. A call takes it once, and keeps that one to its end.
  [[nodiscard]] std::shared_ptr<Session> Get() const { return session_.Get(); }

 private:
  absl::Status Apply(absl::string_view text) {
    HAWSER_ASSIGN_OR_RETURN(Config config, steps_.parse(text));
    if (running_.has_value()) HAWSER_RETURN_IF_ERROR(steps_.check_change(*running_, config));
    HAWSER_ASSIGN_OR_RETURN(std::shared_ptr<Session> session, steps_.open(config));
    for (const std::string& detail : config.warnings) {
      LogWarning(steps_.warning, {{"detail", detail}});
    }
    running_ = std::move(config);
    session_.Set(std::move(session));
    return absl::OkStatus();
  }

  const Steps steps_;
  std::optional<Config> running_;  // Only Apply() uses it, and its calls never overlap.
  Latest<Session> session_;
  std::optional<sdk::ConfigWatcher> watcher_;  // Last, so that its thread ends first.
};

}  // namespace hawser::cloud
