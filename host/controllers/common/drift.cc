#include "host/controllers/common/drift.h"

#include "hawser/base/metrics.h"

namespace hawser::host {

void CountDriftRepairs(absl::string_view plugin, absl::string_view kind, int count) {
  static const Counter repairs("hawser_drift_repairs_total",
                               "Load balancers and routes put back after a change in the cloud.",
                               {"plugin", "kind"});
  repairs.Add({plugin, kind}, count);
}

void CountDriftReports(absl::string_view plugin, absl::string_view kind, int count) {
  static const Counter reports("hawser_drift_reports_total",
                               "Load balancers and routes that a check found changed, and left so.",
                               {"plugin", "kind"});
  reports.Add({plugin, kind}, count);
}

}  // namespace hawser::host
