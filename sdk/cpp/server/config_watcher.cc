#include "hawser/server/config_watcher.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/files.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/server/call_context.h"
#include "hawser/server/internal/guard.h"

namespace hawser::sdk {

ConfigWatcher::ConfigWatcher(std::string path, Apply apply)
    : path_(std::move(path)), apply_(std::move(apply)) {}

absl::Status ConfigWatcher::Load() {
  std::string text;
  settled_ = Read(ResolveConfigPath(path_), text);
  return ApplyReading(settled_, text);
}

void ConfigWatcher::Start(absl::Duration period) {
  thread_ = std::jthread([this, period](const std::stop_token& stop) {
    const CallContext running({.stop_token = stop});
    while (running.Sleep(period).ok()) Poll();
  });
}

void ConfigWatcher::Poll() {
  const absl::StatusOr<std::string> file = ResolveConfigPath(path_);
  const bool unchanged = file.ok() && !stamp_.MayHaveChanged(*file);
  if (unchanged && settled_.status.ok() && !candidate_.has_value()) return;

  std::string text;
  Reading reading = Read(file, text);
  const std::optional<Reading> previous = std::exchange(candidate_, std::nullopt);
  if (reading == settled_) return;
  if (reading != previous) {
    candidate_ = std::move(reading);
    return;
  }
  settled_ = std::move(reading);
  const absl::Status status =
      settled_.status.ok() && absl::StripAsciiWhitespace(text).empty()
          ? absl::InvalidArgumentError(absl::StrCat(settled_.file, ": the file is empty"))
          : ApplyReading(settled_, text);
  if (status.ok()) {
    LogInfo("Reloaded the config", {{"file", settled_.file}});
  } else {
    LogError("Keeping the last good config", {{"err", status.message()}});
  }
}

ConfigWatcher::Reading ConfigWatcher::Read(const absl::StatusOr<std::string>& file,
                                           std::string& text) {
  if (!file.ok()) return {.status = file.status()};
  absl::StatusOr<std::string> content = ReadConfigFile(*file);
  if (!content.ok()) return {.file = *file, .status = content.status()};
  text = *std::move(content);
  return {.file = *file, .text_hash = std::hash<std::string>()(text)};
}

absl::Status ConfigWatcher::ApplyReading(const Reading& reading, absl::string_view text) const {
  HAWSER_RETURN_IF_ERROR(reading.status);
  return Annotate(internal::Guarded([&] { return apply_(text); }), reading.file);
}

}  // namespace hawser::sdk
