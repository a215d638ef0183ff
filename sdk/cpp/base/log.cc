#include "hawser/base/log.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"

#include "hawser/base/secrets.h"
#include "hawser/base/text.h"

namespace hawser {
namespace {

struct LogState {
  std::atomic<LogFormat> format = LogFormat::kText;
  std::atomic<int> verbosity = 0;
  std::mutex mutex;
  std::function<void(absl::string_view)> sink;  // Guarded by mutex.
};

// Never destroyed: threads may log while the process exits.
LogState& Logging() {
  static auto* const state = new LogState;
  return *state;
}

// Points at the fields of this thread's scopes while it has any. A plain pointer has no destructor,
// so logging stays safe while a thread ends.
thread_local LogFields* scoped_log_fields = nullptr;

struct LogEntry {
  char severity;
  int level;
  absl::string_view message;
  std::vector<const LogField*> fields;
  std::string caller;
};

// The line's own fields, then the scopes' from the innermost. The first of each key counts.
std::vector<const LogField*> MergeLogFields(const LogFields& own) {
  std::vector<const LogField*> merged;
  const auto is_new = [&](const LogField& field) {
    return std::none_of(merged.begin(), merged.end(),
                        [&](const LogField* other) { return other->key == field.key; });
  };
  for (const LogField& field : own) {
    if (is_new(field)) merged.push_back(&field);
  }
  if (scoped_log_fields == nullptr) return merged;
  const auto own_count = static_cast<std::ptrdiff_t>(merged.size());
  for (size_t i = scoped_log_fields->size(); i-- > 0;) {
    const LogField& field = (*scoped_log_fields)[i];
    if (is_new(field)) merged.insert(merged.begin() + own_count, &field);
  }
  return merged;
}

std::string PlainLogKey(std::string key) {
  const auto is_odd = [](char c) { return !absl::ascii_isgraph(c) || c == '"' || c == '='; };
  std::replace_if(key.begin(), key.end(), is_odd, '_');
  return key;
}

std::string TextLogLine(const LogEntry& entry) {
  static const absl::TimeZone zone = absl::LocalTimeZone();
  std::string line = absl::StrFormat("%c%s %7d %s] %s", entry.severity,
                                     absl::FormatTime("%m%d %H:%M:%E6S", absl::Now(), zone),
                                     getpid(), entry.caller, EscapeControls(Redact(entry.message)));
  for (const LogField* field : entry.fields) {
    absl::StrAppend(&line, " ", PlainLogKey(field->key), "=", Quoted(Redact(field->value)));
  }
  return line;
}

std::string JsonLogString(absl::string_view bytes) {
  std::string out = "\"";
  for (const char c : ToValidUtf8(bytes)) {
    if (c == '\n') {
      out += "\\n";
    } else if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&out, "\\u%04x", c);
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
  out += '"';
  return out;
}

// As in Kubernetes, `ts` is in milliseconds and an error has no `v`. Kubernetes cannot tell a
// warning from information, so `level` is ours.
std::string JsonLogLine(const LogEntry& entry) {
  const int64_t micros = absl::ToUnixMicros(absl::Now());
  std::string line =
      absl::StrFormat(R"({"ts":%d.%03d,"caller":%s,"msg":%s)", micros / 1000, micros % 1000,
                      JsonLogString(entry.caller), JsonLogString(Redact(entry.message)));
  if (entry.severity != 'E') absl::StrAppend(&line, R"(,"v":)", entry.level);
  if (entry.severity == 'W') line += R"(,"level":"warning")";
  if (entry.severity == 'E') line += R"(,"level":"error")";
  for (const LogField* field : entry.fields) {
    const std::string& key = field->key;
    const bool taken =
        key == "ts" || key == "caller" || key == "msg" || key == "v" || key == "level";
    absl::StrAppend(&line, ",", JsonLogString(taken ? key + "_" : key), ":",
                    JsonLogString(Redact(field->value)));
  }
  line += '}';
  return line;
}

void WriteToStandardError(absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(STDERR_FILENO, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void EmitLog(char severity, int level, absl::string_view message, const LogFields& fields,
             LogSite site) {
  const absl::string_view path = site.file;
  const LogEntry entry{severity, level, message, MergeLogFields(fields),
                       absl::StrCat(path.substr(path.rfind('/') + 1), ":", site.line)};
  LogState& state = Logging();
  std::string line = state.format == LogFormat::kJson ? JsonLogLine(entry) : TextLogLine(entry);
  const std::lock_guard lock(state.mutex);
  if (state.sink) {
    state.sink(line);
    return;
  }
  // One write, since a supervised plugin shares the stream.
  line += '\n';
  WriteToStandardError(line);
}

}  // namespace

void LogInfo(absl::string_view message, const LogFields& fields, LogSite site) {
  EmitLog('I', 0, message, fields, site);
}

void LogWarning(absl::string_view message, const LogFields& fields, LogSite site) {
  EmitLog('W', 0, message, fields, site);
}

void LogError(absl::string_view message, const LogFields& fields, LogSite site) {
  EmitLog('E', 0, message, fields, site);
}

void LogVerbose(int level, absl::string_view message, const LogFields& fields, LogSite site) {
  if (level <= LogVerbosity()) EmitLog('I', level, message, fields, site);
}

void SetLogFormat(LogFormat format) { Logging().format = format; }
void SetLogVerbosity(int level) { Logging().verbosity = level; }
int LogVerbosity() { return Logging().verbosity; }

void SetLogSinkForTest(std::function<void(absl::string_view line)> sink) {
  const std::lock_guard lock(Logging().mutex);
  Logging().sink = std::move(sink);
}

ScopedLogFields::ScopedLogFields(const LogFields& fields)
    : previous_size_(scoped_log_fields == nullptr ? 0 : scoped_log_fields->size()) {
  if (fields.empty()) return;
  if (scoped_log_fields == nullptr) scoped_log_fields = new LogFields;
  scoped_log_fields->insert(scoped_log_fields->end(), fields.begin(), fields.end());
}

ScopedLogFields::~ScopedLogFields() {
  if (scoped_log_fields == nullptr) return;
  while (scoped_log_fields->size() > previous_size_) scoped_log_fields->pop_back();
  if (scoped_log_fields->empty()) delete std::exchange(scoped_log_fields, nullptr);
}

}  // namespace hawser
