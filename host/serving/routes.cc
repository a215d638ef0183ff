#include "host/serving/routes.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"
#include "host/serving/configz.h"
#include "host/serving/process_metrics.h"

namespace hawser::serving {
namespace {

constexpr absl::string_view kLogLevelPath = "/debug/flags/v";

Response SetLogLevel(const std::string& text) {
  int level = 0;
  if (!absl::SimpleAtoi(text, &level) || level < 0) {
    return {.status = 400, .body = "the body must be a whole number, 0 or more\n"};
  }
  SetLogVerbosity(level);
  LogInfo("Changed the log level", {{"verbosity", level}});
  return {.body = absl::StrCat("successfully set klog.logging.verbosity to ", level, "\n")};
}

}  // namespace

Routes::Routes(const host::Options& options, Sources sources, Access& access)
    : sources_(std::move(sources)),
      access_(access),
      serves_log_level_(options.serving.profiling),
      configz_(JsonResponse(Configz(options))),
      health_{{{"healthz", sources_.liveness},
               {"livez", sources_.liveness},
               {"readyz", sources_.readiness}}} {}

bool Routes::IsQuick(const Request& request) const {
  return access_.IsLocal(request) &&
         std::any_of(health_.begin(), health_.end(),
                     [&](const Health& health) { return health.Serves(request.path); });
}

Response Routes::Handle(const Request& request) {
  if (std::optional<Response> refusal = access_.Refusal(request)) return *std::move(refusal);
  if (request.method == "GET" || request.method == "HEAD") return Get(request);
  const bool settable = serves_log_level_ && request.path == kLogLevelPath;
  if (settable && request.method == "PUT") return SetLogLevel(request.body);
  return {.status = 405,
          .body = "method not allowed\n",
          .headers = {{"Allow", settable ? "GET, HEAD, PUT" : "GET, HEAD"}}};
}

Response Routes::Get(const Request& request) {
  const std::string& path = request.path;
  for (Health& health : health_) {
    if (health.Serves(path)) return health.Serve(request);
  }
  if (path == "/metrics") return Metrics(/*health_only=*/false);
  if (path == "/metrics/slis") return Metrics(/*health_only=*/true);
  if (path == "/configz") return configz_;
  if (path == "/status") {
    const absl::StatusOr<nlohmann::json> status = sources_.status();
    return status.ok() ? JsonResponse(*status)
                       : StatusResponse(503, "ServiceUnavailable", status.status().message());
  }
  if (serves_log_level_ && path == kLogLevelPath)
    return {.body = absl::StrCat(LogVerbosity(), "\n")};
  return {.status = 404, .body = "404 page not found\n"};
}

Response Routes::Metrics(bool health_only) {
  // First, so that the host's own series count these calls.
  std::vector<PluginMetrics> plugins;
  if (!health_only) plugins = sources_.plugin_metrics();
  UpdateProcessMetrics();
  absl::StatusOr<Exposition> all = Exposition::Parse(MetricsText());
  if (!all.ok()) {
    return StatusResponse(500, "InternalError",
                          absl::StrCat("the host's metrics: ", all.status().message()));
  }
  for (const PluginMetrics& metrics : plugins) AddPluginMetrics(metrics, *all);
  return {.body = health_only
                      ? all->ToText({"kubernetes_healthcheck", "kubernetes_healthchecks_total",
                                     "process_start_time_seconds"})
                      : all->ToText(),
          .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

void Routes::AddPluginMetrics(const PluginMetrics& metrics, Exposition& all) {
  static const Counter faults("hawser_plugin_metrics_errors_total",
                              "Scrapes in which some or all of a plugin's metrics were refused.",
                              {"plugin"});
  absl::StatusOr<Exposition> parsed = Exposition::ParsePlugin(metrics.plugin, metrics.text);
  absl::Status fault = parsed.status();
  if (parsed.ok()) {
    if (const std::vector<std::string> refused = all.Merge(*std::move(parsed)); !refused.empty()) {
      fault = absl::AlreadyExistsError(absl::StrCat("the name ", refused.front().substr(0, 200),
                                                    " is taken by another kind of metric"));
    }
  }
  faults.Add({metrics.plugin}, fault.ok() ? 0 : 1);
  const absl::MutexLock lock(&mutex_);
  if (std::exchange(metrics_faults_[metrics.plugin], fault) != fault && !fault.ok()) {
    LogError("Refused metrics from a plugin",
             {{"plugin", metrics.plugin}, {"err", fault.message()}});
  }
}

}  // namespace hawser::serving
