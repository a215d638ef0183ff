#include "host/serving/health.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

#include "hawser/base/log.h"
#include "hawser/base/metrics.h"

namespace hawser::serving {

Health::Health(std::string type, std::vector<Check> checks)
    : type_(std::move(type)), checks_(std::move(checks)) {
  checks_.insert(checks_.begin(), {"ping", [] { return absl::OkStatus(); }});
}

bool Health::Serves(const std::string& path) const {
  return path == "/" + type_ ||
         std::any_of(checks_.begin(), checks_.end(), [&](const Check& check) {
           return path == absl::StrCat("/", type_, "/", check.name);
         });
}

Response Health::Serve(const Request& request) {
  const std::string only = request.path.substr(std::min(type_.size() + 2, request.path.size()));
  std::set<std::string> excluded;
  for (const std::string& names : request.Parameter("exclude")) {
    for (const absl::string_view name : absl::StrSplit(names, ',')) excluded.emplace(name);
  }
  std::string lines;
  bool healthy = true;
  for (const Check& check : checks_) {
    if (!only.empty() && check.name != only) continue;
    if (excluded.contains(check.name)) {
      absl::StrAppend(&lines, "[+]", check.name, " excluded: ok\n");
    } else if (Passes(check)) {
      absl::StrAppend(&lines, "[+]", check.name, " ok\n");
    } else {
      // Anyone may ask, so the reason goes only to the log.
      absl::StrAppend(&lines, "[-]", check.name, " failed: reason withheld\n");
      healthy = false;
    }
  }
  if (!healthy) return {.status = 500, .body = absl::StrCat(lines, type_, " check failed\n")};
  if (request.Parameter("verbose").empty()) return {.body = "ok"};
  return {.body = absl::StrCat(lines, type_, " check passed\n")};
}

bool Health::Passes(const Check& check) {
  static const Gauge result("kubernetes_healthcheck", "Whether a health check last passed.",
                            {"name", "type"});
  static const Counter runs("kubernetes_healthchecks_total", "Health checks run, by result.",
                            {"name", "type", "status"});
  const absl::Status status = check.run();
  result.Set({check.name, type_}, status.ok() ? 1 : 0);
  runs.Add({check.name, type_, status.ok() ? "success" : "error"});

  const absl::MutexLock lock(&mutex_);
  if (std::exchange(last_[check.name], status) == status) return status.ok();
  if (status.ok()) {
    LogInfo("Health check passes again", {{"type", type_}, {"check", check.name}});
  } else {
    LogWarning("Health check failed",
               {{"type", type_}, {"check", check.name}, {"err", status.message()}});
  }
  return status.ok();
}

}  // namespace hawser::serving
