#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/server/file_stamp.h"

namespace hawser::sdk {

// Follows a config file, however it is replaced: in place, by a rename, or by the symlink swap of a
// mounted ConfigMap. A change counts once two reads in a row agree. If the file turns bad, empty or
// missing, the last good one stays in effect, and the reason is logged once.
//
// Call Load(), then Start(), from one thread. Declare the watcher after what `apply` uses.
class ConfigWatcher {
 public:
  // Parses the text, made clean as by NormalizeText(), and puts it into effect; or changes nothing
  // and says why. The watcher adds the file's name to the error. Calls never overlap.
  using Apply = std::function<absl::Status(absl::string_view text)>;

  // `path` is a file, or a directory that holds one.
  ConfigWatcher(std::string path, Apply apply);

  // Reads and applies the file now. Here, `apply` decides whether an empty one will do.
  absl::Status Load();
  // Calls Poll() on a thread of its own, until the watcher is destroyed.
  void Start(absl::Duration period = absl::Milliseconds(200));
  // Looks at the file once. For callers that do not use Start().
  void Poll();

 private:
  struct Reading {
    std::string file;
    absl::Status status;  // Of the read itself.
    size_t text_hash = 0;
    bool operator==(const Reading&) const = default;
  };

  static Reading Read(const absl::StatusOr<std::string>& file, std::string& text);
  [[nodiscard]] absl::Status ApplyReading(const Reading& reading, absl::string_view text) const;

  const std::string path_;
  const Apply apply_;
  Reading settled_;                   // The last that was applied or refused.
  std::optional<Reading> candidate_;  // Differs from settled_, and was read once.
  FileStamp stamp_;
  std::jthread thread_;
};

}  // namespace hawser::sdk
