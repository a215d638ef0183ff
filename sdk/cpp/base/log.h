// Structured logs on standard error: klog's text, or one JSON object a line. Thread-safe.
//
//   LogInfo("Node deleted", {{"node", name}});
//
// Control characters in messages and values are escaped, so users' text cannot forge a line.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace hawser {

struct LogField {
  LogField(absl::string_view name, const absl::AlphaNum& text) : key(name), value(text.Piece()) {}
  std::string key;
  std::string value;
};
using LogFields = std::vector<LogField>;

// The caller's place in the source.
struct LogSite {
  explicit LogSite(const char* in_file = __builtin_FILE(), int at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}
  const char* file;
  int line;
};

void LogInfo(absl::string_view message, const LogFields& fields = {}, LogSite site = LogSite());
void LogWarning(absl::string_view message, const LogFields& fields = {}, LogSite site = LogSite());
void LogError(absl::string_view message, const LogFields& fields = {}, LogSite site = LogSite());
// Logs at -v=`level` and above.
void LogVerbose(int level, absl::string_view message, const LogFields& fields = {},
                LogSite site = LogSite());

enum class LogFormat : uint8_t { kText, kJson };
void SetLogFormat(LogFormat format);
void SetLogVerbosity(int level);
int LogVerbosity();

// Sends each finished line, without its newline, to `sink`; null restores standard error.
void SetLogSinkForTest(std::function<void(absl::string_view line)> sink);

// Adds fields to every line that this thread logs while the object lives. Do not hold one across a
// co_await.
class ScopedLogFields {
 public:
  explicit ScopedLogFields(const LogFields& fields);
  ScopedLogFields(const ScopedLogFields&) = delete;
  ScopedLogFields& operator=(const ScopedLogFields&) = delete;
  ~ScopedLogFields();

 private:
  size_t previous_size_;
};

}  // namespace hawser
