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

class ScopedFolder {
 public:
  ScopedFolder() : path_(std::filesystem::temp_directory_path() / "hawser-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) std::abort();
  }
  ScopedFolder(const ScopedFolder&) = delete;
  ScopedFolder& operator=(const ScopedFolder&) = delete;
  ~ScopedFolder() { std::filesystem::remove_all(path_); }

  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& content) {
    std::ofstream(path_ + "/" + name, std::ios::binary) << content;
    return path_ + "/" + name;
  }
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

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

  // How many lines hold `text`.
  int Count(absl::string_view text) {
    const absl::MutexLock lock(&mutex_);
    int count = 0;
    for (const std::string& line : lines_) count += absl::StrContains(line, text) ? 1 : 0;
    return count;
  }

 private:
  absl::Mutex mutex_;
  std::vector<std::string> lines_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace hawser
