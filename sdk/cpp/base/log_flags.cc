#include "hawser/base/log_flags.h"

#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/stubs/common.h"

// Later versions log through Abseil, and have no handler to set.
#if GOOGLE_PROTOBUF_VERSION < 4022000
#include "google/protobuf/stubs/logging.h"
#endif

namespace hawser {
namespace {

void CaptureProtobufLogs() {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler(
      [](google::protobuf::LogLevel level, const char* file, int line, const std::string& text) {
        const auto log = level >= google::protobuf::LOGLEVEL_ERROR ? LogError : LogInfo;
        log(absl::StripAsciiWhitespace(text), {{"logger", "protobuf"}}, LogSite(file, line));
      });
#endif
}

}  // namespace

void AddLogFlags(FlagSet& flags, LogOptions* options) {
  // klog reads the level in base 10, unlike other integers.
  const auto set_level = [options](absl::string_view text) {
    if (text != absl::StripAsciiWhitespace(text) || !absl::SimpleAtoi(text, &options->verbosity) ||
        options->verbosity < 0) {
      return absl::InvalidArgumentError("must be a whole number, 0 or more");
    }
    return absl::OkStatus();
  };
  flags.AddCustom("v", set_level, "How much to log. Higher levels add detail.")
      .Short('v')
      .Placeholder("LEVEL")
      .DefaultText("0");

  const auto set_format = [options](absl::string_view text) {
    if (text != "text" && text != "json") return absl::InvalidArgumentError("must be text or json");
    options->format = text == "json" ? LogFormat::kJson : LogFormat::kText;
    return absl::OkStatus();
  };
  flags.AddCustom("logging-format", set_format, "`text`, or `json` for one object a line.")
      .Placeholder("FORMAT")
      .DefaultText("text");
}

void ApplyLogOptions(const LogOptions& options) {
  SetLogVerbosity(options.verbosity);
  SetLogFormat(options.format);
  CaptureProtobufLogs();
}

std::vector<std::string> LogArguments(const LogOptions& options) {
  // Defaults are left out, so that a plugin that lacks these flags can still be started.
  std::vector<std::string> args;
  if (options.verbosity != 0) args.push_back(absl::StrCat("--v=", options.verbosity));
  if (options.format == LogFormat::kJson) args.emplace_back("--logging-format=json");
  return args;
}

}  // namespace hawser
