#include "hawser/tracing/settings.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/base/version.h"
#include "hawser/http/url.h"

namespace hawser::tracing {
namespace {

class SettingsReader {
 public:
  explicit SettingsReader(const Environment& environment) : environment_(environment) {}

  absl::StatusOr<std::optional<Settings>> Read(absl::string_view program) {
    const std::string exporter = Word("OTEL_TRACES_EXPORTER");
    const std::string endpoint = OtlpName("ENDPOINT");
    if (Word("OTEL_SDK_DISABLED") == "true" || exporter == "none" ||
        (exporter.empty() && Text(endpoint).empty())) {
      return std::nullopt;
    }
    HAWSER_RETURN_IF_ERROR(Require("OTEL_TRACES_EXPORTER", "otlp"));
    HAWSER_RETURN_IF_ERROR(Require(OtlpName("PROTOCOL"), "http/protobuf"));
    HAWSER_RETURN_IF_ERROR(ReadUrl(endpoint));
    ReadConnection();
    ReadResource(program);
    ReadSampler();
    out_.batch_delay = absl::Milliseconds(Number("OTEL_BSP_SCHEDULE_DELAY", 5000));
    out_.queue_size = Number("OTEL_BSP_MAX_QUEUE_SIZE", out_.queue_size);
    out_.batch_size =
        std::min(out_.queue_size, Number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", out_.batch_size));
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string Text(const std::string& name) const {
    return std::string(absl::StripAsciiWhitespace(environment_(name)));
  }
  [[nodiscard]] std::string Word(const std::string& name) const {
    return absl::AsciiStrToLower(Text(name));
  }

  // The variable for traces if it is set, or else the one for all signals.
  [[nodiscard]] std::string OtlpName(absl::string_view suffix) const {
    std::string own = absl::StrCat("OTEL_EXPORTER_OTLP_TRACES_", suffix);
    return Text(own).empty() ? absl::StrCat("OTEL_EXPORTER_OTLP_", suffix) : own;
  }

  absl::Status Require(const std::string& name, absl::string_view only) const {
    if (Text(name).empty() || Word(name) == only) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(name, " is ", QuotedExcerpt(Text(name)),
                                                   ", but only ", only, " is supported"));
  }

  void Ignore(absl::string_view name, absl::string_view cause) {
    out_.warnings.push_back(absl::StrCat(name, " is ignored: ", cause));
  }

  size_t Number(const std::string& name, size_t fallback) {
    uint32_t value = 0;
    if (absl::SimpleAtoi(Text(name), &value) && value > 0) return value;
    if (!Text(name).empty()) Ignore(name, "it must be a whole number above 0");
    return fallback;
  }

  // "a=1,b=2", with percent-encoded values. A warning never quotes them: headers hold secrets.
  http::Headers Pairs(const std::string& name) {
    http::Headers pairs;
    for (const absl::string_view item : absl::StrSplit(Text(name), ',', absl::SkipWhitespace())) {
      const size_t equals = item.find('=');
      const absl::string_view key = absl::StripAsciiWhitespace(item.substr(0, equals));
      if (equals == absl::string_view::npos || key.empty()) {
        Ignore(name, "it must be KEY=VALUE,...");
        return {};
      }
      pairs.emplace_back(key, PercentDecode(absl::StripAsciiWhitespace(item.substr(equals + 1))));
    }
    return pairs;
  }

  absl::Status ReadUrl(const std::string& name) {
    absl::StatusOr<http::Url> url =
        http::Url::Parse(Text(name).empty() ? "http://localhost:4318" : Text(name));
    if (!url.ok()) return Annotate(url.status(), name);
    if (url->scheme != "http" && url->scheme != "https") {
      return absl::InvalidArgumentError(name + " must start with http:// or https://");
    }
    if (name == "OTEL_EXPORTER_OTLP_ENDPOINT") {
      url->path = absl::StrCat(absl::StripSuffix(url->path, "/"), "/v1/traces");
    }
    out_.url = url->ToString();
    return absl::OkStatus();
  }

  void ReadConnection() {
    out_.headers = Pairs(OtlpName("HEADERS"));
    for (const auto& [name, value] : out_.headers) {
      // A tenant's name is no secret, and hiding it would blank ordinary words in the logs.
      const std::string lower = absl::AsciiStrToLower(name);
      if (absl::StrContains(lower, "auth") || absl::StrContains(lower, "key") ||
          absl::StrContains(lower, "token")) {
        RegisterSecret(value);
      }
    }
    out_.timeout = absl::Milliseconds(Number(OtlpName("TIMEOUT"), 10'000));
    out_.tls.ca_file = Text(OtlpName("CERTIFICATE"));
    out_.tls.certificate_file = Text(OtlpName("CLIENT_CERTIFICATE"));
    out_.tls.key_file = Text(OtlpName("CLIENT_KEY"));
    if (const std::string name = OtlpName("COMPRESSION"); !Require(name, "none").ok()) {
      Ignore(name, "spans are sent uncompressed");
    }
  }

  void ReadResource(absl::string_view program) {
    out_.resource = {{"service.name", std::string(program)},
                     {"service.version", std::string(Version())},
                     {"process.executable.name", std::string(program)}};
    for (const auto& [key, value] : Pairs("OTEL_RESOURCE_ATTRIBUTES")) out_.resource[key] = value;
    if (std::string name = Text("OTEL_SERVICE_NAME"); !name.empty()) {
      out_.resource["service.name"] = std::move(name);
    }
  }

  void ReadSampler() {
    const std::string name = Word("OTEL_TRACES_SAMPLER");
    if (name.empty()) return;
    absl::string_view rule = name;
    Sampler sampler{.follows_parent = absl::ConsumePrefix(&rule, "parentbased_")};
    if (rule == "always_off") {
      sampler.ratio = 0;
    } else if (rule == "traceidratio") {
      const std::string text = Text("OTEL_TRACES_SAMPLER_ARG");
      if (double ratio = 0; absl::SimpleAtod(text, &ratio) && ratio >= 0 && ratio <= 1) {
        sampler.ratio = ratio;
      } else if (!text.empty()) {
        Ignore("OTEL_TRACES_SAMPLER_ARG", "it must be from 0 to 1");
      }
    } else if (rule != "always_on") {
      Ignore("OTEL_TRACES_SAMPLER", "there is no such sampler");
      return;
    }
    out_.sampler = sampler;
  }

  const Environment& environment_;
  Settings out_;
};

}  // namespace

bool Sampler::Keeps(const TraceContext& parent, const TraceContext& span) const {
  if (follows_parent && parent.valid()) return parent.sampled;
  // The last bytes of a trace id are the random ones, whoever made it.
  uint64_t random = 0;
  for (size_t i = 10; i < span.trace_id.size(); ++i) random = (random << 8) | span.trace_id[i];
  return std::ldexp(static_cast<double>(random), -48) < ratio;
}

absl::StatusOr<std::optional<Settings>> ReadSettings(absl::string_view program,
                                                     const Environment& environment) {
  return SettingsReader(environment).Read(program);
}

}  // namespace hawser::tracing
