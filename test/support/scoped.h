// Process-wide state that a test changes and puts back.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/log.h"

namespace hawser {

// NOLINTBEGIN(concurrency-mt-unsafe): tests set variables before they start threads.
class ScopedVariable {
 public:
  // A null `value` unsets the variable.
  ScopedVariable(std::string name, const char* value) : name_(std::move(name)) {
    if (const char* before = std::getenv(name_.c_str())) before_ = before;
    Set(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { Set(before_ ? before_->c_str() : nullptr); }

 private:
  void Set(const char* value) {
    value != nullptr ? setenv(name_.c_str(), value, 1) : unsetenv(name_.c_str());
  }

  std::string name_;
  std::optional<std::string> before_;
};
// NOLINTEND(concurrency-mt-unsafe)

// A new folder, with a path short enough for sockets.
class ScopedFolder {
 public:
  ScopedFolder() {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  ScopedFolder(const ScopedFolder&) = delete;
  ScopedFolder& operator=(const ScopedFolder&) = delete;
  ~ScopedFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }
  // In place, as an editor may. Returns the file's path.
  // NOLINTNEXTLINE(modernize-use-nodiscard): few callers need the path.
  std::string Write(const std::string& name, const std::string& content) const {
    std::string file = *this / name;
    std::filesystem::create_directories(std::filesystem::path(file).parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::string path_ = "/tmp/hawser-XXXXXX";
};

// Keeps the log's lines while it lives. Thread-safe.
class ScopedLog {
 public:
  ScopedLog() {
    SetLogSinkForTest([this](absl::string_view line) {
      const absl::MutexLock lock(&mutex_);
      lines_.emplace_back(line);
    });
  }
  ScopedLog(const ScopedLog&) = delete;
  ScopedLog& operator=(const ScopedLog&) = delete;
  ~ScopedLog() { SetLogSinkForTest(nullptr); }

  // The lines that hold `text`.
  std::vector<std::string> With(absl::string_view text) const {
    const absl::MutexLock lock(&mutex_);
    std::vector<std::string> found;
    for (const std::string& line : lines_) {
      if (absl::StrContains(line, text)) found.push_back(line);
    }
    return found;
  }
  int Count(absl::string_view text) const { return static_cast<int>(With(text).size()); }

 private:
  mutable absl::Mutex mutex_;
  std::vector<std::string> lines_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser
